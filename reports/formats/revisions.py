"""What a nightly report's page and files say of its revision: whether it stands, and what it changed."""

from collections.abc import Iterator

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from reports.formats.plain import Report
from reports.formats.sections import Section, local
from reports.formats.titles import FIGURES
from reports.formats.values import shown, typed
from reports.models import Staleness

_WHY_OUT_OF_DATE = {
    Staleness.DAY: gettext_lazy("Out of date: this day's figures or findings have changed since it was stored."),
    Staleness.TO_DATE: gettext_lazy(
        "Out of date: an earlier day has changed since it was stored, and so have its figures to date."
    ),
    Staleness.PREMATURE: gettext_lazy(
        "Out of date: it was stored before its day had ended, while the server's clock was wrong."
    ),
}
_PARTS = {
    "previous": gettext_lazy("The day before"),
    "month_to_date": gettext_lazy("Month to date"),
    "year_to_date": gettext_lazy("Year to date"),
    "months": gettext_lazy("Months"),
    "cash_watch": gettext_lazy("Cash list"),
    "ratings": gettext_lazy("Patron ratings"),
    "journal": gettext_lazy("Journal"),
}
_OTHER_FIGURES = {
    "commission_outstanding": gettext_lazy("Commission outstanding"),
    "variation_points": gettext_lazy("Variation"),
    "cash_in": gettext_lazy("Cash in"),
    "chips_away": gettext_lazy("Chips away"),
    "chips_away_estimated": gettext_lazy("Chips away, estimated"),
    "debit": gettext_lazy("Debit"),
    "credit": gettext_lazy("Credit"),
}


def warning(report: Report) -> str:
    """Say why this revision must not be relied on, or nothing if it stands."""
    if later := report.get("superseded_by"):
        return str(_("Superseded: revision %s has replaced this one.") % later)
    return str(_WHY_OUT_OF_DATE[report["staleness"]]) if report.get("staleness") else ""


def signature(report: Report) -> str:
    signed = report.get("signed_off")
    if not signed:
        return _("This revision cannot be signed.") if warning(report) else _("Not yet signed off.")
    facts = {"by": signed["by"], "at": shown(local(report, signed["at"]))}
    if warning(report):
        return _("The signature that %(by)s gave at %(at)s no longer stands.") % facts
    return _("Signed off by %(by)s at %(at)s.") % facts


def standing(report: Report) -> str:
    """Give both in one line. A report that is not a nightly one has neither."""
    return f"{warning(report)} {signature(report)}".strip() if "revision" in report else ""


def changes(report: Report) -> Iterator[Section]:
    if not (changed := report["changes"]):
        return
    entries, more = changed["entries"], changed["more_entries"]
    title = _("Entered since signed revision %s") if changed.get("since_signed") else _("Entered since revision %s")
    yield Section(
        title % changed["since_revision"],
        [_("What"), _("Table"), _("By"), _("Reason"), _("Gaming day")],
        [
            [each["kind"].replace("_", " ").capitalize(), each["table"], each["by"], each["memo"], each.get("day")]
            for each in entries
        ],
        _("There are %s more.") % more if more else "",
        entry_ids=[each["id"] for each in entries],
    )
    yield Section(
        _("Findings that changed"),
        [_("Change"), _("Table"), _("Finding")],
        [
            [word, each["table"] or _("House"), each["message"]]
            for word, name in ((_("New"), "findings_added"), (_("Gone"), "findings_gone"))
            for each in changed[name]
        ],
    )
    yield Section(
        _("Figures that changed"),
        [_("Table"), _("Figure"), _("Was"), _("Now")],
        [
            [each["key"] or _("Total"), str(FIGURES[each["figure"]]), typed(each["was"]), typed(each["now"])]
            for each in changed["figures"]
        ],
    )
    titles = FIGURES | _OTHER_FIGURES
    yield Section(
        _("Other figures that changed"),
        [_("Part"), _("Row"), _("Figure"), _("Was"), _("Now")],
        [
            [
                *(str(_PARTS[each["part"]]), each["key"] or _("Total"), str(titles[each["figure"]])),
                *(typed(each["was"]), typed(each["now"])),
            ]
            for each in changed.get("other_figures", ())
        ],
    )
