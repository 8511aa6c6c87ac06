"""Entering hands: through the service, over HTTP, and on a full floor."""

from benchmarks import history, raw, traffic
from benchmarks.results import at_least, at_most, ms, show
from benchmarks.rig import Rig
from benchmarks.timing import medians_of, percentile, require

TABLES, HANDS_AN_HOUR, FLOOR_PAGES = 500, 150, 20
ROUNDS = 5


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


def load(rig: Rig) -> None:
    books, seconds = history.awaiting_its_nights(rig), rig.scaled(60, least=10)
    floor = books.probe("open_floor", tables=TABLES)
    dealers, rate = traffic.dealers_of(floor["tokens"]), TABLES * HANDS_AN_HOUR / 3600
    books.settle()
    with books.web_server() as port:
        idle = traffic.paced(port, dealers, rate=rate, seconds=seconds / 2, evenly=True).hands
    with books.serve() as port, books.connect() as database:
        busy = traffic.paced(
            port, dealers, rate=rate, seconds=seconds, evenly=False, cookie=floor["cookie"], pages=FLOOR_PAGES
        )
        checks = "SELECT count(*) FILTER (WHERE done > 0), count(*) FROM reports_bookday WHERE day < current_date - 1"
        done, due = database.execute(checks).fetchone() or (0, 0)
        (nights,) = database.execute("SELECT count(*) FROM reports_night WHERE done < 0").fetchone() or (0,)
    require(done and nights > 1, "the nightly job did not run throughout")
    slow, usual = percentile(busy.hands, 0.99), percentile(idle, 0.99)
    show(
        f"{TABLES} tables, {FLOOR_PAGES} floor pages and the nightly job",
        f"p99 {ms(slow)}, median {ms(percentile(busy.hands, 0.5))}, {len(busy.hands):,} hands, no errors",
        f"idle p99 {ms(usual)}, median {ms(percentile(idle, 0.5))}; {at_most(slow / usual, 4)}",
    )
    show("Meanwhile", f"floor page median {ms(percentile(busy.pages, 0.5))}; {done} of {due} nightly checks done")
