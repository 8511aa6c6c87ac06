"""Every page at 390 px, and what the cage does in a browser."""

from playwright.sync_api import expect

from tests.casino.pit.scene import CARD
from tests.casino.pit.test_roles import ALLOWED
from tests.casino.pit.visitor import PHONE

_ONLY_LEAD_ELSEWHERE = ("home", "sign-out", "first-account")
# Only a table that is made to scroll, in `.wide`, may reach beyond its box.
_CUT_OR_RUN_TOGETHER = """() => {
  document.querySelectorAll("main details").forEach((details) => (details.open = true));
  const all = (selector) => [...document.querySelectorAll(selector)].filter((each) => each.checkVisibility());
  const named = (flaw) => (element) => `${flaw}: ${element.innerText.slice(0, 40) || element.name}`;
  const spills = (box) => box.scrollWidth > box.clientWidth + 1;
  const pen = document.createElement("canvas").getContext("2d");
  const cutsItsChoice = (select) => {
    pen.font = getComputedStyle(select).font;
    const hasOwnLine = select.offsetWidth > innerWidth * 0.75;
    return !hasOwnLine && pen.measureText(select.selectedOptions[0]?.text ?? "").width > select.clientWidth - 36;
  };
  const touchesWordBefore = (small) => {
    const before = document.createRange();
    before.setStart(small.parentNode, 0);
    before.setEndBefore(small);
    const [last, own] = [[...before.getClientRects()].findLast((box) => box.width), small.getClientRects()[0]];
    const spaced = getComputedStyle(small).display === "inline" && /\\s$/.test(before.toString());
    return last && own && !spaced && own.top < last.bottom - 4 && Math.abs(own.left - last.right) < 2;
  };
  return [
    ...all(".panel:not(.wide), .seat, .glance, .tiles > div, .button, .attention").filter(spills).map(named("spills")),
    ...all("main select").filter(cutsItsChoice).map((select) => `cut: ${select.name}`),
    ...all("td small").filter(touchesWordBefore).map(named("run together")),
  ];
}"""


def test_nothing_is_cut_or_run_together_on_a_phone(visit, scene):
    roles = ("stranger", "pit_boss", "cage", "auditor")
    visitors, flaws = {role: visit(scene.staff.get(role), size=PHONE) for role in roles}, []
    addresses = scene.addresses()
    pages = [(ALLOWED[name][0], url) for name, url in addresses.items() if name not in _ONLY_LEAD_ELSEWHERE]
    pages += [("cage", addresses[name]) for name in ("cage", "markers", "repay-marker")]
    pages += [("pit_boss", f"{addresses['debts']}?running=on")]
    for role, url in pages:
        page = visitors[role].page
        page.goto(url)
        flaws += [f"{url}: {flaw}" for flaw in page.evaluate(_CUT_OR_RUN_TOGETHER) + visitors[role].overflow()]
    assert flaws == []


def test_back_after_a_patron_search_shows_what_it_found(visit, scene):
    cage = visit(scene.cage)
    cage.press("Patrons")
    search, found = cage.page.get_by_label("Name or card number"), cage.page.locator("#found tbody tr")
    search.press_sequentially("龍寶")
    expect(found).to_have_count(1)
    cage.press(f"{CARD}, SECOND")
    cage.sees("Credit left")
    cage.page.go_back()
    expect(search).to_have_value("龍寶")
    expect(found).to_have_count(1)


def test_the_cage_takes_a_payment_and_prints_its_receipt_on_one_sheet(visit, scene):
    cage = visit(scene.cage, size=PHONE)
    cage.press("Markers")
    cage.press("Settle")
    cage.fill({"Amount": "150"})
    cage.page.get_by_label("Cheque").check()
    cage.confirms("150.00 is paid by cheque at the cage: 150.00 to marker 1.")
    cage.page.emulate_media(media="print")
    expect(cage.page.locator(".paper .facts").last).to_contain_text("250.00")
    expect(cage.page.get_by_role("button").or_(cage.page.get_by_role("navigation"))).to_have_count(0)
    assert b"/Count 1\n" in cage.page.pdf()
