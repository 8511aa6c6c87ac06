"""Eight tables, five of which key no bets, and 2,000.00 taken from one of their boxes."""

import re

import pytest

from tests.support.cast import PLAYER_WINS, Game, RatedTable, Staff, findings, journal

# The cash that each table with no keyed bets really took, and what it really won.
UNKEYED = {
    "BAC-4": (9000, 3150),
    "BAC-5": (6000, -12100),
    "BAC-6": (4000, 1000),
    "BAC-7": (500, -300),
    "BAC-8": (7000, 500),
}


@pytest.mark.slow
@pytest.mark.parametrize("buy_ins_recorded", [True, False])
@pytest.mark.parametrize("set_up_as", ["rated", "keyed"])
def test_only_the_cash_that_was_recorded_and_taken_is_missing(clock, boss, cage, night, set_up_as, buy_ins_recorded):
    for code in ("BAC-1", "BAC-2", "BAC-3"):
        game = Game(code, boss, Staff(f"dealer of {code}", "dealer")).start()
        game.sit(1, buy_in="1000")
        game.deal(PLAYER_WINS, (1, "banker", "400"))
        game.close()
        cage.post(f"{game.path}/drop", counted="1000")
    for code, (cash, won) in UNKEYED.items():
        dealer = Staff(f"dealer of {code}", "dealer")
        if set_up_as == "rated":
            table = RatedTable(code, boss, dealer, cage)
            if buy_ins_recorded:
                table.do("buy-ins", amount=str(cash))
        else:
            table = Game(code, boss, dealer).start({"100": 300})
            table.sit(1, **{"buy_in": str(cash)} if buy_ins_recorded else {})
        table.close(str(30000 - cash + won))
        cage.post(f"{table.path}/drop", counted=str(cash - 2000 * (code == "BAC-4")))

    report = night()

    missing = "-2000.00" if buy_ins_recorded else None
    assert [row["over_short"] for row in report["rows"]] == [*["0.00"] * 3, missing, *[None] * 4]
    assert (report["totals"]["counted_win"], report["totals"]["over_short"]) == ("-8550.00", missing or "0.00")
    assert report["rows"][4]["actual_win"] == "-12100.00"
    said = " ".join(report["summary"])
    assert re.findall(r"([\d,.]+) (?:short|over)", said) == ["2,000.00"] * buy_ins_recorded
    assert re.findall(r"[^.]*were right", said) == [" Where bets were keyed, trays and boxes were right"]
    assert "eakage at rated tables is not known" in said
    assert ("5 boxes with no keyed bet to answer for" in said) == (set_up_as == "keyed")
    posted = journal("2026-03-14")
    assert (posted.get("over_short"), posted["game_win"]) == (
        ("2000.00", "6550.00") if buy_ins_recorded else (None, "8550.00")
    )
    for found in (report["findings"], findings()):
        assert {each["level"] for each in found} == {"warning"}
        short = [(each["table"], each["message"]) for each in found if "short" in each["message"]]
        assert [(table, "2,000.00 short" in words) for table, words in short] == [("BAC-4", True)] * buy_ins_recorded
