"""An amount has one reading or is refused, and it is the same on the pages and at the console."""

import pytest
from django.forms import ValidationError

from casino.pit.forms.fields import MoneyField
from tables.models import TrayCount
from tests.casino.pit.console import Console
from tests.casino.pit.reader import Reader
from tests.casino.simulation.test_simulator import reseed_the_house
from tests.support.cast import Game, run

REFUSED = None
NEVER = ["-5", "(5)", "1e3", "10²", "٥", "1_000", "0x10", ".", ",", "$", "1,2,3", "1,25,0", "1,250 000", "9" * 14 + "0"]
# What is typed, and what it means in minor units.
CASES = {
    "USD": {
        **dict.fromkeys(["1250", "1,250", "$1,250.00", "1.250,00", " 1 250 ", "1'250.0", "usd 1250"], 1250_00),
        **dict.fromkeys(["１２５０", "1\N{NARROW NO-BREAK SPACE}250,0", "1250.", "1250 US$", "01250"], 1250_00),
        "500,000": 500_000_00,
        "1.250.000": 1_250_000_00,
        "1,25,000": 125_000_00,
        "12,5": 12_50,
        ".5": 50,
        "0": 0,
        **dict.fromkeys(["500.000", "$500.000", "1.000", "0.005", "0,500", "1234,567", "€500", "HK$5"], REFUSED),
    },
    "JPY": {"10,500": 10_500, "¥500": 500, "500円": 500, "500.000": 500_000, "10.5": REFUSED, "10,5": REFUSED},
    "KWD": {"1.250": 1_250, "1,250.000": 1_250_000, "1250": 1_250_000, "1,25": 1_250, "1,250": REFUSED},
}


def cases(code):
    return CASES[code] | dict.fromkeys(NEVER, REFUSED)


def on_a_page(typed):
    try:
        return MoneyField(allow_zero=True).clean(typed)
    except ValidationError:
        return REFUSED


@pytest.mark.parametrize("code", CASES)
def test_the_pages_and_the_console_read_amounts_alike(visit, boss, dealer, settings, code):
    reseed_the_house(settings, PITBOOK_CURRENCY=code)
    assert {typed: on_a_page(typed) for typed in cases(code)} == cases(code)

    Game("BAC-1", boss, dealer).start({"100": 200})
    at_the_console = (
        Console(visit(dealer))
        .open()
        .page.evaluate(
            """async (cases) => {
            const { parseTyped } = await import("/static/pit/console/money.js");
            const { Mistake } = await import("/static/pit/console/words.js");
            const read = (typed) => {
                try { return parseTyped(typed); } catch (error) { return error instanceof Mistake ? null : `${error}`; }
            };
            return Object.fromEntries(cases.map((typed) => [typed, read(typed)]));
        }""",
            list(cases(code)),
        )
    )
    assert at_the_console == cases(code)


@pytest.mark.parametrize(
    ("typed", "cause"),
    [("500.000", "could be 500 or 500000"), ("0.005", "finer than USD"), ("-5", "negative"), ("€5", "kept in USD")],
)
def test_a_refused_amount_names_the_cause(db, typed, cause):
    with pytest.raises(ValidationError, match=cause):
        MoneyField().clean(typed)


@pytest.mark.parametrize("typed", ["1.000", "1.0", "1,5", "1_000", "1e3", "-1", "10²"])
def test_a_count_of_chips_is_a_whole_number(boss, game, typed):
    pit = Reader(boss)
    page = pit.send(pit.open("/floor/tables/BAC-1/fill"), chips_500=typed)
    assert (page.promised, page.alerts[-1][:20]) == (None, "Enter a whole number")


def test_a_tray_of_hong_kong_chips_is_counted_on_the_form(db, settings, request):
    reseed_the_house(settings, PITBOOK_CURRENCY="HKD")
    boss = request.getfixturevalue("boss")
    Game("BAC-1", boss, boss)
    Reader(boss).do("/floor/tables/BAC-1/open", chips_1000000="20", chips_5000="100", chips_1000="1,000")
    assert TrayCount.objects.get().chips == [[10_000_00, 20], [50_00, 100], [10_00, 1000]]


def test_chip_forms_and_the_console_offer_the_casinos_chips_and_those_in_the_tray(boss, game):
    pit = Reader(boss)
    opened_earlier = pit.open("/floor/tables/BAC-1/fill")
    assert "Chips                 2000 20 2.50" in run("house", "--chips", "20, 2000 2.5")

    for action in ("count", "fill", "credit"):
        offered = [name for name in pit.open(f"/floor/tables/BAC-1/{action}").values if name.startswith("chips_")]
        assert offered == [f"chips_{value}" for value in (2000_00, 100_00, 25_00, 20_00, 2_50, 25)]
    assert pit.client.get("/deal/BAC-1?format=json").json()["chips"] == [2_50, 5_00, 20_00, 25_00, 100_00, 2000_00]
    assert "2,100.00: 4\N{NO-BREAK SPACE}×" in pit.send(opened_earlier, chips_50000="4", chips_10000="1").html
