"""Playing each simulated table again at a new one: `python -m benchmarks.replay N`. Prints the presses as JSON.

Every Nth hand is keyed at the console. The others, and the seats and shoes, go straight to the API's handlers, so that
the console knows of each patron just what it would have known.
"""

import json
import os
import shutil
import sys
from decimal import Decimal
from itertools import chain
from typing import Any

import django

# Playwright keeps an event loop on this thread, which Django would take for async code.
os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "1"
django.setup()

from playwright.sync_api import Page, expect, sync_playwright  # noqa: E402

from benchmarks.timing import require  # noqa: E402
from benchmarks.touch import TouchDealer  # noqa: E402
from casino.api.operations import Operation  # noqa: E402
from casino.core.house import currency  # noqa: E402
from casino.staff import accounts  # noqa: E402
from casino.staff.models import User  # noqa: E402
from casino.staff.roles import Role  # noqa: E402
from tables import setup  # noqa: E402
from tables.api import custody, hands, seats, shoes, tables  # noqa: E402
from tables.models import Departure, Hand, Position, Shoe, Table  # noqa: E402
from tests.casino.pit.server import Server  # noqa: E402

SCREEN: Any = {"width": 1024, "height": 768}
_PASSWORD = "only for this benchmark"


class Replay:
    def __init__(self, source: Table, boss: User, dealer: User) -> None:
        self.source, self.boss, self.code = source, boss, f"COPY-{source.code}"
        rules, kind = source.rules.table_rules, Table.Kind(source.kind)
        setup.create_table(code=self.code, actor=boss, table_rules=rules, kind=kind)
        self._do(custody.open_table, {"chips": {"100": 50_000}})
        self._do(tables.take_table, {"dealer": dealer.username})
        # By the id under which a simulated patron's visit is held: their seat and position at the new table.
        self.places: dict[int, dict[str, Any]] = {}

    def _do(self, operation: Operation, body: dict[str, Any], **route: str) -> Any:
        return operation.write(operation.handler(self.boss, code=self.code, **route, **operation.read(body)).result)

    def _seat(self, position: Position) -> None:
        holder, body = position.origin_id or position.pk, {"behind": position.behind}
        if was := self.places.get(holder):
            move = body | {"to": position.seat, "position": was["position"]}
            answer = self._do(seats.change_seat, move, seat=was["seat"])
        else:
            answer = self._do(seats.sit, body, seat=position.seat)
        self.places[holder] = {"seat": position.seat, "position": answer["position"]}

    def _leave(self, position: Position) -> None:
        holder = position.origin_id or position.pk
        if not Position.objects.filter(origin=holder, pk__gt=position.pk).exists():
            place = self.places.pop(holder)
            self._do(seats.leave, {"position": place["position"]}, seat=place["seat"])

    def _bets(self, hand: Hand) -> list[dict[str, Any]]:
        rows = hand.bets.order_by("pk").values_list("position__origin", "position", "wager", "stake_minor")
        return [
            self.places[origin or position] | {"on": wager, "amount": currency().text(stake)}
            for origin, position, wager, stake in rows
        ]

    def _key(self, page: Page, hand: Hand) -> int:
        """Key a hand at the console, check that the books hold just that, and return the presses."""
        shoe = tables.get_table.handler(self.boss, code=self.code)["shoe"]
        page.evaluate("dispatchEvent(new Event('online'))")
        expect(page.locator("#shoe")).to_have_text(f"Shoe {shoe['number']}, hand {shoe['next_hand']}")
        tiles = page.locator("[data-action=choosePatron]")
        expect(tiles).to_have_count(len(self.places))
        bets = [(bet["position"], bet["on"], Decimal(bet["amount"])) for bet in self._bets(hand)]
        for position in {position for position, _, _ in bets}:
            expect(page.locator(f'[data-action=choosePatron][data-value="{position}"]')).to_be_visible()
        ranks = [card.rank for card in hand.outcome.cards]
        count = TouchDealer(page).deal(bets, ranks)
        expect(page.locator("#shoe")).to_have_text(f"Shoe {shoe['number']}, hand {shoe['next_hand'] + 1}")
        expect(page.locator("#link")).to_have_text("All sent")
        stored = Hand.objects.get(shoe__table__code=self.code, shoe__number=shoe["number"], number=shoe["next_hand"])
        booked = [(bet.position_id, bet.wager, Decimal(currency().text(bet.stake_minor))) for bet in stored.bets.all()]
        require(sorted(booked) == sorted(bets), f"the books hold {booked}, and the felt had {bets}")
        require([card.rank for card in stored.outcome.cards] == ranks, "the books hold other cards")
        return count

    def play(self, page: Page, one_in: int) -> list[int]:
        page.goto(f"/deal/{self.code}")
        events = chain(
            Shoe.objects.filter(table=self.source),
            Position.objects.filter(table=self.source),
            Departure.objects.standing().filter(position__table=self.source).select_related("position"),
            Hand.objects.filter(shoe__table=self.source, revision=0),
        )
        presses, dealt, has_shoe = [], 0, False
        for event in sorted(events, key=lambda record: record.pk):
            if isinstance(event, Shoe):
                for operation in (shoes.end_shoe, shoes.start_shoe) if has_shoe else (shoes.start_shoe,):
                    self._do(operation, {})
                has_shoe = True
            elif isinstance(event, Position):
                self._seat(event)
            elif isinstance(event, Departure):
                self._leave(event.position)
            elif isinstance(event, Hand):
                dealt += 1
                # A bet outside the limits is the pit boss's to enter.
                if dealt % one_in == 0 and not event.bets.filter(outside_limits=True).exists():
                    presses.append(self._key(page, event))
                else:
                    cards = {"player_cards": event.player_cards, "banker_cards": event.banker_cards}
                    self._do(hands.deal_hand, cards | {"bets": self._bets(event), "override_reason": "Replayed."})
        return presses


def main(one_in: int) -> dict[str, list[int]]:
    boss = accounts.add_staff(name="replay-boss", role=Role.PIT_BOSS)
    dealer = accounts.add_staff(name="replay-dealer", role=Role.DEALER)
    accounts.set_password(user=dealer, password=_PASSWORD)
    found = next(filter(None, map(shutil.which, ("chromium-headless-shell", "chromium", "google-chrome"))), None)
    require(found is not None, "counting presses needs Chromium on PATH")
    server = Server()
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=found, args=["--disable-gpu"])
        page = browser.new_context(base_url=server.url, viewport=SCREEN, has_touch=True).new_page()
        page.goto("/sign-in")
        page.fill("[name=username]", dealer.username)
        page.fill("[name=password]", _PASSWORD)
        page.press("[name=password]", "Enter")
        page.wait_for_url("**/deal")
        sources = list(Table.objects.filter(simulated=True).order_by("pk"))
        presses = {f"{each.code} ({each.kind})": Replay(each, boss, dealer).play(page, one_in) for each in sources}
    server.stop()
    return presses


if __name__ == "__main__":
    print(json.dumps(main(int(sys.argv[1]))))
