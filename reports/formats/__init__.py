"""The forms in which a hold report leaves Pitbook. Each is made from the report's JSON."""

import csv
import io
import json
from collections.abc import Callable

from reports.formats.plain import Report, as_text


def as_json(report: Report) -> str:
    return json.dumps(report, indent=2, ensure_ascii=False) + "\n"


def _inert(text: str) -> str:
    """A spreadsheet runs a cell that starts with one of these as a formula."""
    return f"'{text}" if text.startswith(("=", "+", "-", "@", "\t", "\r")) else text


def as_csv(report: Report) -> str:
    """A line per row, then the total. An unknown figure or key is an empty cell."""
    out = io.StringIO()
    writer = csv.DictWriter(out, ["key", *report["totals"], "row_type", "from", "to", "currency", "note"])
    note = " ".join(mark for mark in ("simulated", "provisional") if report[mark])
    shared = {name: report[name] for name in ("from", "to", "currency")} | {"note": note}
    writer.writeheader()
    writer.writerows(
        row | shared | {"key": _inert(row["key"] or ""), "row_type": report["by"]} for row in report["rows"]
    )
    writer.writerow(report["totals"] | shared | {"key": "Total", "row_type": "total"})
    return out.getvalue()


TEXT_FORMATS: dict[str, Callable[[Report], str]] = {"text": as_text, "json": as_json, "csv": as_csv}
FILE_ENDINGS = {"text": "txt", "json": "json", "csv": "csv"}


def as_file(report: Report, form: str) -> bytes:
    # Excel reads a CSV as UTF-8 only if it has a byte-order mark, which plain ASCII does not need.
    text = TEXT_FORMATS[form](report)
    return text.encode("utf-8-sig" if form == "csv" and not text.isascii() else "utf-8")
