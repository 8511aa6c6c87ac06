"""The settings under which a day is reported: that day's own, however much later it is revised."""

from collections.abc import Iterable
from datetime import date
from decimal import Decimal

from casino.core.house import currency, house
from casino.core.models import House
from casino.staff.settings_history import SettingsHistory
from reports.hold.report import Report
from reports.nightly.sections.journal import Line


def _minor(amount: str | None) -> int | None:
    return None if amount is None else int(Decimal(amount).scaleb(currency().digits))


def settings_for(day: date, *, as_in: Report | None, posted: Iterable[Line] = ()) -> House:
    """Keep the thresholds that the revision `as_in` states, and the codes of the journal lines already `posted`."""
    settings = SettingsHistory().on(day)
    if as_in:
        settings.cash_listed_from_minor = _minor(as_in["cash_watch"]["listed_from"])
        settings.cash_flagged_above_minor = _minor(as_in["cash_watch"]["flagged_above"])
        settings.hold_variation_points = as_in["months"]["limit_points"]
    # Another code for an account that has been posted would move the whole day between ledger accounts.
    in_use = {line["account"]: line["gl_account"] for line in posted}
    settings.gl_accounts = house().gl_accounts | settings.gl_accounts | in_use
    return settings
