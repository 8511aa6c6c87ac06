"""CSV."""

import csv
import io
import re
from collections.abc import Iterable
from typing import Any

from casino.core.house import currency
from reports.formats.plain import Report

# A spreadsheet that splits on semicolons or tabs ignores a comma file's quotes, so a cell can start inside our text.
_START_OF_A_FORMULA = re.compile(r'(?:^|(?<=[;\t\r\n]))(?=[\s"]*[-=+@\uff0d\uff1d\uff0b\uff20])|^(?=[\t\r])')


def inert(text: str | None) -> str:
    """Put an apostrophe wherever a spreadsheet could take the text for the start of a formula."""
    return _START_OF_A_FORMULA.sub("'", text or "")


def csv_bytes(text: str) -> bytes:
    # Excel reads a CSV as UTF-8 only if it has a byte-order mark, which plain ASCII does not need.
    return text.encode("utf-8" if text.isascii() else "utf-8-sig")


def as_csv(report: Report) -> str:
    """A line per row, then the total. An unknown figure or key is an empty cell."""
    out = io.StringIO()
    writer = csv.DictWriter(out, ["key", *report["totals"], "row_type", "from", "to", "currency", "note"])
    marks = {"superseded": "superseded_by", "out_of_date": "staleness"} | {m: m for m in ("simulated", "provisional")}
    note = " ".join(mark for mark, name in marks.items() if report.get(name))
    shared = {name: report[name] for name in ("from", "to", "currency")} | {"note": note}
    writer.writeheader()
    writer.writerows(row | shared | {"key": inert(row["key"]), "row_type": report["by"]} for row in report["rows"])
    writer.writerow(report["totals"] | shared | {"key": "Total", "row_type": "total"})
    return out.getvalue()


def journal_as_csv(lines: Iterable[dict[str, Any]], *, revision: int | None = None) -> str:
    out = io.StringIO()
    writer = csv.DictWriter(out, ["reference", "day", "table", "account", "gl_account", "debit", "credit", "currency"])
    writer.writeheader()
    for line in lines:
        texts = {name: inert(line[name]) for name in ("table", "gl_account")}
        reference = f"pitbook-{line['day']}" + (f"-r{revision}" if revision else "")
        writer.writerow(line | texts | {"reference": reference, "currency": currency().code})
    return out.getvalue()
