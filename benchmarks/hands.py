"""Entering hands: through the service, over HTTP, and on a full floor."""

from typing import Any

from benchmarks import history, raw, traffic
from benchmarks.results import at_least, at_most, ms, show
from benchmarks.rig import Books, Rig
from benchmarks.timing import medians_of, percentile, require

TABLES, HANDS_AN_HOUR, FLOOR_PAGES = 500, 150, 20
RATE, ROUNDS = TABLES * HANDS_AN_HOUR / 3600, 5


def service(rig: Rig) -> None:
    books, plain, seconds = rig.installation("service"), rig.database("plain"), rig.scaled(3)
    books.probe("open_floor", tables=1)
    raw.create_tables(plain.url)

    def one_round(turn: int) -> tuple[float, ...]:
        hordak = rig.peer("hordak", url=rig.database(f"hordak_{turn}").url, seconds=seconds)
        own = books.probe("hand_rate", seconds=seconds)
        return own, hordak["transfers"], hordak["bulk"], raw.insert_rate(plain.url, seconds)

    own, transfers, bulk, inserts = medians_of(one_round, ROUNDS)
    work = "A 7-bet hand through the service"
    show(work, f"{own:.0f}/s", f"hordak's transfers {transfers:.0f}/s; {at_least(own / transfers, 2.5)}")
    show(work, f"{own:.0f}/s", f"hordak in bulk {bulk:.0f}/s; {own / bulk:.2f}x")
    show(work, f"{own:.0f}/s", f"raw inserts {inserts:.0f}/s; {own / inserts:.2f}x")
    show("Queries for 1 bet and for 14", " and ".join(str(books.probe("queries_a_hand", bets=n)) for n in (1, 14)))


def http(rig: Rig) -> None:
    books, bare, seconds = rig.installation("http"), rig.database("bare"), rig.scaled(5)
    tokens = books.probe("open_floor", tables=8)["tokens"]
    raw.create_tables(bare.url)
    with bare.web_server("benchmarks.bare_view") as bare_port, books.web_server() as own_port:
        sides = [(port, traffic.dealers_of(tokens)) for port in (bare_port, own_port)]
        floor, own = medians_of(lambda _: [traffic.flat_out(*side, seconds) for side in sides], ROUNDS)
    show("The same over HTTP, 8 tables", f"{own:.0f}/s", f"a bare DRF view {floor:.0f}/s; {at_least(own / floor, 0.5)}")
    books.pitbook("reconcile")
    with books.connect() as database:
        size = database.execute(history.BYTES_A_HAND).fetchone()
    assert size
    show("Stored for a hand sent over HTTP", f"{size[0]:,.0f} bytes")


def _during_the_night(books: Books, floor: dict[str, Any], seconds: float) -> traffic.Waits:
    dealers, cookie = traffic.dealers_of(floor["tokens"]), floor["cookie"]
    with books.serve() as port, books.connect() as database:
        waits = traffic.paced(port, dealers, rate=RATE, seconds=seconds, evenly=False, cookie=cookie, pages=FLOOR_PAGES)
        (done,) = database.execute("SELECT count(*) FROM reports_bookday WHERE done > 0").fetchone() or (0,)
        (left,) = database.execute("SELECT count(*) FROM reports_night WHERE done < 0").fetchone() or (0,)
    require(done and left > 1, f"the nightly job did not run throughout: {done} checks are done and {left} nights left")
    return waits


def load(rig: Rig) -> None:
    books, seconds = history.awaiting_its_nights(rig), rig.scaled(20, least=5)
    floor, hands, pages = books.probe("open_floor", tables=TABLES), [], []
    books.settle()
    # The nightly job would be through the whole history in about a minute, so each round starts it afresh.
    for turn in range(3):
        busy = _during_the_night(rig.database(f"night_{turn}", copy_of=books), floor, seconds)
        hands += busy.hands
        pages += busy.pages
    with books.web_server() as port:
        idle = traffic.paced(port, traffic.dealers_of(floor["tokens"]), rate=RATE, seconds=3 * seconds, evenly=True)
    slow, usual = percentile(hands, 0.99), percentile(idle.hands, 0.99)
    show(
        f"{TABLES} tables, {FLOOR_PAGES} floor pages and the nightly job",
        f"p99 {ms(slow)}, median {ms(percentile(hands, 0.5))}, {len(hands):,} hands, no errors",
        f"idle p99 {ms(usual)}, median {ms(percentile(idle.hands, 0.5))}; {at_most(slow / usual, 4)}",
    )
    show("Meanwhile", f"floor page median {ms(percentile(pages, 0.5))}")
