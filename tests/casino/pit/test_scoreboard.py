"""The public display, and its scorecard."""

from io import BytesIO

import pytest
from playwright.sync_api import expect
from pypdf import PdfReader

from casino.pit.views.scoreboard import display_key
from tables import baccarat
from tables.models import Table
from tests.casino.pit.console import Console
from tests.support.cast import BANKER_WINS, PLAYER_WINS

BANKER_PAIR_WINS, PLAYER_PAIR_TIES = ("K 6", "4 4"), ("3 3", "Q 6")


@pytest.fixture
def address(game):
    return f"/scoreboard/{display_key(Table.objects.get())}"


def watch(visitor, address):
    visitor.page.clock.install()
    visitor.page.goto(address)
    return visitor.page


def test_a_selected_word_does_not_stop_the_scoreboard(visit, game, address):
    viewer = visit()
    watch(viewer, address).get_by_text("Big road").dblclick()
    assert viewer.page.evaluate("getSelection().toString()")
    game.deal(BANKER_WINS)
    viewer.page.clock.fast_forward(2000)
    viewer.sees("Banker wins 9 to 6")


def test_a_page_that_waits_for_a_selection_says_so(visit, game, boss):
    pit = visit(boss)
    page = watch(pit, "/floor/tables/BAC-1")
    page.locator("#live h2").first.select_text()
    game.deal(BANKER_WINS)
    page.clock.fast_forward(8000)
    expect(page.get_by_text("This page is not updated")).to_be_visible()

    page.evaluate("getSelection().removeAllRanges()")
    page.clock.fast_forward(4000)
    pit.sees("Shoe 1, hand 1")
    expect(page.get_by_text("This page is not updated")).to_be_hidden()


@pytest.mark.parametrize(
    "failure",
    [
        pytest.param(lambda route, _: route.abort(), id="lost server"),
        pytest.param(lambda route, held: held.append(route), id="hanging request"),
        pytest.param(lambda route, _: route.fulfill(status=502, body="Bad gateway"), id="proxy's error"),
        pytest.param(lambda route, _: route.fulfill(body="<p>Join the Wi-Fi</p>"), id="portal's page"),
    ],
)
def test_the_scoreboard_says_when_it_is_out_of_date_and_catches_up(visit, game, address, failure):
    viewer, failing, held = visit(), True, []
    page = watch(viewer, address)
    page.route("**/scoreboard/*", lambda route: failure(route, held) if failing else route.continue_())
    page.clock.fast_forward(2000)
    expect(page.get_by_text("The connection is down")).to_be_visible()

    game.deal(BANKER_WINS)
    failing = False
    for route in held:
        route.abort()
    page.clock.fast_forward(2000)
    viewer.sees("Banker wins 9 to 6")
    expect(page.get_by_text("The connection is down")).to_be_hidden()
    viewer.errors[:] = [error for error in viewer.errors if not any(word in error for word in ("htmx:", "502", "ERR_"))]


def test_the_scoreboard_and_the_console_number_hands_alike_after_a_void(visit, game, boss, dealer, address):
    hands = [game.deal(BANKER_WINS)["id"] for _ in range(3)]
    boss.post(f"/hands/{hands[1]}/void", reason="Keyed twice", chips="record_wrong")
    console, viewer = Console(visit(dealer)).open(), visit()
    viewer.page.goto(address)
    expect(console.root).to_contain_text("Shoe 1, hand 4")
    viewer.sees("Shoe 1, hand 3 · Hand 4 is next")


def test_a_hand_that_waits_for_the_pit_boss_is_on_the_scoreboard(client, game, boss, address):
    def hold(key, number, cards, cause="kept"):
        request = {"shoe": 1, "number": number, "player_cards": cards[0], "banker_cards": cards[1], "bets": []}
        return game.do("held-entries", key=key, route="hands", request=request, cause=cause, detail="Limit")["id"]

    def shown():
        board = client.get(address).context
        return "".join(cell.kind[0] for cell in board["roads"]["bead_plate"].cells), board["next_number"]

    game.deal(PLAYER_WINS)
    second = hold("a", 2, BANKER_WINS)
    game.deal(PLAYER_WINS, number=3)
    fourth = hold("b", 4, BANKER_WINS)
    hold("c", 5, PLAYER_WINS, cause="discarded")
    assert shown() == ("pbpb", 5)
    assert client.get(address).context["tally"] == {"banker": 2, "player": 2, "tie": 0}

    boss.post(f"/held-entries/{second}/book", reason="Agreed")
    boss.post(f"/held-entries/{fourth}/dismiss", reason="Never dealt")
    assert shown() == ("pbp", 4)


def test_the_roads_fill_a_small_display_and_show_their_newest_marks(visit, game, address):
    for number in range(26):
        low, natural = f"{'TJQK'[number % 4]} {'2345'[number % 4]}", ("K 8", "Q 9", "A 7")[number % 3]
        game.deal((low, natural) if number % 2 else (natural, low))
    page = watch(visit(size={"width": 1024, "height": 768}), address)

    assert page.locator(".road.big svg").bounding_box()["height"] >= 6 * 25
    for road in page.locator(".road").all():
        expect(road.locator("g").last).to_be_in_viewport(ratio=1)


def test_pairs_are_marked_on_the_bead_plate_and_the_big_road(visit, game, address):
    for cards in (PLAYER_WINS, BANKER_PAIR_WINS, PLAYER_PAIR_TIES):
        game.deal(cards)
    page = watch(visit(), address)
    marks = "(cells) => cells.map((cell) => [...cell.querySelectorAll('.pair')].map((dot) => dot.classList[1]).join())"
    assert page.locator(".road.beads g").evaluate_all(marks) == ["", "banker", "player"]
    assert page.locator(".road.big g").evaluate_all(marks) == ["", "banker,player"]


def test_the_scorecard_prints_every_mark_of_a_long_shoe(visit, game, address):
    winners = []
    # Mostly turn about, which draws the longest roads. A natural of 8 or 9 ends each hand at four cards.
    for number in range(78):
        winners.append("banker" if (number + number // 7) % 2 else "player")
        natural = ["A 7", "2 6", "3 5", "4 4", "K 8", "Q 9", "9 9", "A 8"][number % 8]
        low = f"{'TJQK'[number % 4]} {'TJ23567'[number % 7]}"
        game.deal((low, natural) if winners[-1] == "banker" else (natural, low))
    page = watch(visit(color_scheme="dark"), f"{address}/card")
    page.emulate_media(media="print")

    roads = baccarat.roads_of(winners)
    assert roads.big_road[-1].column > 60
    in_sight = """(road) => {
        const frame = road.getBoundingClientRect(), boxes = [...road.querySelectorAll("g")].map((cell) => cell.getBoundingClientRect());
        const inside = boxes.filter((box) => box.width > 7 && box.left >= frame.left && box.right <= frame.right && box.bottom <= frame.bottom);
        return new Set(inside.map((box) => `${box.x} ${box.y}`)).size;
    }"""  # noqa: E501
    for kind, cells in zip(("beads", "big", "eye", "small", "cockroach"), roads, strict=True):
        assert page.locator(f".road.{kind} svg").evaluate(in_sight) == len(cells), kind
    expect(page.locator("body")).to_have_css("color", "rgb(23, 32, 29)")
    sheet = PdfReader(BytesIO(page.pdf())).pages[0]
    assert "Cockroach pig" in sheet.extract_text()


def test_the_api_gives_the_pairs_of_the_roads(game, boss):
    for cards in (PLAYER_WINS, BANKER_PAIR_WINS):
        game.deal(cards)
    assert boss.get("/tables/BAC-1/shoe/roads")["pairs"] == {
        "bead_plate": [{"column": 0, "row": 1, "side": "banker"}],
        "big_road": [{"column": 1, "row": 0, "side": "banker"}],
    }
