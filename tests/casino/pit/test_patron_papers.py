"""A patron asks at the pit for a statement."""

import json

from playwright.sync_api import expect

from tests.casino.pit.visitor import PHONE
from tests.support.mixed_floor import play_a_mixed_evening


def test_a_pit_boss_finds_a_patron_and_prints_their_statement(visit, clock, boss, dealer, cage):
    floor = play_a_mixed_evening(clock, boss, dealer, cage)
    boss.post(f"{floor.keyed.path}/open", chips={"100": 269, "1": 95})
    floor.keyed.do("shoe/start")
    floor.keyed.sit(1, "MEI-1")
    floor.keyed.deal(("K 6", "4 5"), (1, "banker", "200"))
    pit = visit(boss)
    pit.page.goto("/patrons?q=mei+chan")
    pit.press("MEI-1")

    pit.press("Win and loss statement")
    pit.fill({"From gaming day": "2026-03-01", "To": "2026-03-14"})
    pit.press("Show")

    pit.sees("Bets were recorded on 1 hand, for a win of 190.00 after 10.00 of commission. This is exact.")
    pit.sees("1 rated visit came to a loss of 3,000.00. This is an estimate")
    expect(pit.page.locator(".tiles dd").first).to_have_text("est. -2,810.00")
    assert pit.flaws() == []
    with pit.page.expect_download() as download:
        pit.press("JSON")
    assert json.loads(download.value.path().read_text())["win_loss"] == "-2810.00"
    pit.page.set_viewport_size(PHONE)
    assert pit.overflow() == []
    pit.page.emulate_media(media="print")
    expect(pit.page.get_by_role("heading")).to_have_text(["Win and loss statement"])
    pit.sees("2026-03-01 to 2026-03-14, in USD")
