"""A table's gaming day as the plain values that the detectors take, and the queries that read it from the database.

Whoever or whatever an alert can be about is a subject, named by its type and id: `table 3`, `dealer 7`, `patron 12`,
`shoe 1042`, or `visit 88` for a patron with no card.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence, Set
from datetime import date
from functools import lru_cache
from typing import NamedTuple

from django.db.models import Count, Exists, OuterRef, Q, Sum

from casino.core.db.queries import many_rows
from ledger.models import Account, Entry, Transfer, is_void, original_id
from reports.hold.play import BET_FIELDS
from tables.baccarat import Card, parse_cards
from tables.baccarat.outcomes import in_deal_order
from tables.kinds import AccountKind, EntryKind
from tables.models import (
    RATED_TRACKING,
    Bet,
    Box,
    BoxCount,
    CommissionPayment,
    Discard,
    Hand,
    Position,
    Shoe,
    TrayCount,
    person_of,
)
from tables.patrons.people import card_ids_of
from tables.rules import TableRules

# A shoe's cards are compared with those of this many shoes before it.
EARLIER_SHOES = 4
# The bettor, the wager, the stake and what the house won, commission included.
BetRecord = tuple[str, str, int, int]


class HandRecord(NamedTuple):
    id: int
    number: int
    dealer: str | None
    # Its cards are the shoe's `cards[start:end]`: none, if only the winner was recorded.
    start: int
    end: int
    bets: Sequence[BetRecord]


class ShoeRecord(NamedTuple):
    """A shoe with every card that was seen since its start, discards too, and with the hands of one day."""

    id: int
    number: int
    table_rules: TableRules
    cards: Sequence[Card]
    hands: Sequence[HandRecord]
    # False for a log that does not say where its shoes end.
    counts_cards: bool = True


class BoxRecord(NamedTuple):
    """A keyed box whose tray and cash have both been counted."""

    over_short_minor: int
    hands_by_dealer: Mapping[str, int]


class IouRecord(NamedTuple):
    """Commission asked for at the end of a shoe, or on leaving."""

    dealer: str | None
    bettor: str
    unpaid_minor: int


class TableDay(NamedTuple):
    table: str
    shoes: Sequence[ShoeRecord] = ()
    # The shoes that came before the day's, oldest first, with cards but no hands.
    earlier_shoes: Sequence[ShoeRecord] = ()
    boxes: Sequence[BoxRecord] = ()
    ious: Sequence[IouRecord] = ()
    # The bettors whose first short IOU of the day only carries on a debt that they had left unpaid before.
    already_short: Set[str] = frozenset()
    # The over/short of each counted rated box, which can only be 0 or short.
    rated_over_shorts: Sequence[int] = ()


def type_of(subject: str) -> str:
    return subject.partition(" ")[0]


def id_of(subject: str) -> int:
    return int(subject.partition(" ")[2])


def _bettor(patron_id: int | None, origin_id: int | None, position_id: int) -> str:
    return f"patron {patron_id}" if patron_id else f"visit {origin_id or position_id}"


def _dealer(user_id: int | None) -> str | None:
    return f"dealer {user_id}" if user_id else None


_parse_cached = lru_cache(maxsize=8192)(parse_cards)


def _shoe_records(
    shoes: Sequence[Shoe], day: date | None, bets: Mapping[int, Sequence[BetRecord]]
) -> Iterator[ShoeRecord]:
    """Yield each shoe with its cards in the order dealt, and with its hands of `day`, or of all days if it is None."""
    fields = ("shoe_id", "pk", "number", "player_cards", "banker_cards", "void", "entry__custodian_id")
    rows: defaultdict[int, list[tuple]] = defaultdict(list)
    for shoe_id, *row in Hand.objects.filter(shoe__in=shoes).values_list(*fields, "entry__gaming_day"):
        rows[shoe_id].append(tuple(row))
    for shoe_id, *row in (
        Discard.objects.standing().filter(shoe__in=shoes).values_list("shoe_id", original_id("entry__"), "cards")
    ):
        rows[shoe_id].append(tuple(row))
    for shoe in shoes:
        # Late and corrected hands go by their numbers, and a discard follows the hands that were recorded before it.
        events, highest = [], 0
        for pk, *rest in sorted(rows[shoe.pk]):
            if len(rest) == 1:
                events.append((highest, True, pk, parse_cards(rest[0]), None, False))
                continue
            number, player, banker, void, dealer_id, dealt_on = rest
            highest = max(highest, number)
            if void is None:
                dealt = in_deal_order(_parse_cached(player), _parse_cached(banker))
                events.append((number, False, pk, dealt, dealer_id, day in (None, dealt_on)))
        cards, hands = list[Card](), []
        for number, _, pk, shown, dealer_id, wanted in sorted(events):
            if wanted:
                start = len(cards)
                hands.append(HandRecord(pk, number, _dealer(dealer_id), start, start + len(shown), bets.get(pk, ())))
            cards += shown
        # What came on a later day is left for that day.
        seen = cards[: hands[-1].end] if hands else cards
        yield ShoeRecord(shoe.pk, shoe.number, shoe.rules.table_rules, seen, hands, shoe.counts_cards)


def _shoes(table_id: int, numbers: Collection[int]) -> list[Shoe]:
    return list(Shoe.objects.filter(table=table_id, number__in=numbers).select_related("rules").order_by("number"))


def _earlier_shoes(table_id: int, numbers: Collection[int]) -> list[ShoeRecord]:
    before = {number - back for number in numbers for back in range(1, EARLIER_SHOES + 1)} - set(numbers)
    shoes = [shoe for shoe in _shoes(table_id, before) if shoe.counts_cards]
    return [record._replace(hands=()) for record in _shoe_records(shoes, None, {})]


def read_shoe_under_way(shoe: Shoe) -> TableDay:
    """Read the cards of a shoe that is being dealt, and of the shoes before it, with no bets."""
    records = list(_shoe_records([shoe], None, {}))
    return TableDay(f"table {shoe.table_id}", records, _earlier_shoes(shoe.table_id, [shoe.number]))


def read_play(table_id: int, day: date) -> TableDay:
    """Read only the shoes, hands and bets of a table's day."""
    hands = Hand.objects.filter(entry__book=table_id, entry__gaming_day=day, void__hand=None)
    shoe_of = dict(many_rows(hands.values_list("pk", "shoe_id")))
    staked = Bet.objects.filter(hand__among=shoe_of, stake_minor__gt=0)
    rows = many_rows(staked.order_by("pk").values_list("position_id", *BET_FIELDS))
    positions = Position.objects.filter(pk__among={row[0] for row in rows}).values_list(person_of(), "origin_id", "pk")
    bettors, bets = {who[-1]: _bettor(*who) for who in positions}, defaultdict(list)
    for position, hand_id, wager, stake, net, commission in rows:
        bets[hand_id].append((bettors[position], wager, stake, commission - net))
    shoes = list(Shoe.objects.filter(pk__among=set(shoe_of.values())).select_related("rules").order_by("number"))
    return TableDay(f"table {table_id}", list(_shoe_records(shoes, day, bets)))


def _boxes(table_id: int, day: date) -> tuple[list[BoxRecord], list[int]]:
    """Return the day's counted boxes that were keyed, and the over/short of those that were rated."""
    closed = TrayCount.objects.standing().filter(box=OuterRef("pk"), closes_box=True)
    complete = Box.objects.filter(Exists(closed), Exists(BoxCount.objects.standing().filter(box=OuterRef("pk"))))
    tracking = dict(complete.filter(table=table_id, day=day).order_by("number").values_list("pk", "tracking"))
    amounts = dict.fromkeys(tracking, 0)
    account = Account.objects.filter(book=table_id, holder=0, kind=AccountKind.OVER_SHORT).first()
    # Going by the ledger takes in the corrections that were made after a count.
    in_boxes = Transfer.objects.filter(entry__in=Entry.objects.filter(period__in=list(amounts)).values("pk"))
    sums = in_boxes.values_list("entry__period").annotate(
        over=Sum("amount_minor", filter=Q(credit=account), default=0),
        short=Sum("amount_minor", filter=Q(debit=account), default=0),
    )
    amounts |= {box: over - short for box, over, short in (sums if account else ())}
    hands: defaultdict[int | None, dict[str, int]] = defaultdict(dict)
    dealt = Entry.objects.filter(~is_void(), period__in=list(amounts), kind=EntryKind.HAND).exclude(custodian=None)
    for box, dealer_id, how_many in dealt.values_list("period", "custodian").annotate(n=Count("*")):
        hands[box][f"dealer {dealer_id}"] = how_many
    rated = [amounts.pop(box) for box in tracking if tracking[box] in RATED_TRACKING]
    return [BoxRecord(amount, hands[box]) for box, amount in amounts.items()], rated


def _ious(table_id: int, day: date) -> tuple[list[IouRecord], set[str]]:
    """Return the day's requests for commission, and the bettors who were already short. Imports are left out."""
    asked = (
        CommissionPayment.objects.standing()
        .exclude(occasion=CommissionPayment.Occasion.EARLY)
        .filter(position__imported=False)
    )
    rows = asked.filter(entry__book=table_id, entry__gaming_day=day).in_order()
    ious, seen, already_short = [], set(), set()
    bettor_fields = (person_of("position__patron"), "position__origin_id", "position_id")
    for place, dealer_id, owed, paid, *who in rows.values_list(
        original_id("entry__"), "entry__custodian_id", "owed_minor", "paid_minor", *bettor_fields
    ):
        bettor = _bettor(*who)
        ious.append(IouRecord(_dealer(dealer_id), bettor, owed - paid))
        if paid < owed and bettor not in seen:
            whose = Q(position__patron__in=card_ids_of([id_of(bettor)]))
            if type_of(bettor) == "visit":
                whose = Q(position=id_of(bettor)) | Q(position__origin=id_of(bettor))
            last = asked.filter(whose).before(place).in_order().last()
            if last and 0 < last.unpaid_minor <= owed:
                already_short.add(bettor)
        seen.add(bettor)
    return ious, already_short


def read_table_day(table_id: int, day: date) -> TableDay:
    """Read all that the detectors need of a table's day."""
    play = read_play(table_id, day)
    ious, already_short = _ious(table_id, day)
    earlier = _earlier_shoes(table_id, [shoe.number for shoe in play.shoes])
    boxes, rated = _boxes(table_id, day)
    return play._replace(
        earlier_shoes=earlier, boxes=boxes, ious=ious, already_short=already_short, rated_over_shorts=rated
    )
