"""A month's report and journals as files."""

from reports import formats
from reports.months.schema import MonthReport
from reports.months.sections import document_of

# The second has only the prior-period lines, for a casino that has already posted the daily journals.
JOURNAL, ADJUSTMENTS = "journal", "adjustments"
FORMS = (*formats.FORMATS, JOURNAL, ADJUSTMENTS)


def file_of(report: MonthReport, form: str) -> formats.File:
    """Render one of `FORMS`. Until the month is closed, its name and its journal's references say that it is open."""
    name = report.month if report.closed else f"{report.month}-open"
    if form in formats.FORMATS:
        return formats.document_file(document_of(report), form, stem=f"month-{name}")
    text = formats.journal_as_csv(report.prior_period_journal, reference=f"pitbook-{name}-prior")
    if form == JOURNAL:
        text = formats.journal_as_csv(report.journal, reference=f"pitbook-{name}") + text.partition("\n")[2]
    return formats.File(f"{form}-{name}.csv", formats.csv_bytes(text), formats.FORMATS["csv"].media_type)
