"""Devices, such as electronic shoes, each of which sends one table's cards, results and shoe events."""

from casino.core.errors import AgainstRules
from casino.staff.models import ApiToken
from tables.models import Table
from tables.transaction import find_table


def table_for_device(code: str) -> str:
    """Return a table's code as a device's account stores it, if that table can have a device."""
    table = find_table(code)
    if not table.is_baccarat:
        raise AgainstRules(
            "not_baccarat",
            "{table} is a table of {game}, and has no hands for a device to send.",
            table=table,
            game=table.game,
        )
    return table.code


def has_device(table: Table) -> bool:
    """Return whether any device has a working token for this table."""
    return ApiToken.objects.filter(user__device_table=table.code, user__is_active=True, revoked_at=None).exists()
