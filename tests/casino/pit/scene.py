"""A small casino in which every page has something to show, under names that are hard to show."""

import io
from urllib.parse import quote

from django.urls import reverse

from casino.pit.urls import urlpatterns
from casino.pit.views.scoreboard import display_key
from casino.staff import accounts, house_settings
from reports.models import Alert
from reports.nightly import jobs
from tables.credit import debts
from tables.files.records import KINDS, check_records, store_records
from tables.files.sheets.options import ReadOptions
from tables.models import (
    BoxCount,
    BuyIn,
    Exclusion,
    Import,
    Marker,
    MarkerPayment,
    Patron,
    PitCall,
    Roll,
    Shoe,
    Slip,
    Table,
)
from tests.support.cast import BANKER_WINS, PLAYER_WINS, TIE, Game, RatedTable, Staff

CODE = "<i>百家樂 #1?%"
MARKUP = '<img src=x onerror="alert(1)">'
CARD, NAME = "شركة/'1001\"&", f"龍寶 {MARKUP}"
LONG = "W" * 64
YESTERDAY = "2026-03-14"
# Two hands that take the ace to the ten of spades in order, which raises an alert.
UNSHUFFLED = (("As 3s 5s", "2s 4s"), ("6s 8s Ts", "7s 9s"))
_AT_A_RATED_TABLE = ("table-buy-in", "unpaid-commission", "box-tracking", "open-rating")


class Scene:
    """Yesterday is closed and reported, with an alert. Today, play is under way."""

    def __init__(self, clock):
        clock("14 20:00")
        self.staff = {role: Staff(f"{role} <b>莊", role) for role in ("pit_boss", "dealer", "cage", "auditor")}
        self.boss, self.dealer, self.cage, self.auditor = self.staff.values()
        accounts.change_staff(user=self.boss.user, role=None, active=None, is_admin=True)
        house_settings.rename(f"Ζεύς {MARKUP}")
        self.boss.post("/patrons", patron=CARD, name=NAME, credit_limit="9000")
        self.game = Game(CODE, self.boss, self.dealer, kind="full", side_bets=["player_pair"])
        self.game.path = f"/tables/{quote(CODE)}"
        self.closed = Game(LONG[:32], self.boss, self.boss)
        self._play_yesterday()
        clock("15 06:30")
        jobs.run_due_work()
        self._play_today()
        self._rate_today()
        self._ask_for_approval()
        self._know_patrons()
        self._import_staff()
        self._run_trips()

    def _play_yesterday(self):
        for game in (self.closed, self.game):
            game.start().sit(1, LONG, buy_in="1000")
            game.deal(BANKER_WINS, (1, "banker", "200"))
            for cards in UNSHUFFLED if game is self.game else ():
                game.deal(cards)
            game.leave(1, paid="4")
            game.close()
        Staff("count room", "cage").post(f"{self.game.path}/drop", counted="990")

    def _play_today(self):
        game, boss = self.game.start(), self.boss
        for seat, card in ((1, CARD), (2, LONG), (7, None), (14, MARKUP)):
            game.sit(seat, card, buy_in="2000")
        boss.post(f"{game.path}/seats/1/marker", amount="500")
        game.do("marker-payments", patron=CARD, amount="100", means="cash")
        for cards in (PLAYER_WINS, TIE, BANKER_WINS):
            self.wrong = game.deal(cards, (1, "banker", "300"), (2, "player", "50"), (7, "tie", "5"))["id"]
        boss.post(f"/hands/{self.wrong}/void", reason=f"{MARKUP} {LONG * 3}", chips="pending")
        self.hand = game.deal(BANKER_WINS, (1, "banker", "400"), (14, "player_pair", "10"))["id"]
        unanswered = {"route": "seats/2/buy-in", "request": {"amount": "50"}, "cause": "unanswered", "detail": MARKUP}
        self.held = game.do("held-entries", key="k", **unanswered)["id"]
        for kind in ("fills", "credits"):
            boss.post(f"{game.path}/{kind}", chips={"100": 20})
        self.cage.post(f"/slips/{Slip.objects.earliest('pk').pk}/issue")

    def _rate_today(self):
        rated = RatedTable("RATED", self.boss, self.boss, self.cage, pit=MARKUP[:32], side_bets=["player_pair"])
        RatedTable("BJ", self.boss, self.boss, self.cage, game="<b>21點", pit=MARKUP[:32])
        self.boss.post(f"{rated.path}/count", chips={"100": 290})
        self.rating = self.boss.post(f"{rated.path}/ratings", average_bet="100", patron=CARD)["id"]
        self.boss.post(f"/ratings/{self.rating}/change", average_bet="150", side_bet="10")
        self.boss.post("/tables/BJ/ratings", average_bet="25", patron=LONG)

    def _ask_for_approval(self):
        self.request = self.boss.asks("/patrons", patron=CARD, credit_limit="50000")
        self.cage.asks("/patrons", patron=LONG, credit_limit="9000000")

    def _know_patrons(self):
        """One patron has a second card and a likely duplicate, and another has been refused a seat."""
        self.boss.post("/patrons", patron=CARD, date_of_birth="1980-02-03", document="E1234567")
        self.boss.post(f"/patrons/{quote(CARD)}/cards", card="SECOND")
        self.boss.post("/patrons", patron="ALIKE", name=MARKUP, document="e-1234567")
        self.boss.post("/patrons", patron="BARRED", name=MARKUP)
        self.boss.post("/patrons/BARRED/exclusions", reason=f"{MARKUP} {LONG}")
        self.game.refused("seats/3/sit", patron="BARRED")

    def _import_staff(self):
        checked = check_records(
            KINDS["staff"], io.BytesIO(b"name,role\n<b>new,dealer\n"), ReadOptions(), self.boss.user
        )
        store_records(checked, self.boss.user, file_name=f"{MARKUP} {LONG}.csv")

    def _run_trips(self):
        """One patron has front money and a settled trip, and another has a trip open."""
        cage = self.cage
        self.deposit = cage.post("/cage/deposits", patron=CARD, amount="8000")["id"]
        self.settlement = cage.post(f"/trips/{self._roll(CARD)}/settle", actual_win="-300")["settlement"]
        self.trip = self._roll(MARKUP)

    def _roll(self, card):
        trip = self.cage.post("/trips", patron=card, rolling_commission="1.1%")["id"]
        self.cage.post(f"/trips/{trip}/roll", amount="6000")
        return trip

    def addresses(self):
        """An address for each page of the pit, by its name."""
        issued, requested = Slip.objects.order_by("pk")
        debt = debts.open_debts_of(kind="commission", table=Table.objects.get(code=CODE)).earliest("pk").pk
        buy_in = BuyIn.objects.latest("pk").pk
        ids = {
            "cage/slips/<id:id>/receive": issued.pk,
            "cage/slips": requested.pk,
            "cage/approvals": self.request,
            "cage/markers": Marker.objects.get().pk,
            "cage/payments": MarkerPayment.objects.get().pk,
            "cage/front-money": self.deposit,
            "cage/trips": self.trip,
            "cage/rolls": Roll.objects.latest("pk").pk,
            "cage/settlements": self.settlement,
            "cage/counts": BoxCount.objects.get().pk,
            "hands/held": self.held,
            "hands/shoes": Shoe.objects.latest("pk").pk,
            "hands": self.hand,
            "patrons/debts": debt,
            "patrons/exclusions": Exclusion.objects.get().pk,
            "patrons/calls": PitCall.objects.get().pk,
            "patrons/<id:id>/unmerge": Patron.objects.get(card="SECOND").pk,
            "patrons/ratings": self.rating,
            "rate/": self.rating,
            "patrons": Patron.objects.get(card=CARD).pk,
            "ledger/accounts": debt,
            "ledger/imports": Import.objects.get().pk,
            "ledger/entries/<id:id>/debts": debts.find_debt(debt).holder,
            "ledger/entries": buy_in,
            "reports/alerts": Alert.objects.get().pk,
        }
        usual = {"code": CODE, "day": YESTERDAY, "key": display_key(Table.objects.get(code=CODE))}
        usual["other"] = Patron.objects.get(card="ALIKE").pk
        found = {}
        for page in urlpatterns:
            values = usual | {"number": 1, "revision": 1, "kind": "commission", "month": YESTERDAY[:7]}
            values |= {"code": self.closed.code} if page.name in ("open-table", "count-box") else {}
            values |= {"code": "RATED"} if page.name in _AT_A_RATED_TABLE else {}
            values |= {"kind": "patrons"} if page.name == "import-records" else {}
            values["id"] = next((id for start, id in ids.items() if str(page.pattern).startswith(start)), None)
            found[page.name] = reverse(page.name, kwargs={name: values[name] for name in page.pattern.converters})
        return found
