"""A million bets: importing and reconciling them, against a tenth as many."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from benchmarks import play
from benchmarks.results import at_most, memory, ms, show
from benchmarks.rig import Books, Rig, Run
from benchmarks.timing import medians_of, require, seconds_for

TABLES, DAYS = 4, 10
BYTES_A_HAND = """
SELECT sum(pg_total_relation_size(relid)) / (SELECT count(*) FROM tables_hand) FROM pg_stat_user_tables
WHERE pg_total_relation_size(relid) > 100000 AND relname <> 'reports_storedreport'"""
_BET_COLUMNS = "hand_id, position_id, wager, stake_minor, result, net_minor, commission_minor, outside_limits"


class History(NamedTuple):
    books: Books
    bets: int
    imported: Run


def import_into(rig: Rig, books: Books, days: int) -> History:
    bets = play.write_log(books.folder / "log.csv", tables=TABLES, days=days, shoes=rig.scaled(play.SHOES_A_DAY))
    return History(books, bets, books.pitbook("import_hands", books.folder / "log.csv"))


@cache
def _imported(rig: Rig, days: int) -> History:
    history = import_into(rig, rig.installation(f"days_{days}"), days)
    history.books.settle()
    return history


def awaiting_its_nights(rig: Rig) -> Books:
    return rig.database("floor", copy_of=_imported(rig, DAYS).books)


@cache
def _reported(rig: Rig, days: int) -> Books:
    books = rig.database(f"reported_{days}", copy_of=_imported(rig, days).books)
    night = books.pitbook("nightly")
    books.settle()
    show(
        f"The nightly job over {_imported(rig, days).bets:,} bets", f"{night.seconds:.1f} s, {memory(night.megabytes)}"
    )
    return books


def _growth(short: Run, long: Run) -> str:
    return (
        f"{short.seconds:.1f} s, {memory(short.megabytes)}; ten times as many take {long.seconds / short.seconds:.1f}x"
    )


def importing(rig: Rig) -> None:
    short, long = _imported(rig, 1), _imported(rig, DAYS)
    with rig.database("copying", copy_of=long.books).connect() as database, database.cursor() as cursor:
        with cursor.copy(f"COPY tables_bet ({_BET_COLUMNS}) TO STDOUT") as out:
            rows = b"".join(out)
        (size,) = database.execute(BYTES_A_HAND).fetchone() or (0,)
        database.execute("ALTER TABLE tables_bet DISABLE TRIGGER USER; TRUNCATE tables_bet")

        def copy_in() -> None:
            with cursor.copy(f"COPY tables_bet ({_BET_COLUMNS}) FROM STDIN") as into:
                into.write(rows)

        floor = seconds_for(copy_in)
    took = long.imported
    own = f"{took.seconds:.1f} s, {memory(took.megabytes)}"
    show(f"Import {long.bets:,} bets", own, f"COPY of the bets {floor:.1f} s; {at_most(took.seconds / floor, 6)}")
    show(f"Import {short.bets:,} bets", _growth(short.imported, took))
    show("Stored for an imported hand", f"{size:,.0f} bytes")


def _read_every_row(books: Books) -> None:
    checked = "SELECT relname FROM pg_stat_user_tables WHERE relname ~ '^(ledger|tables|reports)_'"
    with books.connect() as database, database.transaction():
        for (table,) in database.execute(checked).fetchall():
            with database.cursor("rows") as cursor:
                cursor.execute(f"SELECT * FROM {table}")
                while cursor.fetchmany(10_000):
                    pass


def reconciling(rig: Rig) -> None:
    books, bets = _reported(rig, DAYS), _imported(rig, DAYS).bets
    floor = seconds_for(lambda: _read_every_row(books))
    one, two = (books.pitbook("reconcile", "--workers", workers) for workers in (1, 2))
    require(f"replayed {bets // play.SEATS:,} hands: 0 faults" in one.output, one.output)
    require(one.output == two.output, "two workers found something else")
    own = f"{one.seconds:.1f} s, {memory(one.megabytes)}"
    show(f"Reconcile {bets:,} bets", own, f"a plain cursor {floor:.1f} s; {at_most(one.seconds / floor, 4)}")
    show("The same with two workers", f"{two.seconds:.1f} s", f"{one.seconds / two.seconds:.2f}x as fast as one")
    show(f"Reconcile {bets // DAYS:,} bets", _growth(_reported(rig, 1).pitbook("reconcile"), one))


def growth(rig: Rig) -> None:
    pair = [rig.database(f"growth_{days}", copy_of=_reported(rig, days)) for days in (1, DAYS)]

    def compare(work: str, measure: Callable[[Books], float], rounds: int = 3) -> None:
        short, long = medians_of(lambda _: [measure(books) for books in pair], rounds)
        show(f"At ten times the history, {work}", ms(long), f"before {ms(short)}; {at_most(long / short, 1.2)}")

    compare("one night's job", lambda books: books.probe("one_night"), rounds=2)
    for books in pair:
        books.probe("open_floor", tables=TABLES)
        books.settle()
    compare("a hand", lambda books: 1 / books.probe("hand_rate", seconds=2))
    compare("a balance", lambda books: books.probe("balance"))
