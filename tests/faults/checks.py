"""What must hold afterwards. Rows are read with plain SQL, so that no code of the product's vouches for itself."""

import json
import re
from collections import Counter, defaultdict
from fractions import Fraction
from typing import NamedTuple

from tests.faults.table import BOSS, Bet, Entry, money

_REPORT_FILES = ("hold-{}.json", "hold-{}.txt", "hold-{}.csv", "hold-{}.xlsx", "hold-{}.pdf", "journal-{}.csv")
_ENTRIES = """
    SELECT t.code, e.kind, e.gaming_day,
        coalesce(sum(CASE WHEN d.kind = 'tray' THEN m.amount_minor WHEN c.kind = 'tray' THEN -m.amount_minor END), 0)
    FROM ledger_entry e JOIN tables_table t ON t.book_id = e.book_id
    LEFT JOIN ledger_transfer m ON m.entry_id = e.id
    LEFT JOIN ledger_account d ON d.id = m.debit_id LEFT JOIN ledger_account c ON c.id = m.credit_id
    GROUP BY t.code, e.sequence, e.kind, e.gaming_day ORDER BY t.code, e.sequence
"""
_HANDS = """
    SELECT h.entry_id, h.player_cards, h.banker_cards, v.entry_id IS NOT NULL
    FROM tables_hand h LEFT JOIN tables_handvoid v ON v.hand_id = h.entry_id
"""
_BETS = "SELECT hand_id, position_id, wager, stake_minor, net_minor, commission_minor FROM tables_bet ORDER BY id"
_WORK_LEFT = """
    SELECT (SELECT count(*) FROM ledger_book b LEFT JOIN reports_bookcursor c ON c.book_id = b.id
            WHERE b.last_sequence > coalesce(c.seen_sequence, 0))
        + (SELECT count(*) FROM reports_night WHERE done < wanted AND day <= '{last_day}')
        + (SELECT count(*) FROM reports_storedreport WHERE NOT published)
"""


class Check(NamedTuple):
    name: str
    counts: str
    problems: list


def night_work_is_done(setup, last_day):
    return setup.query(_WORK_LEFT.format(last_day=last_day)) == [(0,)]


def _compared(name, expected, stored):
    expected, stored = Counter(expected), Counter(stored)
    missing, extra = expected - stored, stored - expected
    counts = (
        f"{expected.total():,} expected, {stored.total():,} stored, {missing.total()} missing, {extra.total()} extra"
    )
    return Check(name, counts, [*(f"missing: {each}" for each in missing), *(f"extra: {each}" for each in extra)])


def _keys(setup, tables):
    acknowledged = [key for table in tables for key in table.client.acknowledged_keys]
    stored = [key for (key,) in setup.query("SELECT key FROM staff_idempotencykey")]
    return _compared("acknowledged actions", acknowledged, stored)


def _entries(setup, tables):
    """Each table's book, in order: what happened, on which day, and what it did to the tray."""
    books = defaultdict(list)
    for code, kind, day, into_tray in setup.query(_ENTRIES):
        books[code].append(Entry(kind, str(day), int(into_tray)))
    expected = [(table.code, entry) for table in tables for entry in table.entries]
    check = _compared("ledger entries", expected, [(code, entry) for code, book in books.items() for entry in book])
    check.problems.extend(f"{table.code}'s book differs" for table in tables if books[table.code] != table.entries)
    return check


def _hands(setup, tables):
    bets = defaultdict(list)
    for hand_id, *bet in setup.query(_BETS):
        bets[hand_id].append(Bet(*bet))
    stored = [
        (hand_id, player.replace(" ", ""), banker.replace(" ", ""), bool(void), tuple(bets[hand_id]))
        for hand_id, player, banker, void in setup.query(_HANDS)
    ]
    expected = [(hand.id, *hand.cards, hand.void, hand.bets) for table in tables for hand in table.hands]
    return _compared("hands, with their bets", expected, stored)


def _as_reported(tables, day):
    each = [table.figures(day) for table in tables]
    sums = {name: sum(figures[name] for figures in each) for name in each[0]}
    sums["theo_win"] = int(sums["theo_win"] + Fraction(1, 2))
    sums["luck"] = sums["actual_win"] - sums["theo_win"]
    return {name: value if name in ("hands", "bets") else money(value) for name, value in sums.items()}


def _figures(name, reports, tables):
    """`reports` has a hold report by table, or None, for each day."""
    compared, problems = 0, []
    for day, report in reports.items():
        rows = {row["key"]: row for row in report["rows"]} | {"all": report["totals"]} if report else {}
        for key, covered in ({table.code: [table] for table in tables} | {"all": tables}).items():
            for figure, expected in _as_reported(covered, day).items():
                compared += 1
                if (found := rows.get(key, {}).get(figure)) != expected:
                    problems.append(f"{day} {key} {figure}: {found}, and the model has {expected}")
    return Check(
        name, f"{compared:,} figures of {len(reports) * len(tables)} table-days, {len(problems)} differ", problems
    )


def _reports(setup, tables, days, stored):
    """A day has one revision, and at most one more for each later correction of it."""
    problems, folder = [], setup.home / "reports"
    for day in days:
        revisions = [report["revision"] for report in stored if report["to"] == day]
        most = 1 + sum(table.corrections[day] for table in tables)
        if not 1 <= len(revisions) <= most or revisions != list(range(1, len(revisions) + 1)):
            problems.append(f"{day} has revisions {revisions}, and should have 1 to {most}")
    for report in stored:
        stem = f"{report['to']}-r{report['revision']}"
        files = [folder / name.format(stem) for name in _REPORT_FILES]
        if not all(file.exists() for file in files) or json.loads(files[0].read_text()) != report:
            problems.append(f"the files of {stem} are missing, or differ from the stored report")
        problems += [f"{stem} found {each['message']}" for each in report["findings"] if each["level"] == "fault"]
    reported = {report["to"] for report in stored} & set(days)
    return Check("nightly reports", f"{len(reported)} of {len(days)} days, {len(stored)} revisions", problems)


def _reconciliation(setup):
    result = setup.run("reconcile", "--format", "json")
    assert result.stdout, result.stderr
    found = json.loads(result.stdout)
    faults = [finding["message"] for finding in found["findings"] if finding["level"] == "fault"]
    return Check("reconcile", f"{found['entries']:,} entries, {found['hands']:,} hands, {len(faults)} faults", faults)


def _answers(tables):
    errors = [error for table in tables for error in table.client.server_errors]
    tally = sum((table.client.tally for table in tables), Counter())
    changed = tally["answers changed"]
    counts = f"{len(errors)} server errors but 503, {changed} of {tally['answers dropped']} repeated answers changed"
    return Check("answers", counts, errors + ["a repeat got another answer than the first"] * changed)


def _services(setup):
    dead = [f"{each.name} stopped by itself: {each.log()[-2000:]}" for each in setup.services if not each.is_running]
    # `serve` restarts its children, and says how each ended.
    dead += re.findall(r".* exited with status \d+; starting it again", setup.web.log())
    return Check("services", f"{len(dead)} stopped without being killed", dead)


def check_all(setup, tables, days):
    days, stored = [str(day) for day in days], setup.stored_reports()
    latest = {report["to"]: report for report in stored}
    live = {day: tables[0].client.get(BOSS, f"/reports/hold?from={day}&to={day}") for day in days}
    return [
        _keys(setup, tables),
        _entries(setup, tables),
        _hands(setup, tables),
        _figures("live totals", live, tables),
        _reconciliation(setup),
        _reports(setup, tables, days, stored),
        _figures("reported totals", {day: latest.get(day) for day in days}, tables),
        _answers(tables),
        _services(setup),
    ]
