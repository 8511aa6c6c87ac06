"""Staff at their own browsers, with no other way in."""

import re

from playwright.sync_api import expect

from reports.nightly import jobs
from tables.models import Hand
from tests.casino.pit.console import Console
from tests.casino.pit.visitor import DESKTOP, PASSWORD
from tests.support.cast import BANKER_WINS, PLAYER_WINS, findings


def add_table(boss):
    boss.fill({"Code": "BAC-1", "Minimum bet": "10", "Maximum bet": "$2,000"})
    boss.press("Save")
    boss.sees("BAC-1 is ready to be opened.")


def tile(visitor, title):
    return visitor.page.locator(".tiles > div").filter(has=visitor.page.get_by_text(title, exact=True)).locator("dd")


def test_a_whole_shift(clock, report_folder, visit, boss, dealer, cage, auditor):
    pit, teller, console = visit(boss), visit(cage, size=DESKTOP), Console(visit(dealer))

    pit.press("Add a table")
    add_table(pit)
    pit.press("Open")
    pit.fill({"100 chips": "100", "25 chips": "200", "5 chips": "200"})
    pit.confirms("The tray holds 16,000.00, from the cage.")

    console.open().start_shoe()
    console.sit(1, "P1001", buy_in="2,000")
    console.sit(2)
    console.buy_in(2, "500")
    console.deal(BANKER_WINS, (1, "banker", "400"), (2, "player", "100"))
    # Banker won this one too, and was paid, but the dealer keys the two sides the wrong way round.
    console.deal(BANKER_WINS[::-1], (1, "banker", "200"), (2, "player", "50"))

    pit.sees("Shoe 1, hand 2")
    pit.press("Correct")
    pit.fill({"Player's cards": "K 6", "Banker's cards": "4 5", "Reason": "Sides keyed the wrong way round"})
    pit.page.get_by_label("only the record was wrong").check()
    pit.confirms("Hand 2 now reads: Banker wins 9 to 6.")
    expect(tile(pit, "Commission owed")).to_have_text("30.00")

    pit.press("Fill")
    pit.fill({"100 chips": "50"})
    pit.confirms("The cage is asked for 5,000.00")
    teller.press("Issue")
    teller.confirms("Fill 1 is issued")
    pit.press("Approve")
    pit.confirms("Fill 1 puts 5,000.00 into the tray")
    expect(tile(pit, "Tray")).to_have_text("18,050.00")

    console.open().leave(1, paid="10")
    pit.sees("1 IOU was left unpaid: 20.00.")
    console.deal(BANKER_WINS, (2, "banker", "100"))
    console.end_shoe()
    console.leave(2)

    pit.press("Close")
    pit.fill({"100 chips": "170", "25 chips": "30", "5 chips": "43"})
    pit.confirms("The tray holds 17,965.00, as the books say.")
    teller.press("Cage")
    teller.press("Count")
    teller.fill({"Cash in the box": "2,495"})
    teller.confirms("counted at 2,495.00")

    office = visit(auditor, size=DESKTOP)
    office.press("Hold")
    # 17,965 + 2,495 - 16,000 - 5,000. It is the actual win, less 20 unpaid and 5 missing from the box.
    for title, figure in {"Handle": "850.00", "Actual win": "−515.00", "Counted win": "−540.00"}.items():
        expect(tile(office, title)).to_have_text(re.compile(f"^{re.escape(figure)}"))
    for link in ("BAC-1", "Shoe 1"):
        office.press(link)
    office.page.locator("tbody a").last.click()
    office.press(f"Entry {Hand.objects.latest('pk').pk}")
    office.sees("Commission income, BAC-1")
    assert findings(level="fault") == []

    clock("15 06:30")
    jobs.run_due_work()
    office.sign_in("auditor")  # Last night's sign-in has lapsed.
    office.press("2026-03-14")
    expect(tile(office, "Counted win")).to_have_text(re.compile(r"^−540\.00"))
    with office.page.expect_download() as saved:
        office.press("PDF")
    assert saved.value.path().read_bytes().startswith(b"%PDF")
    office.page.get_by_role("link", name="Explain or clear").click()
    office.press("Tick every finding")
    office.page.get_by_label("Explained").check()
    office.fill({"Note": "Checked against the paper slips"})
    office.press("Save")
    office.sees("Nothing is left to review.")
    office.press("Sign the day off")
    office.confirms("2026-03-14 is signed off.")
    office.sees("Signed off by auditor")


def test_the_first_run_leads_from_the_first_account_to_a_dealt_hand(visit):
    owner = visit()
    owner.page.goto("/")
    owner.press("Create the first account")
    owner.fill({"Your name": "first", "Password": PASSWORD, "Password again": PASSWORD})
    owner.page.get_by_label("Time zone").select_option("Asia/Macau")
    assert owner.flaws() == []
    owner.press("Start")
    owner.press("Start on an empty floor")
    owner.sees("Three steps to the first hand")
    assert owner.flaws() == []

    owner.press("Add the first table")
    add_table(owner)
    owner.press("Open")
    owner.fill({"100 chips": "100"})
    owner.confirms("BAC-1 opens.")
    owner.press("Dealer console")
    expect(owner.page).to_have_url("/deal/BAC-1")
    console = Console(owner).open()
    console.start_shoe()
    console.sit(1, buy_in="500")
    console.deal(PLAYER_WINS, (1, "player", "50"))

    owner.page.goto("/")
    expect(tile(owner, "Win today")).to_have_text("−50.00")
    expect(owner.page.get_by_text("Three steps")).to_have_count(0)
