"""Every page and every GET route of the API, on a mixed floor with two months of history and with twenty."""

import statistics

from benchmarks import copying
from benchmarks.copying import FIRST_ID, has_entry
from benchmarks.results import at_most, ms, show
from benchmarks.rig import Books, Rig
from benchmarks.timing import require

DAYS, TARGET = 60, 1.2
# The pages that cover this month so far must have the same days at both sizes.
_FEWEST_DAYS = 15
_WORST_SHOWN = 8
_ID_STEP = 10**6
_ON_THE_DAY = "day = '2026-03-14'"
# These are kept once, and are no part of any one day.
_NOT_DAILY = ("tables_rules", "tables_pastday", "reports_closedmonth", "reports_adoptedcalibration")


def _repeat_the_day(books: Books, days_back: range) -> None:
    """Copy the sample's day to earlier ones. Their debts are settled, and nothing of theirs still waits."""
    with books.connect() as database:
        sample = {"ledger_entry": f"id BETWEEN {FIRST_ID} AND {2 * FIRST_ID} AND kind <> 'rules_set'"}
        sample |= {table: has_entry() for table in copying.records_of(database) if table not in _NOT_DAILY}
        sample |= {
            "ledger_account": f"{has_entry('holder')} AND kind <> 'front_money'",
            "ledger_transfer": has_entry(),
            "ledger_seal": f"{has_entry()} AND subject <> 'staff.user'",
            "tables_bet": has_entry("hand_id"),
            "tables_patron": f"card LIKE 'NEW%' AND id > {FIRST_ID}",
            "tables_exclusion": has_entry("made_by"),
            "reports_comparison": has_entry("report_id"),
        }
        daily = ("core_gamingday", "tables_daytotals", "reports_bookday", "reports_night", "reports_dailyfigures")
        sample |= dict.fromkeys(daily, _ON_THE_DAY)

        counted = ["ledger_entry.sequence", "reports_bookday.wanted", "reports_bookday.done"]
        counted += [f"tables_{table}.number" for table in ("shoe", "box", "slip", "marker")]
        counted += [f"tables_importpart.{end}_sequence" for end in ("first", "last")]
        changed = {name: f"{name.partition('.')[2]} + n * {_ID_STEP}" for name in counted}
        for name in ("heldentry.key", "patron.key", "patron.card", "patron.name_stem"):
            changed[f"tables_{name}"] = f"{name.partition('.')[2]} || 'x' || -n"
        changed["reports_review.item"] = "item || 'x' || -n"
        changed |= {"ledger_account.balance_minor": "0", "tables_rating.bet_changes": "'[]'"}
        changed |= {"tables_box.awaits_count": "false", "reports_bookday.iou_changes": "'[]'"}
        copies = range(-days_back[-1], 1 - days_back[0])
        copying.multiply(database, sample, copies, ids=_ID_STEP, days=1, changed=changed)
    books.settle()


def pages(rig: Rig) -> None:
    days, short = rig.scaled(DAYS, least=_FEWEST_DAYS), rig.database("pages_short")
    addresses = short.probe("play_every_kind", of="sample")
    _repeat_the_day(short, range(1, days))
    long = rig.database("pages_long", copy_of=short)
    _repeat_the_day(long, range(days, 10 * days))
    with long.connect() as database:
        counts = "SELECT count(*), (SELECT count(*) FROM tables_bet) FROM ledger_entry"
        entries, bets = database.execute(counts).fetchone() or (0, 0)

    found = short.probe("time_pages", of="sample", addresses=addresses, longer=long.folder.name, target=TARGET)
    failed = {name: found.pop(name) for name, looks in list(found.items()) if any("failed" in it for it in looks)}
    ratios = {name: after["seconds"] / before["seconds"] for name, (before, after) in found.items()}
    over = sum(ratio > TARGET for ratio in ratios.values())
    show(
        f"{len(found)} pages and lists, at {10 * days} days ({entries:,} entries, {bets:,} bets) against {days}",
        f"median {statistics.median(ratios.values()):.2f}x; {over} over {TARGET}x",
        f"{sum(after['queries'] > before['queries'] for before, after in found.values())} make more queries",
    )
    for name in sorted(ratios, key=ratios.__getitem__, reverse=True)[: max(over, _WORST_SHOWN)]:
        before, after = (f"{ms(it['seconds'])}, {it['queries']} queries, {it['rows']:,} rows" for it in found[name])
        show(name, after, f"before {before}; {at_most(ratios[name], TARGET)}")
    require(not failed, f"these pages did not open: {failed}")
