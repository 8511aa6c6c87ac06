"""A report as text, with what reviews and revisions add to a nightly one."""

from django.utils.translation import gettext as _

from casino.core.layout import columns
from reports.formats import plain, revisions
from reports.formats.plain import Report
from reports.formats.sections import Section, review_of
from reports.formats.values import shown


def _laid_out(section: Section) -> str:
    """What a figure was and is go into columns. Sentences would not fit, so each such row is a line."""
    if all(isinstance(value, str | None) for row in section.rows for value in row):
        lines = ["  ".join(str(value) for value in row if value) for row in section.rows]
    else:
        rows = [[", ".join(map(shown, row[:-2])), *map(shown, row[-2:])] for row in section.rows]
        lines = [columns([["", *section.headings[-2:]], *rows])]
    return "\n".join(filter(None, [section.title, *lines, section.note]))


def _reviews(report: Report) -> Section:
    items = (*report["alerts"], *report["earlier_alerts"], *report["findings"], *report["months"]["rows"])
    rows = [[each.get("message") or each["key"], said] for each in items if (said := review_of(report, each))]
    return Section(_("Reviews"), ["", ""], rows)


def as_text(report: Report) -> str:
    closing = [_reviews(report), *revisions.changes(report)] if "revision" in report else []
    parts = [_laid_out(section) for section in closing if section.rows]
    return plain.as_text(report, standing=revisions.standing(report), closing=parts)
