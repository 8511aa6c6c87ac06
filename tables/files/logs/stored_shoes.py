"""The shoes that earlier imports stored at one table, in the same form as a log's."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import date

from django.utils.functional import cached_property

from tables.files.logs.play import Deal, LoggedBet, LoggedHand
from tables.models import Bet, Hand, Shoe

_DAYS_REMEMBERED = 5
_SHOES_REMEMBERED = 200


class StoredShoe:
    """A stored shoe, with its hands as they were imported. A log is not compared with later corrections."""

    def __init__(self, record: Shoe) -> None:
        self.record = record

    @cached_property
    def _rows(self) -> list[tuple[LoggedHand, bool]]:
        hands = Hand.objects.filter(shoe=self.record, revision=0).order_by("number")
        fields = ("pk", "number", "entry__occurred_at", "entry__gaming_day", "entry__shift", *Deal._fields)
        return [
            (LoggedHand(pk, number, int(at.timestamp()), day.toordinal(), "", Deal(*deal), ()), bool(shift))
            for pk, number, at, day, shift, *deal in hands.values_list(*fields)
        ]

    @cached_property
    def hands(self) -> list[LoggedHand]:
        """The shoe's hands in order of number, without their bets. A stored hand's `key` is its id."""
        return [hand for hand, _ in self._rows]

    @cached_property
    def timed(self) -> bool:
        return all(has_shift for _, has_shift in self._rows)

    def hands_with_bets(self) -> dict[int, LoggedHand]:
        """Return the shoe's hands with their bets, by hand number."""
        bets: defaultdict[int, list[LoggedBet]] = defaultdict(list)
        fields = ("hand_id", "position__seat", "position__patron__card", "wager", "stake_minor")
        for hand_id, seat, card, wager, stake in Bet.objects.filter(hand__shoe=self.record).values_list(*fields):
            bets[hand_id].append(LoggedBet(0, seat, card or "", wager, stake))
        return {hand.number: hand._replace(bets=tuple(bets[hand.key])) for hand in self.hands}


class StoredShoes:
    """Looks up a table's imported shoes. It caches a few days, since a log's shoes come in order of time."""

    def __init__(self, table_id: int) -> None:
        self._table_id = table_id
        self._by_day: dict[int, list[Shoe]] = {}
        self._opened: dict[int, StoredShoe] = {}

    def played_around(self, days: set[int]) -> Iterator[Shoe]:
        """Yield the imported shoes that have a hand on these gaming days or next to them, oldest first."""
        near = sorted({day + step for day in days for step in (-1, 0, 1)})
        shoes = {shoe.pk: shoe for day in near for shoe in self._played_on(day)}
        return (shoes[pk] for pk in sorted(shoes))

    def open(self, record: Shoe) -> StoredShoe:
        if record.pk not in self._opened:
            if len(self._opened) >= _SHOES_REMEMBERED:
                del self._opened[next(iter(self._opened))]
            self._opened[record.pk] = StoredShoe(record)
        return self._opened[record.pk]

    def _played_on(self, day: int) -> list[Shoe]:
        if day not in self._by_day:
            if len(self._by_day) >= _DAYS_REMEMBERED:
                del self._by_day[next(iter(self._by_day))]
            hands = Hand.objects.filter(entry__book_id=self._table_id, entry__gaming_day=date.fromordinal(day))
            self._by_day[day] = list(Shoe.objects.filter(imported=True, pk__in=hands.values("shoe_id")))
        return self._by_day[day]
