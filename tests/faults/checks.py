"""What must hold afterwards. Rows are read with plain SQL, so that no code of the product's vouches for itself."""

import json
import re
from collections import Counter, defaultdict
from datetime import timedelta
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

from tests.faults.importer import Importer
from tests.faults.rated import RatedTable
from tests.faults.script import BOSS, HOUSE, AtTable, Entry
from tests.faults.table import Table

_REPORT_FILES = ("hold-{}.json", "hold-{}.txt", "hold-{}.csv", "hold-{}.xlsx", "hold-{}.pdf", "journal-{}.csv")
_TOTALS = ("drop", "counted_win", "actual_win", "theo_win", "commission_assessed")
_CAGE_FLOWS = (
    *("front_money_deposited", "front_money_withdrawn", "front_money_drawn"),
    *("chips_rolled", "chips_returned", "rolling_commission", "rebates"),
)
# A restatement, and the cash that a rating books, follow from other entries. The figures check what they come to.
_ENTRIES = """
    SELECT t.code, e.kind, e.gaming_day, coalesce(sum(CASE
        WHEN d.kind IN ('tray', 'rolling_tray') THEN m.amount_minor
        WHEN c.kind IN ('tray', 'rolling_tray') THEN -m.amount_minor END), 0)
    FROM ledger_entry e LEFT JOIN tables_table t ON t.book_id = e.book_id
    LEFT JOIN tables_buyin b ON b.entry_id = coalesce(e.reverses_id, e.id)
    LEFT JOIN ledger_transfer m ON m.entry_id = e.id
    LEFT JOIN ledger_account d ON d.id = m.debit_id LEFT JOIN ledger_account c ON c.id = m.credit_id
    WHERE e.kind <> 'restated' AND b.rating_id IS NULL
    GROUP BY t.code, e.sequence, e.kind, e.gaming_day ORDER BY t.code, e.sequence
"""
# The house's book also has staff, settings, patrons, imports and reports, which are not compared here.
_OF_THE_CAGE = re.compile("approval_|front_money_|deposit_|withdrawal_|trip_|chips_|roll_|marker_|writ")
_HANDS = """
    SELECT t.code, h.entry_id, e.gaming_day, h.number, h.player_cards, h.banker_cards, v.entry_id IS NOT NULL
    FROM tables_hand h JOIN ledger_entry e ON e.id = h.entry_id JOIN tables_table t ON t.book_id = e.book_id
    LEFT JOIN tables_handvoid v ON v.hand_id = h.entry_id
"""
_BETS = """
    SELECT hand_id, position_id, wager, stake_minor, chip_set = 'rolling', net_minor, commission_minor
    FROM tables_bet ORDER BY id
"""
_WORK_LEFT = """
    SELECT (SELECT count(*) FROM ledger_book b LEFT JOIN reports_bookcursor c ON c.book_id = b.id
            WHERE b.last_sequence > coalesce(c.seen_sequence, 0))
        + (SELECT count(*) FROM reports_night WHERE done < wanted AND day <= '{last_day}')
        + (SELECT count(*) FROM reports_comparison WHERE done < wanted)
        + (SELECT count(*) FROM reports_storedreport WHERE NOT published)
"""
_LATE_ENTRIES = (
    "SELECT count(*) FROM ledger_entry WHERE gaming_day <= '{day}' AND recorded_at >= '{next_day} 06:00:00+00'"
)


class Check(NamedTuple):
    name: str
    counts: str
    problems: list


class Failed(Exception):
    """A day did not pass its checks, which are the argument."""


def night_work_is_done(setup, last_day):
    return setup.query(_WORK_LEFT.format(last_day=last_day)) == [(0,)]


def entries_by_kind(setup):
    return Counter(dict(setup.query("SELECT kind, count(*) FROM ledger_entry GROUP BY kind")))


def _cents(value):
    return int(Decimal(value).scaleb(2)) if isinstance(value, str) else value


def _of(scripts, kind):
    return [script for script in scripts if isinstance(script, kind)]


def _compared(name, expected, stored):
    expected, stored = Counter(expected), Counter(stored)
    missing, extra = expected - stored, stored - expected
    counts = (
        f"{expected.total():,} expected, {stored.total():,} stored, {missing.total()} missing, {extra.total()} extra"
    )
    problems = [*(f"missing: {each}" for each in missing), *(f"extra: {each}" for each in extra)]
    return Check(name, counts, sorted(problems, key=lambda text: text.partition(" ")[2]))


def _keys(setup, scripts):
    acknowledged = [key for table in _of(scripts, AtTable) for key in table.client.acknowledged_keys]
    stored = [key for (key,) in setup.query("SELECT key FROM staff_idempotencykey")]
    return _compared("acknowledged actions", acknowledged, stored)


def _entries(setup, scripts):
    """Each table's book, in order: what happened, on which day, and what it did to the tray. And the cage's entries."""
    tables, books = _of(scripts, AtTable), defaultdict(list)
    keyed, played = ({table.code for table in _of(scripts, kind)} for kind in (Table, AtTable))
    for code, kind, day, into_tray in setup.query(_ENTRIES):
        if code in played or (code is None and _OF_THE_CAGE.match(kind)):
            books[code or HOUSE].append(Entry(kind, str(day), int(into_tray) if code in keyed else None))
    expected = [(table.code, entry) for table in tables for entry in table.entries]
    expected += [(HOUSE, entry) for script in scripts for entry in script.house_entries]
    check = _compared("ledger entries", expected, [(code, entry) for code, book in books.items() for entry in book])
    for table in tables:
        pairs = zip(books[table.code], table.entries, strict=False)
        if first := next(((found, due) for found, due in pairs if found != due), None):
            check.problems.insert(0, f"{table.code}'s book first differs with {first[0]}, and the model has {first[1]}")
    return check


def _hands(setup, scripts):
    """A live hand is known by its id and its bettors' positions, and an imported one by its number."""
    live, bets, stored, expected = {table.code for table in _of(scripts, Table)}, defaultdict(list), [], []
    for hand_id, *bet in setup.query(_BETS):
        bets[hand_id].append(tuple(bet))
    for code, hand_id, day, number, player, banker, void in setup.query(_HANDS):
        made = tuple(bet if code in live else bet[1:] for bet in bets.pop(hand_id, ()))
        cards = player.replace(" ", ""), banker.replace(" ", "")
        stored.append((code, hand_id if code in live else number, str(day), cards, bool(void), made))
    for script in _of(scripts, Table | Importer):
        for hand in script.model.hands:
            made = [(bet.wager, bet.stake, bet.rolling, *hand.settle(bet)) for bet in hand.bets]
            if script.code in live:
                made = [(bet.position.id, *rest) for bet, rest in zip(hand.bets, made, strict=True)]
            expected.append((script.code, hand.id or hand.number, str(hand.day), hand.cards, hand.void, tuple(made)))
    return _compared("hands, with their bets", expected, stored)


def _rounded(exact):
    return int(abs(exact) + Fraction(1, 2)) * (1 if exact >= 0 else -1)


def _rows(scripts, day):
    """The model's hold report by table."""
    rows = {script.code: figures for script in scripts if (figures := script.figures(day))}
    parts = {name: [row[name] for row in rows.values() if name in row] for name in _TOTALS}
    return rows | {"all": {name: None if None in each else sum(each) for name, each in parts.items()}}


def _differences(where, found, expected):
    """Each figure's problem, or None. An estimate's parts are rounded apart, so it may be out by less than a cent."""
    for name, due in expected.items():
        value = found.get(name) if name == "basis" else _cents(found.get(name))
        if isinstance(due, Fraction) and value is not None:
            agrees = value == _rounded(due) or (found.get("basis") != "exact" and abs(value - due) < 1)
        else:
            agrees = value == due
        yield None if agrees else f"{where} {name}: {value}, and the model has {due}"


def _tallied(name, differences, of_what):
    differences = list(differences)
    problems = list(filter(None, differences))
    return Check(name, f"{len(differences):,} figures of {of_what}, {len(problems)} differ", problems)


def _figures(name, reports, expected):
    """`reports` has a hold report by table, or None, for each day."""
    differences = []
    for day, report in reports.items():
        rows = {row["key"]: row for row in report["rows"]} | {"all": report["totals"]} if report else {}
        for key, figures in expected[day].items():
            differences += _differences(f"{day} {key}", rows.get(key, {}), figures)
    return _tallied(name, differences, f"{sum(len(expected[day]) - 1 for day in reports)} table-days")


def _live_totals(client, expected):
    return _figures(
        "live totals", {day: client.get(BOSS, f"/reports/hold?from={day}&to={day}") for day in expected}, expected
    )


def _debts(client, scripts):
    found = Counter()
    for debt in client.get(BOSS, "/debts")["debts"]:
        found[debt["kind"], None if debt["kind"] == "marker" else debt["table"], debt["patron"]] += _cents(
            debt["amount"]
        )
    expected = [each for script in scripts for each in script.debts().items() if each[1]]
    return _compared("debts", expected, [each for each in found.items() if each[1]])


def _front_money(client, guests):
    expected = [(guest.card, guest.cage.held[guest.card], guest.cage.credit_left(guest.card)) for guest in guests]
    accounts = [client.get(BOSS, f"/patrons/{guest.card}") for guest in guests]
    found = [(each["patron"], _cents(each["front_money"]), _cents(each["credit_left"])) for each in accounts]
    return _compared("front money and credit left", expected, found)


def _trips(client, guests):
    found = []
    for trip in client.get_all(BOSS, "trips"):
        won, theo_win, *paid = (_cents(trip[name]) for name in ("actual_win", "theo_win", "commission", "rebate"))
        settlement = (won, theo_win, sum(paid)) if trip["state"] == "settled" else None
        found.append((trip["id"], (trip["patron"], _cents(trip["turnover"]), settlement)))
    return _compared("trips", [trip for guest in guests for trip in guest.trips().items()], found)


def _ratings(client, scripts):
    expected = [
        (rating_id, patron, cash_in, _rounded(theo_win))
        for table in _of(scripts, RatedTable)
        for rating_id, (patron, cash_in, theo_win) in table.ratings().items()
    ]
    listed = client.get_all(BOSS, "ratings")
    found = [(each["id"], each["patron"], _cents(each["cash_in"]), _cents(each["theo_win"])) for each in listed]
    return _compared("ratings", expected, found)


def _approvals(client, scripts):
    listed = client.get_all(BOSS, "approvals")
    found = [(each["id"], (each["state"], each["asked_by"], (each["decision"] or {}).get("by"))) for each in listed]
    return _compared("approvals", [each for script in scripts for each in script.approvals.items()], found)


def _imports(client, scripts):
    found = [
        (each["file"], each["count"], _cents(each["total"]), each["state"]) for each in client.get_all(BOSS, "imports")
    ]
    return _compared("imports", [each for script in scripts for each in script.imports], found)


def _reported_cage(latest, guests):
    differences, held = [], 0
    for day, report in latest.items():
        flows = {name: sum(guest.flows[day][name] for guest in guests) for name in _CAGE_FLOWS}
        opening = held
        held += flows["front_money_deposited"] - flows["front_money_withdrawn"] - flows["front_money_drawn"]
        expected = flows | {"front_money_opening": opening, "front_money_closing": held}
        differences += _differences(day, (report or {}).get("premium") or dict.fromkeys(expected, 0), expected)
    return _tallied("reported cage figures", differences, f"{len(latest)} days")


def journals(stored):
    """Posting each revision's journal file once must come to the day's latest journal."""

    def net(reports, field):
        sums = Counter()
        for line in (line for report in reports for line in report[field]):
            sums[line["day"], line["table"], line["account"]] += _cents(line["debit"]) - _cents(line["credit"])
        return [each for each in sums.items() if each[1]]

    latest = {report["to"]: report for report in stored}.values()
    return _compared("journal lines", net(latest, "journal"), net(stored, "journal_to_post"))


def _reports(setup, days, stored):
    """A day has one revision, and at most one more for each entry that has borne on it since it ended."""
    problems, folder = [], setup.home / "reports"
    for day in days:
        revisions = [report["revision"] for report in stored if report["to"] == str(day)]
        most = 1 + setup.query(_LATE_ENTRIES.format(day=day, next_day=day + timedelta(days=1)))[0][0]
        if not 1 <= len(revisions) <= most or revisions != list(range(1, len(revisions) + 1)):
            problems.append(f"{day} has revisions {revisions}, and should have 1 to {most}")
    for report in stored:
        stem = f"{report['to']}-r{report['revision']}"
        files = [folder / name.format(stem) for name in _REPORT_FILES]
        if not all(file.exists() for file in files) or json.loads(files[0].read_text()) != report:
            problems.append(f"the files of {stem} are missing, or differ from the stored report")
        problems += [f"{stem} found {each['message']}" for each in report["findings"] if each["level"] == "fault"]
    reported = {report["to"] for report in stored} & set(map(str, days))
    return Check("nightly reports", f"{len(reported)} of {len(days)} days, {len(stored)} revisions", problems)


def _reconciliation(setup):
    result = setup.run("reconcile", "--format", "json")
    assert result.stdout, result.stderr
    found = json.loads(result.stdout)
    faults = [finding["message"] for finding in found["findings"] if finding["level"] == "fault"]
    return Check("reconcile", f"{found['entries']:,} entries, {found['hands']:,} hands, {len(faults)} faults", faults)


def _answers(scripts):
    clients = [table.client for table in _of(scripts, AtTable)]
    errors = [error for client in clients for error in client.server_errors]
    tally = sum((client.tally for client in clients), Counter())
    changed = tally["answers changed"]
    counts = f"{len(errors)} server errors but 503, {changed} of {tally['answers dropped']} repeated answers changed"
    return Check("answers", counts, errors + ["a repeat got another answer than the first"] * changed)


def services(setup):
    dead = [f"{each.name} stopped by itself: {each.log()[-2000:]}" for each in setup.services if not each.is_running]
    # `serve` restarts its children, and says how each ended.
    dead += re.findall(r"The [\w ]+ exited with status \d+; starting it again", setup.web.log())
    return Check("services", f"{len(dead)} stopped without being killed", dead)


def _of_the_books(setup, scripts, expected):
    client, guests = scripts[0].client, [table.guest for table in _of(scripts, Table)]
    return [
        _keys(setup, scripts),
        _entries(setup, scripts),
        _live_totals(client, expected),
        _debts(client, scripts),
        _front_money(client, guests),
        _approvals(client, scripts),
        _imports(client, scripts),
    ]


def check_day(setup, scripts, day):
    """The checks that need no report and cost little, so that a long run fails early."""
    return [*_of_the_books(setup, scripts, {day: _rows(scripts, day)}), _answers(scripts), services(setup)]


def check_all(setup, scripts, days):
    client, guests = scripts[0].client, [table.guest for table in _of(scripts, Table)]
    stored, expected = setup.stored_reports(), {day: _rows(scripts, day) for day in days}
    by_day = {report["to"]: report for report in stored}
    latest = {day: by_day.get(str(day)) for day in days}
    return [
        *_of_the_books(setup, scripts, expected),
        _hands(setup, scripts),
        _trips(client, guests),
        _ratings(client, scripts),
        _reconciliation(setup),
        _reports(setup, days, stored),
        _figures("reported totals", latest, expected),
        _reported_cage(latest, guests),
        journals(stored),
        _answers(scripts),
        services(setup),
    ]
