"""Working out a count's difference afresh, when a correction or a late hand changes what it should have found."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet, Sum
from django.db.models.functions import Coalesce

from casino.core.db.memo import once_per_snapshot
from ledger.journal import Move
from ledger.models import Account, Entry, Transfer, original_id
from ledger.versions import filed_under, filing
from tables.kinds import TRAYS, AccountKind, ChipSet, EntryKind
from tables.models import Bet, Box, BoxCount, BuyIn, CommissionPayment, Hand, HeldDecision, TrayCount
from tables.transaction import TableTransaction


def _counts() -> QuerySet[TrayCount]:
    return TrayCount.objects.standing().in_order().select_related("entry")


def opener_of(box: Box) -> TrayCount:
    """Return the count with which a box went on, as it now stands."""
    return _counts().get(pk__in=filed_under(box.opener_id).values("pk"))


def box_before(box: Box) -> Box | None:
    return Box.objects.standing().filter(table=box.table_id, number__lt=box.number).order_by("number").last()


def box_after(box: Box) -> Box | None:
    return Box.objects.standing().filter(table=box.table_id, number__gt=box.number).order_by("number").first()


def closer_of(box: Box) -> TrayCount | None:
    return _counts().filter(box=box, closes_box=True).first()


def count_since(entry: Entry, *, counted_by: TrayCount | None = None) -> TrayCount | None:
    """Return the first count that covers an entry. For a late hand, give the count that it was entered under."""
    place = (counted_by.entry if counted_by else entry).original_id
    counts = _counts().filter(box=entry.period) if entry.period else ()
    return next((count for count in counts if count.entry.original_id >= place), None)


def entered_after_their_count(among: Q) -> Iterator[QuerySet[Any]]:
    """Yield the hands with bets, buy-ins and commission that came after their count with no pit boss's reason."""
    for model in (Hand, BuyIn, CommissionPayment):
        late = model.objects.filter(among, counted_by__isnull=False, entry__corrects=None)
        if not late.exists():
            continue
        moved_chips = {
            Hand: Exists(Bet.objects.filter(hand=OuterRef("pk"))),
            BuyIn: Q(rating=None),
            CommissionPayment: Q(paid_minor__gt=0),
        }[model]
        decided = Exists(HeldDecision.objects.filter(result=OuterRef("pk"), outcome=HeldDecision.Outcome.BOOKED))
        # A rated tray has no over/short, so a late entry changes none until the box has been counted too.
        box_counted = Exists(BoxCount.objects.filter(box=OuterRef("counted_by__box"), pk__lt=OuterRef("pk")))
        yield late.filter(moved_chips, ~decided, ~Q(counted_by__box__tracking=Box.Tracking.RATED) | box_counted)


def net_into(kind: AccountKind | Collection[AccountKind], entries: Q, by: str | Coalesce) -> Counter[int]:
    """Return what some entries have debited to one or more kinds of account, less what they have credited."""
    kinds = [kind] if isinstance(kind, str) else list(kind)
    net: Counter[int] = Counter()
    for side, sign in (("debit", 1), ("credit", -1)):
        transfers = Transfer.objects.filter(entries, **{f"{side}__kind__in": kinds})
        for key, total in transfers.values_list(by).annotate(total=Sum("amount_minor")):
            net[key] += sign * total
    return net


class TrayHistory:
    """One set of a tray's chips while a box was on the table, as if every entry had been right the first time."""

    def __init__(self, box: Box, chip_set: ChipSet = ChipSet.CASH) -> None:
        self._chip_set = chip_set
        self.opener, self.counts = opener_of(box), list(_counts().filter(box=box))
        in_box = Entry.objects.filter(period=box.pk)
        counts = set(TrayCount.objects.filter(box=box).values_list(original_id("entry__"), flat=True))
        counted_by: dict[int, int] = {}
        for model in (Hand, BuyIn, CommissionPayment):
            early = model.objects.filter(pk__in=in_box.values("pk"), counted_by__isnull=False)
            counted_by.update(early.values_list("pk", original_id("counted_by__entry__")))
        moved = net_into(TRAYS[chip_set], Q(entry__period=box.pk), "entry")
        # Each change comes before the count whose place is given with it, and after any earlier count.
        self._changes = [
            (counted_by.get(reverses or pk, place), moved[pk])
            for pk, reverses, place in in_box.values_list("pk", "reverses", original_id())
            if moved[pk] and place not in counts
        ]

    def before(self, place: int) -> int:
        """Return what the books put in the tray at this place in the order of events."""
        last = [self.opener, *(count for count in self.counts if count.entry.original_id < place)][-1]
        since = last.entry.original_id
        return last.found[self._chip_set] + sum(amount for at, amount in self._changes if since < at <= place)


def posted_to_tray(counts: list[TrayCount], chip_set: ChipSet | None = None) -> Counter[int]:
    """Return what each count has added to the tray, with its voids and restatements, by its original id.

    That is of both sets of chips together, unless one is given.
    """
    entries = _with_corrections(count.entry.original_id for count in counts)
    return net_into(TRAYS[chip_set] if chip_set else TRAYS.values(), Q(entry__in=entries), original_id("entry__"))


def _with_corrections(original_ids: Iterable[int]) -> QuerySet[Any]:
    places = list(original_ids)
    return Entry.objects.filter(Q(pk__in=places) | Q(corrects__in=places)).values("pk")


@once_per_snapshot
def sets_at(table_id: int) -> list[ChipSet]:
    """Return the sets of chips that a table has ever had."""
    has_rolling = Account.objects.filter(book=table_id, holder=0, kind=AccountKind.ROLLING_TRAY).exists()
    return list(ChipSet) if has_rolling else [ChipSet.CASH]


def unposted_differences(box: Box) -> Iterator[tuple[TrayCount, ChipSet, int]]:
    """Yield each count of this box's tray and set of chips, with the over/short that has still to be posted."""
    for chip_set in sets_at(box.table_id):
        tray = TrayHistory(box, chip_set)
        expected = [(count, tray.before(count.entry.original_id)) for count in tray.counts]
        if tray.opener.purpose == TrayCount.Purpose.OPENER and (earlier := box_before(box)):
            expected += [(tray.opener, closer.found[chip_set]) for closer in [closer_of(earlier)] if closer]
        posted = posted_to_tray([count for count, _ in expected], chip_set)
        for count, expected_minor in expected:
            yield count, chip_set, count.found[chip_set] - expected_minor - posted[count.entry.original_id]


def restate(tx: TableTransaction, entry: Entry, moves: list[Move], memo: str) -> None:
    """Add to what an entry posted, on its own day."""
    stamp = tx.stamp_like(filing(entry))
    tx.post(EntryKind.RESTATED, moves=moves, stamp=stamp, memo=memo, corrects=entry.original_id)


def tray_difference_goes_to(box: Box | None) -> AccountKind:
    """Return the account for what a count of the tray finds beyond the books. An opener has no box."""
    return AccountKind.RATED_WIN if box and box.is_rated else AccountKind.OVER_SHORT


def unrecorded_cash_minor(box: Box) -> int:
    """Return a counted box's cash beyond its buy-ins and marker payments. It is negative if the box is short."""
    latest = box.counts.standing().order_by("attempt").last()
    of_counts = Q(entry__in=_with_corrections(box.counts.values_list(original_id("entry__"), flat=True)))
    recorded = net_into(AccountKind.DROP_BOX, Q(entry__period=box.pk) & ~of_counts, "entry__period")
    return latest.counted_minor - recorded.total() if latest else 0


def misposted_win(box: Box) -> Iterator[tuple[Entry, int]]:
    """Yield each count of a box or its tray that has too much in over/short, and how much of that is game win.

    A rated tray's whole change is game win, and so is a rated box's cash beyond the records.
    """
    counts = list(_counts().filter(box=box))
    due = posted_to_tray(counts) if box.is_rated else Counter[int]()
    in_box = Q(entry__period=box.pk)
    posted = net_into(AccountKind.RATED_WIN, in_box, original_id("entry__"))
    found = [(count.entry, due[count.entry.original_id] + posted.pop(count.entry.original_id, 0)) for count in counts]
    if first := _first_count(box):
        found.append((first.entry, posted.total() + (max(0, unrecorded_cash_minor(box)) if box.is_rated else 0)))
    return ((entry, amount_minor) for entry, amount_minor in found if amount_minor)


def _first_count(box: Box) -> BoxCount | None:
    return box.counts.standing().select_related("entry").order_by("attempt").first()


def restate_counts(tx: TableTransaction, box: Box, memo: str) -> None:
    """Leave the tray and the box's cash as they were counted, and put any change into over/short or game win."""
    for count, chip_set, difference in list(unposted_differences(box)):
        if difference:
            other = tx.account(tray_difference_goes_to(box if count.box_id else None))
            restate(tx, count.entry, [Move(tx.tray_of(chip_set), other, difference)], memo)
    if first := _first_count(box):
        cash = tx.journal.account(AccountKind.DROP_BOX, box.pk)
        if cash.balance_minor:
            restate(tx, first.entry, [Move(tx.account(AccountKind.OVER_SHORT), cash, cash.balance_minor)], memo)
    for entry, amount_minor in list(misposted_win(box)):
        move = Move(tx.account(AccountKind.OVER_SHORT), tx.account(AccountKind.RATED_WIN), amount_minor)
        restate(tx, entry, [move], memo)
