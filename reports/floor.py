"""Every table at a glance, in the same few queries however many tables there are."""

from collections import Counter
from dataclasses import dataclass
from datetime import date
from fractions import Fraction
from typing import Any

from django.db.models import Count, OuterRef, Q, QuerySet, Subquery, Sum

from casino.core.money import round_half_away
from casino.core.text import natural_order
from ledger.models import Account
from tables.kinds import AccountKind
from tables.models import Bet, BuyIn, Hand, Marker, MarkerPayment, Occupancy, Rules, Table, TrayCount
from tables.terms import Terms

# For showing how far a shoe has gone: a hand takes just under five cards.
_HANDS_PER_DECK = 10


@dataclass
class Glance:
    """A table now, and its figures so far on one gaming day."""

    table: Table
    terms: Terms
    seats_taken: int
    shoe_hands: int
    tray_minor: int
    opener_minor: int
    drop_minor: int
    win_minor: int
    theo: Fraction  # In minor units, not yet rounded.
    commission_owed_minor: int

    @property
    def theo_minor(self) -> int:
        return round_half_away(self.theo)

    @property
    def usual_shoe_hands(self) -> int:
        return self.terms.decks * _HANDS_PER_DECK

    @property
    def tray_is_low(self) -> bool:
        return self.table.is_open and self.tray_minor < self.opener_minor // 2


def _totals(rows: QuerySet[Any], key: str, total: Any) -> Counter[int]:
    return Counter(dict(rows.values_list(key).annotate(total=total)))


def glances(day: date, only: Table | None = None) -> list[Glance]:
    def on(field: str) -> Q:
        return Q(**{field: only.pk}) if only else Q()

    openers = TrayCount.objects.filter(table=OuterRef("pk"), purpose=TrayCount.Purpose.OPENER).order_by("-pk")
    tables = Table.objects.filter(on("pk")).select_related("rules", "dealer", "shoe__rules", "box")
    shoes = Table.objects.filter(on("pk")).values("shoe")
    seated = Occupancy.objects.filter(on("table"), position__behind=False)
    owed = Account.objects.filter(on("book"), kind=AccountKind.COMMISSION_DUE, balance_minor__gt=0).exclude(
        balance_minor=0
    )
    trays = Account.objects.filter(book__in=tables.values("pk"), holder=0, kind=AccountKind.TRAY)
    seats_taken = _totals(seated, "table", Count("*"))
    shoe_hands = _totals(Hand.objects.filter(shoe__in=shoes, void=None), "shoe__table", Count("*"))
    tray, commission = _totals(trays, "book", Sum("balance_minor")), _totals(owed, "book", Sum("balance_minor"))

    today = Q(entry__gaming_day=day) & on("entry__book")
    drop = _totals(BuyIn.objects.filter(today, void=None), "entry__book", Sum("amount_minor"))
    drop.update(_totals(Marker.objects.filter(today, position__isnull=False), "entry__book", Sum("amount_minor")))
    in_chips = MarkerPayment.objects.filter(today, means=MarkerPayment.Means.CHIPS)
    drop.subtract(_totals(in_chips, "entry__book", Sum("amount_minor")))
    win, theo = _wins(Bet.objects.filter(on("hand__entry__book"), hand__entry__gaming_day=day, hand__void=None))

    found = [
        Glance(
            table=table,
            terms=(table.shoe.rules if table.shoe else table.rules).terms,
            seats_taken=seats_taken[table.pk],
            shoe_hands=shoe_hands[table.pk],
            tray_minor=tray[table.pk],
            opener_minor=table.opener_minor or 0,
            drop_minor=drop[table.pk],
            win_minor=win[table.pk],
            theo=theo.get(table.pk, Fraction()),
            commission_owed_minor=commission[table.pk],
        )
        for table in tables.annotate(opener_minor=Subquery(openers.values("total_minor")[:1]))
    ]
    return sorted(found, key=lambda glance: natural_order(glance.table.code))


def _wins(bets: QuerySet[Bet]) -> tuple[Counter[int], dict[int, Fraction]]:
    """Actual and theoretical win by table. Equal bets are valued once."""
    groups = list(
        bets.values_list("hand__shoe__rules", "wager", "stake_minor").annotate(
            how_many=Count("*"), net=Sum("net_minor"), commission=Sum("commission_minor")
        )
    )
    versions = {rules.pk: rules for rules in Rules.objects.filter(pk__in=[0, *{group[0] for group in groups}])}
    win: Counter[int] = Counter()
    scaled: Counter[int] = Counter()
    for rules_id, wager, stake_minor, how_many, net, commission in groups:
        win[versions[rules_id].table_id] += commission - net
        scaled[rules_id] += how_many * versions[rules_id].terms.exposure.scaled_moments([(wager, stake_minor)])[0]
    theo: dict[int, Fraction] = {}
    for rules_id, total in scaled.items():
        rules = versions[rules_id]
        theo[rules.table_id] = theo.get(rules.table_id, 0) + Fraction(total, rules.terms.exposure.denominator)
    return win, theo
