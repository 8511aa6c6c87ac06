"""Seeded runs of keys, taps, outages, lost answers, reloads and takeovers, after which the books equal a model's.

The screen is compared with the model after every step. `CONSOLE_SEEDS=3-12` runs those seeds, and `CONSOLE_STEPS=200`
makes each longer. `-s` prints how often each thing happened.
"""

import os
import re
from collections import Counter
from contextlib import suppress
from random import Random

import pytest
from django.db.models import Sum
from django.utils import timezone
from playwright.sync_api import Error, expect

from ledger.models import Entry, original_id
from tables.models import BuyIn, CommissionPayment, Discard, Hand, HeldEntry
from tests.casino.pit.console import Console
from tests.casino.pit.visitor import DESKTOP
from tests.model import rules
from tests.model.driver import cents, money
from tests.model.felt import RULES, SEATS, Felt, Patron
from tests.support.cast import Game, Staff, as_chips, findings

FIRST, _, LAST = os.environ.get("CONSOLE_SEEDS", "2-3").partition("-")
STEPS = int(os.environ.get("CONSOLE_STEPS", "60"))
TRAY = 900_000_00
WAGER_KEYS = {"banker": "b", "player": "p", "tie": "e"}

SCREEN = """() => [
    document.getElementById("shoe").textContent,
    ...[...document.querySelectorAll(".place:not(.empty)")].map((tile) => {
        const [who, money] = [...tile.querySelectorAll(".line")].map((line) => line.textContent.trim());
        return `${who} ${money}${tile.querySelector(".holder") ? " Shoe" : ""}`;
    }),
].join("; ")"""
FINISH_A_ROUND = """async () => (await import("/static/pit/console/sync.js")).sync()"""
CLOCK_PASSES = """async (moment) => {
    const { now } = await import("/static/pit/console/session.js");
    while (Date.parse(now()) <= Date.parse(moment)) await new Promise((resolve) => setTimeout(resolve, 20));
}"""


class Tablet(Console):
    """`network` is "up", "down", or "deaf" when requests to the API arrive and their answers do not."""

    def __init__(self, visit, staff):
        self.visitor, self.network = visit(staff, size=DESKTOP, service_workers="block"), "up"
        super().__init__(self.visitor)
        self.page.on("dialog", lambda leaving: leaving.accept())
        self.page.route(re.compile(r"/api/|format=json"), self._carry)

    def _carry(self, route):
        # A reload may have given the request up.
        with suppress(Error):
            if self.network == "deaf" and route.request.method == "POST":
                route.fetch()
            elif self.network != "down":
                return route.continue_()
            route.abort()
        return None

    def set_network(self, network):
        self.network = network
        self.sync()
        if network == "down":
            expect(self.link).to_contain_text("Offline")
        elif network == "up":
            expect(self.link).to_have_text(re.compile(r"^(All sent|\d+ held)$"))

    def catch_up(self):
        """Its clock lags by the time that an answer takes, and people are slower than that."""
        self.page.evaluate(CLOCK_PASSES, timezone.now().isoformat())

    def type(self, keys):
        self.page.keyboard.type(keys)


class Shift:
    def __init__(self, seed, visit, game):
        self.rng, self.game, self.felt, self.seen = Random(seed), game, Felt(TRAY), Counter()
        self.tablet, self.spare = Tablet(visit, game.dealer).open(), Tablet(visit, Staff("relief", "dealer"))
        self.last_bets, self.log = [], []
        self.warnings = {"count_unsigned", "count_missing", "commission_unpaid"}
        # Those whose seat, and whether the shoe, may have changed since the server last heard everything.
        self.unsettled, self.shoe_unsettled = set(), False

    def chance(self, probability):
        return self.rng.random() < probability

    def someone(self, wanted=lambda patron: True):
        found = [patron for _, patron in sorted(self.felt.seats.items()) if wanted(patron)]
        return self.rng.choice(found) if found else None

    def free_seat(self):
        return self.rng.choice([seat for seat in SEATS if seat not in self.felt.seats] or [None])

    def tap(self, name):
        button = self.tablet.button(name)
        button.dblclick() if self.chance(0.3) else button.click()

    def form(self, name, key, patron=None):
        if patron:
            self.tablet.seat(self.felt.seat_of(patron)).click()
        self.tablet.type(key) if self.chance(0.5) else self.tap(name)
        expect(self.tablet.dialog).to_have_count(1)

    def connected_form(self, name, key, patron=None):
        """One that opens only with a connection, which may then drop before it is sent."""
        self.reconnect()
        self.form(name, key, patron)
        self.tablet.network = self.rng.choice(["up", "up", "down", "deaf"])

    def submit(self, values=None):
        self.tablet.fill(values or {})
        button = self.tablet.dialog.locator("button.primary")
        button.dblclick() if self.chance(0.3) else button.press("Enter")
        if "Card number" in (values or {}):
            self.tablet.confirm_new_card()
        expect(self.tablet.dialog).to_have_count(0)

    def reconnect(self):
        self.tablet.set_network("up")
        if not HeldEntry.objects.filter(decisions=None).exists():
            self.unsettled, self.shoe_unsettled = set(), False

    def place_bet(self, seat, wager, stake):
        """Enter a bet by some mix of taps and keys."""
        tablet = self.tablet
        if wager != "tie" and self.chance(0.4):
            return self.bet_on_spot(seat, wager, stake)
        tablet.seat(seat).click()
        button = tablet.page.locator(f'#wagers [data-value="{wager}"]')
        ways = [button.click, lambda: button.press("Enter"), lambda: tablet.type(WAGER_KEYS[wager])]
        if button.get_attribute("aria-pressed") == "true":
            ways.append(lambda: None)
        self.rng.choice(ways)()
        if stake == 100_00 and self.chance(0.5):
            return tablet.chip("100")
        return tablet.type(f"{money(stake).removesuffix('.00')}\n")

    def bet_on_spot(self, seat, wager, stake):
        """Tap a spot, and put its amount right if the screen shows another."""
        page, shown = self.tablet.page, f"{stake / 100:,.2f}".removesuffix(".00")
        self.tap(f"Seat {seat}, {wager.title()} spot")
        recent = page.locator("#amounts").get_by_role("button", name=shown, exact=True)
        if page.input_value("#stake") == shown:
            self.seen["last amount"] += 1
        elif recent.count():
            self.seen["recent amount"] += 1
            recent.click()
        else:
            self.tablet.type(f"{WAGER_KEYS[wager]}{money(stake)}\n")

    def stray_amount(self):
        """Type an amount while digits are cards, and take it back when the console asks."""
        if not self.felt.seats:
            return
        self.seen["stray amount"] += 1
        self.tablet.type(self.rng.choice(["1800\n\n", "500\n", "1,900\n", "25000\n", "200\n200\n"]))
        expect(self.tablet.dialog).to_contain_text("could be an amount")
        for _ in range(2):
            self.tablet.page.keyboard.press("Escape")

    # Each step gives False if it cannot be done now.

    def deal(self, *, among=None):
        felt, tablet = self.felt, self.tablet
        if not felt.in_shoe or felt.dealt == felt.last_hand:
            return self.change_shoe()
        bets = [bet for bet in self.last_bets if bet[0] in felt.seats.values()]
        if bets and among is None and self.chance(0.4):
            tablet.type("r") if self.chance(0.5) else self.tap("Same bets")
        else:
            bettors = [each for _, each in sorted(felt.seats.items()) if self.chance(0.6) and each in (among or [each])]
            stakes = (25_00, 33_33, 100_00, 100_00, 700_00, 1500_00)
            bets = [(each, self.rng.choice([*WAGER_KEYS, "banker"]), self.rng.choice(stakes)) for each in bettors]
            for patron, wager, stake in bets:
                self.place_bet(felt.seat_of(patron), wager, stake)
        cut_card = among is None and felt.last_hand is None and self.chance(0.12)
        if cut_card:
            self.tap("Cut card")
        cards = rules.deal(self.rng)
        if self.chance(0.2):
            self.stray_amount()
        if self.chance(0.2):
            tablet.cards(" ".join(cards.in_deal_order))
        else:
            spellings = {"T": ("t", "10"), "A": ("a", "1")}
            tablet.type("".join(self.rng.choice(spellings.get(card, card.lower())) for card in cards.in_deal_order))
        if among is None and self.chance(0.1):
            self.reload()
        tablet.type("\n") if self.chance(0.6) else self.tap("Record hand")
        if tablet.page.locator("#digits[open]").count():
            self.seen["asked about digits"] += 1
            tablet.type("+")
        if rules.outside_limits(RULES, bets):
            self.submit()
            self.seen["kept"] += 1
            if tablet.network == "down" and self.chance(0.4):
                tablet.button("Discard").last.click()
                return self.submit({"Reason": "It was never dealt"})
        felt.deal(cards, bets, cut_card=cut_card)
        self.last_bets = bets or self.last_bets
        return None

    def change_shoe(self):
        felt, self.last_bets = self.felt, []
        if felt.in_shoe:
            self.connected_form("End shoe", "w")
            debtors = [patron for _, patron in sorted(felt.seats.items()) if patron.owes]
            paid = {patron: self.rng.choice([patron.owes, patron.owes, 1_00, 0]) for patron in debtors}
            paid = {patron: min(amount, patron.owes) for patron, amount in paid.items()}
            self.submit({f"Paid by Seat {felt.seat_of(patron)}": money(amount) for patron, amount in paid.items()})
            for patron, amount in paid.items():
                felt.pay(patron, amount)
            felt.in_shoe = False
        else:
            self.connected_form("Start shoe", "w")
            self.submit()
            felt.start_shoe()
        self.shoe_unsettled = True

    def sit(self):
        if not (seat := self.free_seat()):
            return False
        patron = Patron(f"P{len(self.felt.everyone) + 1}", 90_000_00)
        self.connected_form("Seat a patron", "s")
        self.tablet.dialog.get_by_role("combobox").select_option(str(seat))
        self.submit({"Card number": patron.card, "Chips brought": money(patron.chips), "Buy-in": "200"})
        self.felt.sit(seat, patron)
        self.felt.buy_in(patron, 200_00)
        return self.unsettled.add(patron)

    def move(self):
        patron, seat = self.someone(), self.free_seat()
        if not (patron and seat):
            return False
        self.connected_form("Move", "v", patron)
        self.tablet.dialog.get_by_role("combobox").select_option(str(seat))
        self.submit()
        self.felt.get_up(patron)
        self.felt.sit(seat, patron)
        return self.unsettled.add(patron)

    def buy_in(self, *, among=None):
        if not (patron := self.someone(lambda each: each in (among or [each]))):
            return False
        amount = self.rng.choice([100_00, 500_00])
        self.form("Buy in", "i", patron)
        self.submit({"Cash": money(amount)})
        return self.felt.buy_in(patron, amount)

    def pay_commission(self):
        if not (patron := self.someone(lambda each: each.owes)):
            return False
        amount = self.rng.choice([patron.owes, -(-patron.owes // 2)])
        self.form("Commission", "o", patron)
        self.submit({"Paid now": money(amount)})
        return self.felt.pay(patron, amount)

    def leave(self):
        if len(self.felt.seats) < 2:
            return False
        patron = self.someone(lambda each: each.owes) or self.someone()
        amount = self.rng.choice([patron.owes, patron.owes, 0])
        self.form("Leave", "l", patron)
        self.submit({} if amount == patron.owes else {"Commission paid": "0"})
        self.felt.pay(patron, amount)
        return self.felt.get_up(patron)

    def burn(self):
        if not self.felt.in_shoe:
            return False
        unseen = self.rng.randint(1, 3)
        self.form("Burn", "y")
        self.submit({"Cards face down": str(unseen)})
        return self.felt.burnt.append((self.felt.shoe, unseen))

    def pass_shoe(self):
        if not (self.felt.in_shoe and self.felt.holder):
            return False
        self.tablet.type("h") if self.chance(0.4) else self.tap("Pass shoe")
        self.tablet.page.keyboard.press("Escape")
        self.felt.passes += 1
        return self.felt.hand_on(skipping=1)

    def stray_keys(self):
        offline = self.tablet.network == "down" and "Offline" in self.tablet.link.inner_text()
        self.tablet.type(self.rng.choice(["u1800\n", "f4565\n", *["s4565\t800\n"] * 2 * offline]))

    def outage(self):
        network = self.rng.choice(["down", "down", "deaf", "up"])
        self.reconnect() if network == "up" else self.tablet.set_network(network)

    def reload(self):
        self.tablet.page.reload()
        expect(self.tablet.root).to_be_visible()
        self.tablet.catch_up()

    def count_tray(self):
        # What a tablet sends after the count rightly raises a warning, so a connected one first sends all that it has.
        if self.tablet.network == "up":
            self.tablet.set_network("up")
        else:
            self.warnings.add("entered_after_count")
        self.game.boss.post(f"{self.game.path}/count", chips=as_chips(money(self.felt.tray)))
        self.felt.boxes.append(0)
        self.tablet.catch_up()

    def take_over(self):
        """The relief deals on from the other tablet, which knows nothing of what this one has yet to send."""
        felt, relieved = self.felt, self.tablet
        self.tablet, self.spare = self.spare, relieved
        self.tablet.open().catch_up()
        among = [patron for patron in felt.seats.values() if patron not in self.unsettled]
        if among and felt.in_shoe and not (self.shoe_unsettled or felt.last_hand):
            self.deal(among=among), self.buy_in(among=among)
        self.tablet.set_network("up")
        relieved.set_network("up")
        self.pit_boss()
        relieved.page.goto("about:blank")
        self.last_bets = []

    def pit_boss(self):
        boss = self.game.boss
        self.reconnect()
        waiting = boss.get("/held-entries", waiting="true", limit=200)["held_entries"][::-1]
        for held in waiting:
            path, reason = f"/held-entries/{held['id']}", {"reason": "Checked on camera"}
            self.seen[f"held {held['route'].rpartition('/')[2]} ({held['cause']})"] += 1
            if held["cause"] == "discarded":
                boss.post(f"{path}/dismiss", **reason)
            elif (answer := boss.send(f"{path}/book", reason).json()).get("code") == "hand_exists":
                stored = Hand.objects.filter(shoe__number=held["request"]["shoe"]).values_list("number", flat=True)
                dealt = [each["request"] for each in waiting if each["cause"] != "discarded"]
                taken = {
                    *stored,
                    *(each.get("number") for each in dealt if each.get("shoe") == held["request"]["shoe"]),
                }
                boss.post(f"{path}/book", **reason, changes={"number": min(set(range(1, 200)) - taken)})
            else:
                assert answer.get("state") == "booked", (held, answer)
        self.tablet.set_network("up")
        # The link may already say "All sent", before the tablet has read what the pit boss and the other tablet did.
        self.tablet.page.evaluate(FINISH_A_ROUND)
        self.tablet.all_sent()
        while (read := self.tablet.notices.locator("[data-action=markRead]")).count():
            read.first.press("Enter")
        self.tablet.root.focus()

    def step(self):
        weights = {
            self.deal: 14,
            self.buy_in: 2,
            self.pay_commission: 3,
            self.leave: 2,
            self.burn: 0.7,
            self.pass_shoe: 1.5,
            self.sit: 3 if len(self.felt.seats) > 2 else 20,
            self.move: 1.5,
            self.change_shoe: 1,
            self.stray_keys: 1,
            self.outage: 6,
            self.reload: 1,
            self.count_tray: 1.5,
            self.take_over: 0.3 if self.tablet.network == "up" else 3,
            self.pit_boss: 0.5,
        }
        (step,) = self.rng.choices(list(weights), list(weights.values()))
        self.log.append(f"{step.__name__} ({self.tablet.network})")
        if step() is not False:
            self.seen[step.__name__] += 1
            self.check_screen()

    def check_screen(self):
        felt = self.felt
        tiles = [
            f"Seat {seat} {patron.card} Chips ≈{patron.chips / 100:,.2f}".removesuffix(".00")
            + f" Owes {patron.owes / 100:,.2f}" * bool(patron.owes)
            + " Shoe" * (seat == felt.holder)
            for seat, patron in sorted(felt.seats.items())
        ]
        wanted = "; ".join([f"Shoe {felt.shoe}, hand {felt.dealt + 1}" if felt.in_shoe else "No shoe", *tiles])
        assert self.tablet.page.evaluate(SCREEN) == wanted


def check_the_books(game, felt, cage, warnings):
    hands = [
        (hand.shoe.number, hand.player_cards.replace(" ", ""), hand.banker_cards.replace(" ", ""), sorted(bets))
        for hand in Hand.objects.order_by("entry__occurred_at", "pk")
        for bets in [
            hand.bets.values_list("position__patron__card", "wager", "stake_minor", "net_minor", "commission_minor")
        ]
    ]
    assert hands == felt.hands
    boxes = {box.pk: box.number for box in Hand.objects.first().shoe.table.boxes.all()}
    bought = BuyIn.objects.order_by("entry__occurred_at").values_list(
        "position__patron__card", "amount_minor", "entry__period"
    )
    assert [(card, amount, boxes[box]) for card, amount, box in bought] == felt.buy_ins
    paid = CommissionPayment.objects.values_list("position__patron__card").annotate(Sum("paid_minor"))
    assert +Counter(dict(paid)) == +felt.paid
    debts = game.boss.get("/debts")["debts"]
    assert {debt["patron"]: cents(debt["amount"]) for debt in debts} == {
        p.card: p.owes for p in felt.everyone if p.owes
    }
    assert list(Discard.objects.order_by("entry__occurred_at").values_list("shoe__number", "unseen")) == felt.burnt
    assert Entry.objects.filter(kind="shoe_passed").count() == felt.passes
    state = game.state()
    assert {seat["seat"]: seat["patron"] for seat in state["seats"]} == {s: p.card for s, p in felt.seats.items()}
    assert (state["shoe_holder"], cents(state["tray"])) == (felt.holder, felt.tray)
    for number, cash in enumerate(felt.boxes[:-1], 1):
        cage.post(f"{game.path}/drop", box=number, counted=money(cash))
    # Every count was true, so any difference is an entry that is missing, doubled or in the wrong box.
    over_short = Counter()
    for side, sign in (("debit", 1), ("credit", -1)):
        moved = Entry.objects.filter(**{f"transfers__{side}__kind": "over_short"})
        over_short.update(
            {
                of: sign * total
                for of, total in moved.values_list(original_id()).annotate(Sum("transfers__amount_minor"))
            }
        )
    assert not any(over_short.values())
    assert {each["code"] for each in findings()} <= warnings


@pytest.mark.parametrize("seed", range(int(FIRST), int(LAST or FIRST) + 1))
def test_the_books_equal_what_happened_on_the_felt(visit, boss, dealer, cage, seed):
    game = Game("BAC-1", boss, dealer, kind="full", seats=list(SEATS), max_bet=money(RULES.max_bet))
    shift = Shift(seed, visit, game.start(as_chips(money(TRAY))))
    try:
        for _ in range(STEPS):
            shift.step()
        shift.pit_boss()
        shift.check_screen()
        check_the_books(game, shift.felt, cage, shift.warnings)
    finally:
        print(f"\nSeed {seed}: {dict(sorted(shift.seen.items()))}\nLast steps: {shift.log[-12:]}")
        for tablet in (shift.tablet, shift.spare):
            tablet.page.unroute_all(behavior="ignoreErrors")
            tablet.visitor.errors[:] = [each for each in tablet.visitor.errors if "Failed to load resource" not in each]
