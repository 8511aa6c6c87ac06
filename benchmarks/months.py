"""A month-end and a year's hold report for 500 mixed tables, beside one GROUP BY over the ledger's transfers."""

from collections import Counter
from datetime import date
from decimal import Decimal

from benchmarks import copying
from benchmarks.copying import Database, has_entry
from benchmarks.results import at_least, ms, show
from benchmarks.rig import Books, Rig
from benchmarks.timing import require, seconds_for

TABLES = 500
# The tables that are really played, on one day. The floor is copies of them.
SAMPLE = {"tables": 1, "rated": 1, "other_games": 2, "premium": 1}
DAY, MONTH, YEAR = date(2025, 12, 31), 31, 365
_FLOOR = "(SELECT book_id FROM tables_table)"
_GROUP_BY = "SELECT book, debit, credit, sum(amount) FROM transfers GROUP BY 1, 2, 3"


def _widen(database: Database, copies: int) -> None:
    """Copy every table with its whole day."""
    sample = {"ledger_book": f"id IN {_FLOOR}"}
    for table in ("ledger_entry", "ledger_account", "tables_table", "reports_bookcursor", "reports_bookday"):
        sample[table] = f"book_id IN {_FLOOR}"
    sample |= dict.fromkeys(("ledger_transfer", *copying.records_of(database)), has_entry())
    sample |= {"tables_bet": "true", "reports_dailyfigures": "true"}
    names = ("ledger_book.name", "tables_table.code", "tables_table.key")
    changed = {name: f"{name.partition('.')[2]} || '-' || n" for name in names}
    changed |= dict.fromkeys(("tables_marker.number", "tables_slip.number"), "number + n * 1000")
    copying.multiply(database, sample, range(1, copies + 1), ids=10**6, days=0, changed=changed)


def _lengthen(database: Database) -> None:
    """Copy the day's boxes and its sums by table to the rest of the year, and to the year that it is compared with."""
    sample = {
        "tables_box": "true",
        "reports_bookday": f"day = '{DAY}'",
        "reports_dailyfigures": "\"grouping\" = 'table'",
    }
    changed = {f"tables_box.{name}": f"{name} + n * {10**9}" for name in ("entry_id", "opener_id", "number")}
    changed |= {"reports_bookday.evidence": "'{}'", "reports_bookday.findings": "'[]'"}
    copying.multiply(database, sample, range(1 - 2 * YEAR, 0), ids=10**9, days=1, changed=changed)


def _loaded(rig: Rig, copies: int) -> Books:
    books = rig.database("months")
    books.probe("play_one_day", of="sample", day=str(DAY), floor=SAMPLE)
    with books.connect() as database:
        _widen(database, copies - 1)
        _lengthen(database)
        # The baseline's own copy of a month's transfers, which spares it any join.
        database.execute(f"""
            CREATE UNLOGGED TABLE transfers AS WITH day AS MATERIALIZED (
                SELECT e.book_id book, d.kind debit, c.kind credit, amount_minor amount FROM ledger_transfer
                JOIN ledger_entry e ON e.id = entry_id
                JOIN ledger_account d ON d.id = debit_id JOIN ledger_account c ON c.id = credit_id
                WHERE e.book_id IN {_FLOOR} AND gaming_day = '{DAY}'
            ) SELECT day.* FROM generate_series(1, {MONTH}), day""")
    books.settle()
    return books


def reporting(rig: Rig) -> None:
    copies = rig.scaled(TABLES // sum(SAMPLE.values()), least=2)
    books, tables, debits = _loaded(rig, copies), copies * sum(SAMPLE.values()), Counter[str]()
    with books.connect() as database:
        for _, debit, credit, amount in database.execute(_GROUP_BY):
            debits.update({debit: amount})
            debits.subtract({credit: amount})
        floor = min(seconds_for(lambda: database.execute(_GROUP_BY).fetchall()) for _ in range(2))
        counts = "SELECT count(*), (SELECT count(*) FROM tables_bet) FROM ledger_transfer"
        transfers, bets = database.execute(counts).fetchone() or (0, 0)
        database.execute("DROP TABLE transfers")

    own = books.probe("month_and_year", of="sample", day=str(DAY))
    # The journal has one game win, however it was known.
    debits["game_win"] += debits.pop("rated_win")
    won = -(debits["game_win"] + debits["commission_income"])
    journal = {line["account"]: 100 * (Decimal(line["debit"]) - Decimal(line["credit"])) for line in own["journal"]}
    for account in ("game_win", "commission_income", "promotions", "over_short"):
        require(journal.get(account, 0) == debits[account], f"the month and the GROUP BY differ in {account}")
    require(100 * Decimal(own["totals"]["actual_win"]) * MONTH == won * YEAR, "the year and the GROUP BY differ")
    require(own["totals"]["basis"] == "mixed" and own["totals"]["rolling_turnover"], "the floor is not mixed")

    show(f"A day at {tables} mixed tables", f"{bets:,} bets, {transfers:,} transfers")
    peer = f"one GROUP BY of its transfers {ms(floor)}; {at_least(floor / own['month'], 5)}"
    show("Their month-end", ms(own["month"]), peer)
    floor *= YEAR / MONTH
    peer = f"that GROUP BY, scaled to a year, {ms(floor)}; {at_least(floor / own['year'], 5)}"
    show("Their year's report, with the year before", ms(own["year"]), peer)
