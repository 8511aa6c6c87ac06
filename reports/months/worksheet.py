"""The lines that can stand between counted win and taxable revenue. To add one, give it a figure in `figures`."""

from collections.abc import Collection
from typing import NamedTuple

from django.utils.functional import Promise
from django.utils.translation import gettext_lazy as _

from casino.core.errors import Malformed, quoted
from reports.months.figures import COUPON_CUT_OFF, CREDIT_CUT_OFF, Totals


class Line(NamedTuple):
    # The casino's setting that turns it on. Lines that are only right together share one.
    switch: str
    figure: str
    sign: int
    title: str | Promise
    shown_if_zero: bool = True


SWITCHES = {
    "credit": _("Count credit when it is collected: less markers issued, plus collections and recoveries"),
    "coupons": _("Add back what coupons won, where that is not deductible"),
    "rebates": _("Deduct loss rebates"),
    "rolling_commission": _("Deduct rolling commission"),
}
LINES = (
    Line("credit", "markers_issued", -1, _("Less credit issued")),
    Line("credit", "markers_collected", 1, _("Plus credit collected")),
    Line("credit", "markers_recovered", 1, _("Plus credit recovered after a write-off")),
    Line("credit", CREDIT_CUT_OFF, 1, _("Cut-off: credit that goes with another month's box"), shown_if_zero=False),
    Line("coupons", "promotions_paid", 1, _("Plus coupons' winnings")),
    Line("coupons", COUPON_CUT_OFF, 1, _("Cut-off: coupons that go with another month's box"), shown_if_zero=False),
    Line("rebates", "rebates_paid", -1, _("Less loss rebates")),
    Line("rolling_commission", "rolling_commission_paid", -1, _("Less rolling commission")),
)


def parse_switches(text: str) -> list[str]:
    names = text.replace(",", " ").split()
    for name in names:
        if name not in SWITCHES:
            words = "{name} is not among the worksheet's lines, which are: {values}."
            raise Malformed("invalid_setting", words, name=quoted(name), values=", ".join(SWITCHES))
    return names


def lines_for(totals: Totals, switches: Collection[str]) -> dict[str, int]:
    """Return what each line that is switched on adds to taxable revenue, by its figure."""
    lines = (line for line in LINES if line.switch in switches and (line.shown_if_zero or totals[line.figure]))
    return {line.figure: line.sign * totals[line.figure] for line in lines}
