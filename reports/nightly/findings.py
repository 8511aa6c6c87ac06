"""The findings of a day's report, each under an id that lasts for as long as its facts do.

Release 0.1.0 stored no facts, and hashed a finding's message to make its id. The facts of such a finding are read
back from that release's wording, so that its review holds in later revisions.
"""

import hashlib
import re
from collections import Counter
from collections.abc import Collection, Iterable
from datetime import date
from typing import Any

from casino.core.text import natural_order
from ledger.findings import Facts, Result, finding_id
from reports.models import BookDay, HistoryFault, StoredReport


def findings_of(day: date, more: Result, *, in_place_of: Collection[int] = ()) -> list[dict[str, Any]]:
    """List a day's findings, faults first: those of its books' checks, of rechecked old days, and of `more`.

    `in_place_of` names the books that `more` has checked afresh.
    """
    checks = BookDay.objects.filter(day=day).exclude(book__in=in_place_of).values_list("book__name", "findings")
    listed = [each for _, findings in sorted(checks, key=lambda check: natural_order(check[0])) for each in findings]
    listed += [each.as_stored() for each in more.findings]
    listed += HistoryFault.objects.filter(night=day).order_by("pk").values_list("finding", flat=True)
    distinct = {(each.get("id") or id_from_facts(each), each["message"]): each for each in listed}
    old_ids = _old_ids(report.body for report in StoredReport.objects.filter(day=day).order_by("revision"))
    found, seen = [], Counter[str]()
    for (key, _), each in distinct.items():
        # Where facts fail to tell two findings apart, one review must still not cover both.
        own = finding_id(key, seen[key]) if seen[key] else key
        seen[key] += 1
        found.append({"id": None} | each | {"id": old_ids.get(own, own)})
    return sorted(found, key=lambda each: each["level"] != "fault")


_NUMBER = r"-?\d[\d,.]*"
_DIFFERENCE = rf"{_NUMBER} short|{_NUMBER} over|right"
_DAY = r"\d{4}-\d\d-\d\d"
_DEBT = rf"(owes|is owed)(?: a refund of)? ({_NUMBER}) in [a-z ]+ \(debt (\d+), since [^()]*\)\.$"

# The wording of 0.1.0 for each code, as a pattern whose groups are the facts.
_PATTERNS = {
    "entry_missing": r"follows number (\d+)",
    "chain_broken": r"hash version (\d+)",
    "head_mismatch": r"number (\d+),.* number (\d+)",
    "running_balance": r"of account (\d+)",
    "balance_mismatch": rf"Account (\d+) .* shows ({_NUMBER}), .* come to ({_NUMBER})\.",
    "transfers_wrong": rf"moves ({_NUMBER}) where its record says ({_NUMBER})\.",
    "count_wrong": r"(while the table was closed)",
    "opener_differs": rf" is ({_DIFFERENCE}) against",
    "count_missing": r"(still on the table)",
    "over_short": rf" is ({_DIFFERENCE}): .* the box is ({_DIFFERENCE}|not counted yet)",
    "box_not_changed": rf"through ({_DAY})",
    "bridge_open": rf"On ({_DAY}), ({_NUMBER}) of",
    "daily_figures_wrong": rf"for ({_DAY})",
    "state_wrong": rf"totals for ({_DAY})|current (\w+) is|is marked (\w+), which",
    "history_rewritten": r"Entry number (\d+)",
    "iou_wrong": rf"Account (\d+) is|charged ({_NUMBER}) in .* come to ({_NUMBER})\.",
    "hand_wrong": r"stored as won by (\w+)",
    "payout_wrong": rf": ({_NUMBER}) on (\S+) should .* not (\w+) ({_NUMBER}) with ({_NUMBER})\.",
    "hand_missing": r"has no hands (\d+) to (\d+)|has no hand ((\d+))",
    "record_stray": r"is marked (void)|The ([a-z ]+) record \d+ was never",
    "slip_unfinished": r"was (\w+) but never",
    "guard_missing": r"guards: (.*)\. `migrate`",
    "slip_gap": r"\d+ (\w+) numbers .* is (\d+)\.",
}
_PHRASES: dict[str, int | str | None] = {
    "while the table was closed": "while_closed",
    "still on the table": "on_table",
    "not counted yet": None,
    "right": 0,
}


def _value(text: str) -> int | str | None:
    if text in _PHRASES:
        return _PHRASES[text]
    if match := re.fullmatch(rf"({_NUMBER})( short| over)?", text):
        # An amount has all its decimal places, so its digits are its minor units.
        return int(re.sub("[,.]", "", match[1])) * (-1 if match[2] == " short" else 1)
    return text


def _facts(code: str, message: str) -> Facts:
    if debt := re.search(_DEBT, message):
        return _value(debt[2] if debt[1] == "owes" else f"-{debt[2]}"), int(debt[3])
    match = re.search(_PATTERNS.get(code, ""), message)
    groups = [group for group in match.groups() if group is not None] if match else []
    return tuple(group.replace(" ", "") if code == "record_stray" else _value(group) for group in groups)


def id_from_facts(finding: dict[str, Any]) -> str:
    """Return the id that a finding of 0.1.0 would be given today."""
    facts = _facts(finding["code"], finding["message"])
    return finding_id(finding["table"], finding["code"], finding["entry_id"], *facts)


def _id_from_message(finding: dict[str, Any]) -> str:
    identity = [finding[name] for name in ("table", "code", "entry_id", "message")]
    return "F" + hashlib.sha256(repr(identity).encode()).hexdigest()[:12]


def _old_ids(reports: Iterable[dict[str, Any]]) -> dict[str, str]:
    """Map today's id of each finding that 0.1.0 put in these reports to the id that it has there."""
    findings = (finding for report in reports for finding in report["findings"])
    return {id_from_facts(each): each["id"] for each in findings if each["id"] == _id_from_message(each)}
