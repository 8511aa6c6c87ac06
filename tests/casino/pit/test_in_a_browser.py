"""What only a browser shows: layout, accessibility, scripts and print."""

import pytest
from playwright.sync_api import expect

from reports.nightly import jobs
from tables.models import Slip
from tests.casino.pit.scene import CARD, NAME
from tests.casino.pit.test_roles import ALLOWED
from tests.casino.pit.visitor import DESKTOP, TABLET
from tests.support.cast import BANKER_WINS, Game

_ONLY_LEAD_ELSEWHERE = ("home", "sign-out", "first-account")
_INLINE = "[style], style, script:not([src], [type='application/json']), [onerror], [onclick]"
_UNFOLD = "document.querySelectorAll('main details').forEach((details) => (details.open = true))"
_SPILLING = """[...document.querySelectorAll('.seat, .glance, .panel, .tiles > div')]
    .filter((box) => box.scrollHeight > box.clientHeight + 1 || box.scrollWidth > box.clientWidth + 1)
    .map((box) => `spills out of ${box.className}: ${box.innerText.slice(0, 40)}`)"""


def flaws_at_both_sizes(visitor):
    page, found = visitor.page, []
    for size, scheme in ((TABLET, "dark"), (DESKTOP, "light")):
        page.set_viewport_size(size)
        page.emulate_media(color_scheme=scheme)
        found += [f"{page.url} at {size['width']}: {flaw}" for flaw in visitor.flaws() + page.evaluate(_SPILLING)]
    return found


def test_the_widest_hand_fits_a_table_page_on_a_tablet_on_its_side(visit, scene):
    scene.game.deal(("10s 10h 10d", "10c 10s 10h"), (1, "banker", "100"))
    boss = visit(scene.boss, size={"width": 1180, "height": 820})
    boss.page.goto(scene.addresses()["table"])
    assert boss.page.evaluate(_SPILLING) == []


def test_every_page_is_sound_at_tablet_and_desktop_size(visit, scene, live_server):
    visitors = {role: visit(scene.staff.get(role)) for role in ("stranger", "pit_boss", "cage", "auditor")}
    flaws, fetched = [], set()
    for visitor in visitors.values():
        visitor.page.on("request", lambda request: fetched.add(request.url))
    addresses = scene.addresses()
    for name, url in addresses.items():
        if name not in _ONLY_LEAD_ELSEWHERE:
            visitor = visitors[ALLOWED[name][0]]
            assert visitor.page.goto(url).status == 200, name
            assert visitor.page.locator(_INLINE).count() == 0, name
            visitor.page.evaluate(_UNFOLD)
            flaws += flaws_at_both_sizes(visitor)

    boss = visitors["pit_boss"]
    boss.page.goto(addresses["correct-hand"])
    for typed, shown in (({"Player's cards": "K 9 Z"}, "Nothing was done"), ({"Player's cards": "K 9"}, "will do")):
        boss.fill(typed | {"Reason": "Mis-keyed"})
        boss.press("Continue")
        boss.sees(shown)
        flaws += flaws_at_both_sizes(boss)
    for url in (
        f"/hands/{scene.wrong}",
        "/reports?by=patron",
        f"{addresses['night']}?period=month_to_date&by=dealer",
        "/admin/",
        "/admin/core/house/1/change/",
        "/admin/staff/user/",
        "/admin/staff/user/add/",
    ):
        boss.page.goto(url)
        flaws += flaws_at_both_sizes(boss)

    assert flaws == []
    assert [url for url in fetched if not url.startswith(live_server.url)] == []


def test_a_report_in_billions_does_not_push_the_page_sideways(visit, clock, report_folder, boss):
    game = Game("BAC-1", boss, boss, max_bet="9000000000").start({"1000000": 9000})
    game.sit(1, "P1001", buy_in="1000000000")
    game.deal(BANKER_WINS, (1, "banker", "1000000000"))
    clock("15 06:30")
    jobs.run_due_work()
    visitor = visit(boss)
    for url in ("/floor", "/reports/nightly", "/reports/nightly/2026-03-14", "/reports?first=2026-03-14&by=day"):
        visitor.page.goto(url)
        visitor.sees(",000,000.00")
        assert visitor.overflow() == [], url


@pytest.mark.parametrize(
    ("role", "sections", "start", "closed"),
    [
        ("pit_boss", "Floor Rate Cage Hands Patrons Reports Ledger", "Floor", "/admin/"),
        ("auditor", "Floor Cage Hands Patrons Reports Ledger", "Reports", "/floor/tables/BAC-1/fill"),
        ("cage", "Cage Patrons", "Cage", "/floor/tables/BAC-1"),
        ("dealer", "Deal", "Deal", "/reports"),
    ],
)
def test_each_role_meets_its_limits(visit, game, boss, dealer, cage, auditor, role, sections, start, closed):
    visitor = visit({"pit_boss": boss, "dealer": dealer, "cage": cage, "auditor": auditor}[role])
    navigation = visitor.page.get_by_role("navigation", name="Sections")
    expect(navigation.get_by_role("link")).to_have_text(sections.split())
    expect(navigation.locator("[aria-current]")).to_have_text(start)
    if "Floor" in sections:
        visitor.page.goto("/floor/tables/BAC-1")
        expect(visitor.page.get_by_role("navigation", name="Pit actions")).to_have_count(int(role == "pit_boss"))

    assert visitor.page.goto(closed).status == 403
    visitor.sees("This page is for")
    assert visitor.flaws() == []
    visitor.page.locator(".menu summary").click()
    visitor.press("Sign out")
    visitor.sees("Sign in")
    visitor.errors[:] = [error for error in visitor.errors if "403" not in error]


def test_a_table_refreshes_itself_and_says_when_it_cannot(visit, scene):
    boss = visit(scene.boss)
    boss.page.clock.install()
    boss.page.goto(scene.addresses()["table"])
    stale = boss.page.get_by_text("The connection is down")

    boss.page.context.set_offline(True)
    boss.page.clock.fast_forward(4000)
    expect(stale).to_be_visible()
    scene.game.deal(BANKER_WINS, (1, "banker", "100"))
    boss.page.context.set_offline(False)
    boss.page.clock.fast_forward(4000)
    boss.sees("Shoe 2, hand 4")
    expect(stale).to_be_hidden()
    boss.errors[:] = [error for error in boss.errors if "DISCONNECTED" not in error and "htmx:" not in error]


def test_patrons_are_found_while_typing_and_their_names_stay_text(visit, scene):
    cage = visit(scene.cage)
    cage.press("Patrons")
    cage.page.get_by_label("Name or card number").press_sequentially("龍寶")
    expect(cage.page.locator("#found tbody tr")).to_have_count(1)
    cage.press(f"{CARD}, SECOND")
    expect(cage.page.get_by_role("heading", level=1)).to_have_text(f"{NAME} {CARD}")


def test_a_fill_is_added_up_sent_once_and_printed_on_one_sheet(visit, boss, game):
    visitor = visit(boss)
    page = visitor.page
    page.goto("/floor/tables/BAC-1/fill")
    visitor.fill({"100 chips": "1,200", "0.25 chips": "3"})
    expect(page.locator("output")).to_have_text("120,000.75")
    visitor.press("Continue")
    visitor.sees("What this will do")
    page.get_by_role("button", name="Confirm").evaluate("(button) => { button.click(); button.click(); }")
    visitor.sees("Done.")

    page.goto(f"/cage/slips/{Slip.objects.get().pk}")
    page.emulate_media(media="print")
    visitor.sees("120,000.75")
    expect(page.get_by_role("button").or_(page.get_by_role("navigation"))).to_have_count(0)
    assert b"/Count 1\n" in page.pdf()
