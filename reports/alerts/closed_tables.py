"""Detects chips that go missing while a table is closed. Nobody should touch them then, so one loss is enough."""

from collections.abc import Iterator
from datetime import date
from typing import Any

from django.db.models import Q, Sum

from casino.core.house import currency
from ledger.models import Transfer, original_id
from tables.kinds import AccountKind

KIND = "lost_while_closed"


def losses(day: date, tolerance_minor: int) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield an alert's subject and `text` for each of the day's openers that is short by more than the tolerance.

    An opener is taken with its corrections. One that changes the loss gives it a new subject, and so a new alert.
    """
    short, over = Q(debit__kind=AccountKind.OVER_SHORT), Q(credit__kind=AccountKind.OVER_SHORT)
    transfers = Transfer.objects.filter(short | over, entry__gaming_day=day, entry__period=None)
    openers = transfers.annotate(opener=original_id("entry__")).values_list("opener", "entry__book__table__code")
    lost = Sum("amount_minor", filter=short, default=0) - Sum("amount_minor", filter=over, default=0)
    found = openers.annotate(lost=lost).filter(lost__gt=tolerance_minor).order_by("opener")
    money = currency().grouped
    for opener_id, table, lost_minor in found:
        message = (
            f"Table {table} lost {money(lost_minor)} in chips while it was closed: "
            f"its opener on {day} is that much short of its last closer."
        )
        text = {
            "about": "table",
            "name": table,
            "table": table,
            "from": day.isoformat(),
            "message": message,
            "chance": None,
            "tested": None,
            "chance_in_a_month": None,
            "evidence": [("Opener less the last closer", money(-lost_minor)), ("Tolerance", money(tolerance_minor))],
            "hands": [],
            "search": {"table": table, "first": day.isoformat(), "last": day.isoformat()},
            "opener_id": opener_id,
        }
        yield f"opener {opener_id}, {lost_minor} short", text
