"""Bringing in a casino's patrons, and a year of its tables' drop and win."""

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta

from benchmarks.results import memory, show
from benchmarks.rig import Books, Rig, Run
from benchmarks.timing import require

PATRONS, TABLES, DAYS = 50_000, 30, 365
TARGET_SECONDS = 30


def _import(books: Books, kind: str, header: str, rows: Iterable[str]) -> Run:
    lines, path = [header, *rows], books.folder / f"{kind}.csv"
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    done = books.pitbook("import_records", kind, path)
    require(done.output.startswith(f"Imported {len(lines) - 1:,} "), f"not every row of {kind} was imported")
    return done


def measure(books: Books, database: str, *, patrons: int, days: int) -> None:
    cards = (f"C{n},Given{n % 977} Family{n},{n % 2 * n},{1940 + n % 60}-03-14,K{n + 10**6}" for n in range(patrons))
    done = _import(books, "patrons", "patron,name,credit_limit,date_of_birth,document", cards)
    verdict = f"target under {TARGET_SECONDS} s: {'met' if done.seconds < TARGET_SECONDS else 'MISSED'}"
    show(f"Import {patrons:,} patrons on {database}", f"{done.seconds:.1f} s, {memory(done.megabytes)}", verdict)

    _import(books, "tables", "code,kind,min_bet,max_bet", (f"T{n},mini,25,5000" for n in range(TABLES)))
    past = [datetime.now(UTC).date() - timedelta(days=n + 2) for n in range(days)]
    rows = (
        f"{day},T{n},{40_000 + day.toordinal() % 997 * n},{day.day * 700 - n * 90}"
        for day in past
        for n in range(TABLES)
    )
    done = _import(books, "history", "day,table,drop,win", rows)
    show(f"Import {days} days of {TABLES} tables on {database}", f"{done.seconds:.1f} s, {memory(done.megabytes)}")


def records(rig: Rig) -> None:
    embedded = Books(rig.folder / "embedded_records")
    embedded.pitbook("migrate")
    for books, database in ((rig.installation("records"), "PostgreSQL"), (embedded, "SQLite")):
        measure(books, database, patrons=rig.scaled(PATRONS), days=rig.scaled(DAYS))
