"""The embedded database's own figures."""

from benchmarks import history, play, traffic
from benchmarks.results import memory, show
from benchmarks.rig import Books, Rig


def embedded(rig: Rig) -> None:
    books, bets, took = history.import_into(rig, Books(rig.folder / "embedded"), 1)
    size = (books.folder / "pitbook.sqlite3").stat().st_size / (bets / play.SEATS)
    show(f"SQLite: import {bets:,} bets", f"{took.seconds:.1f} s, {memory(took.megabytes)}; {size:,.0f} bytes a hand")
    show("SQLite: their night's job", f"{books.pitbook('nightly').seconds:.1f} s")
    show("SQLite: reconcile them", f"{books.pitbook('reconcile').seconds:.1f} s")
    dealers, seconds = traffic.dealers_of(books.probe("open_floor", tables=8)["tokens"]), rig.scaled(8, least=2)
    with books.web_server() as port:
        show("SQLite: hands over HTTP, 8 tables", f"{traffic.flat_out(port, dealers, seconds):.0f}/s")
    show("SQLite: hands through the service", f"{books.probe('hand_rate', seconds=seconds):.0f}/s")
