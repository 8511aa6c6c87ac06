"""Finding the ledger entries behind one amount in a hold report."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from django.db.models import Case, Exists, F, OuterRef, Q, QuerySet, Subquery, Sum, When
from django.db.models.functions import Coalesce

from casino.core.days import ONE_DAY
from casino.staff.models import User
from ledger.models import Account, Entry, Transfer, original_id
from reports.hold.counted import DAY_FLOWS, FLOW_ACCOUNTS, LEFT_UNPAID, CountsInScope
from reports.hold.outstanding import BALANCES, IousInScope
from reports.hold.scope import OF_TABLES, RATED_PLAY, By, Cut, Scope
from tables.kinds import AccountKind as Kind
from tables.models import RATED_TRACKING, Box, BoxCount, PastDay, Patron, Table, TrayCount
from tables.patrons.people import with_other_cards

# These come from the counts, so the transfers of the entries behind them do not add up to them.
FROM_COUNTS = ("drop", "counted_win", "hold_on_drop_pct")
TRACEABLE = (*DAY_FLOWS, *BALANCES, "commission_assessed", "cut_off", "over_short", *FROM_COUNTS)
# The actual win of a row that has no keyed bets. Any other row's is traced through its hands.
RATED_WIN = "rated_win"
_NOTHING = Q(pk__in=[])


@dataclass(frozen=True)
class TracedRow:
    """A row of a report, by the name that it shows; `key` is empty for the unknown shift, dealer or patron.

    With no `by` it is the total, and so is a table's or a day's row once the scope is narrowed to it.
    """

    scope: Scope
    by: By | None = None
    key: str = ""


def _between(debits: Collection[str], credits: Collection[str]) -> Q:
    return Q(debit__kind__in=debits, credit__kind__in=credits)


def _either_way(some: Collection[str], others: Collection[str] = tuple(Kind)) -> Q:
    return _between(some, others) | _between(others, some)


def _entered_in(row: TracedRow) -> Q:
    """Match the transfers that were entered on the row's days, in its shift or under its dealer."""
    entered = row.scope.entries("entry__")
    if row.by is By.SHIFT:
        return entered & Q(entry__shift=row.key)
    if row.by is By.DEALER:
        return entered & Q(entry__custodian__username=row.key) if row.key else entered & Q(entry__custodian=None)
    return entered


def _of_debtor(row: TracedRow, party: str) -> Q:
    """Match the records whose `party` is the row's patron. By bet, only Banker matches: it alone pays commission."""
    if row.by is By.PATRON:
        patron = with_other_cards(Patron.objects.filter(card=row.key)).values("pk")
        return Q(**{f"{party}__in": patron}) if row.key else Q(**{f"{party}__isnull": True})
    return _NOTHING if row.by is By.BET and row.key != "banker" else Q()


def _keyed_boxes(row: TracedRow, boxes: QuerySet[Box]) -> QuerySet[Box]:
    if row.by is By.SHIFT:
        return boxes.filter(shift=row.key)
    if row.by is By.DEALER:
        # A box is a dealer's if all its play was, or if it had none and was taken off under them.
        dealer = User.objects.filter(username=row.key).values("pk")
        theirs = Q(entry__custodian__in=dealer) if row.key else Q(entry__custodian=None)
        play = Transfer.objects.filter(_either_way(*FLOW_ACCOUNTS["chips_from_play"]), entry__period=OuterRef("pk"))
        closed = TrayCount.objects.standing().filter(theirs, box=OuterRef("pk"), closes_box=True)
        return boxes.filter(~Exists(play.exclude(theirs)), Exists(play) | Exists(closed))
    return boxes.none() if row.by in (By.BET, By.PATRON) else boxes


def _boxes_in(scope: Scope) -> QuerySet[Box]:
    return Box.objects.standing().filter(scope.on_table("table"), day__range=(scope.first, scope.last))


def _rated_boxes(row: TracedRow) -> QuerySet[Box]:
    """Return the rated boxes whose play is in the row. By patron it is all of them, each for that patron's part."""
    boxes = _boxes_in(row.scope).filter(tracking__in=RATED_TRACKING)
    if row.by is By.SHIFT or row.by is By.DEALER:
        counts, cut = CountsInScope(row.scope, []), Cut(row.by)
        key = row.key
        if row.by is By.DEALER and key:
            key = str(User.objects.filter(username=key).values_list("pk", flat=True).first())
        ids = boxes.values_list("pk", flat=True)
        return boxes.filter(pk__among=[pk for pk in ids if counts.cell_of_rated(pk, cut).row(cut).key == key])
    return boxes.none() if row.by is By.BET and row.key != RATED_PLAY else boxes


def _boxes(row: TracedRow) -> QuerySet[Box]:
    """Return the boxes whose counts are in the row."""
    keyed = _keyed_boxes(row, _boxes_in(row.scope).exclude(tracking__in=RATED_TRACKING))
    if row.by in (By.BET, By.PATRON):
        return keyed
    return Box.objects.filter(Q(pk__in=keyed.values("pk")) | Q(pk__in=_rated_boxes(row).values("pk")))


def _left_unpaid(row: TracedRow) -> Q:
    """Match the commission that was left unpaid at rated tables, which goes wherever its box does."""
    debtor = _of_debtor(row, "patron") if row.by is By.PATRON else Q()
    return Q(entry__kind__in=LEFT_UNPAID, entry__period__in=_rated_boxes(row).values("pk")) & debtor


def _behind_assessed(row: TracedRow) -> QuerySet[Entry]:
    sides = {Kind.COMMISSION_DUE}, {Kind.COMMISSION_INCOME, Kind.PROMOTIONS}
    on_bets = _entered_in(row) & _of_debtor(row, "patron") & ~Q(entry__kind__in=LEFT_UNPAID)
    return with_amounts(_transfers().filter(_either_way(*sides), on_bets | _left_unpaid(row)), _between(*sides))


def _behind_rated_win(row: TracedRow) -> QuerySet[Entry]:
    """Return the counts that gave the row's rated boxes their win, and the commission that was left unpaid there."""
    of_counts = _either_way([Kind.RATED_WIN]) & Q(entry__period__in=_rated_boxes(row).values("pk"))
    earned = Q(credit__kind__in=(Kind.RATED_WIN, Kind.COMMISSION_INCOME))
    unpaid = _left_unpaid(row) & _either_way([Kind.COMMISSION_INCOME])
    return with_amounts(_transfers().filter(of_counts | unpaid), earned)


def _transfers() -> QuerySet[Transfer]:
    return Transfer.objects.alias(patron=Coalesce("debit__party", "credit__party"))


def with_amounts(transfers: QuerySet[Transfer], adds: Q) -> QuerySet[Entry]:
    """Return these transfers' entries, each with an `amount`: its transfers that match `adds`, less the rest."""
    signed = Case(When(adds, then=F("amount_minor")), default=-F("amount_minor"))
    own = transfers.filter(entry=OuterRef("pk")).values("entry").annotate(total=Sum(signed)).values("total")
    return Entry.objects.filter(pk__in=transfers.values("entry")).annotate(amount=Subquery(own))


def _behind_a_balance(figure: str, row: TracedRow) -> QuerySet[Entry]:
    """Return every entry, at any table, that had moved the IOUs which make up the balance."""
    day = row.scope.first - ONE_DAY if figure == "commission_brought_forward" else row.scope.last
    signs = {"commission_outstanding": (True,), "commission_refunds_owed": (False,)}.get(figure, (True, False))
    ids = [iou.account_id for iou, owed in IousInScope(row.scope).at_end_of(day).items() if (owed > 0) in signs]
    ious = Account.objects.filter(_of_debtor(row, "party"), pk__among=ids).values("pk")
    debited, credited = Q(debit__in=ious), Q(credit__in=ious)
    transfers = Transfer.objects.filter(debited | credited, entry__gaming_day__lte=day)
    return with_amounts(transfers, credited if figure == "commission_refunds_owed" else debited)


def _behind_counts(figure: str, row: TracedRow) -> QuerySet[Entry]:
    """Return the counts of the row's boxes, and the other entries that go into their drop or counted win."""
    boxes = _boxes(row).values("pk")
    moved = _either_way([Kind.DROP_BOX]) | _either_way([Kind.MARKERS], [Kind.TRAY])
    counts = Q(original__in=BoxCount.objects.filter(box__in=boxes).values("pk"))
    openers = _NOTHING
    if figure != "drop":
        moved |= _either_way([Kind.CAGE])
        counts |= Q(original__in=TrayCount.objects.filter(box__in=boxes, closes_box=True).values("pk"))
        first_made = boxes.values("opener")
        openers = Q(pk__in=first_made) | Q(corrects__in=first_made)
    in_boxes = Entry.objects.alias(original=original_id()).filter(
        counts | Exists(Transfer.objects.filter(moved, entry=OuterRef("pk"))), period__in=boxes
    )
    # A past day that was brought in is in the row of no shift and of no dealer.
    past = PastDay.objects.standing().filter(row.scope.on_table("table"), day__range=(row.scope.first, row.scope.last))
    has_past = figure in ("drop", "counted_win") and not row.key and row.by not in (By.BET, By.PATRON)
    brought_in = Q(pk__in=past.values("pk")) if has_past else _NOTHING
    return Entry.objects.filter(Q(pk__in=in_boxes.values("pk")) | openers | brought_in)


def entries_behind(figure: str, row: TracedRow) -> QuerySet[Entry]:
    """Return the entries behind `RATED_WIN` or one of `TRACEABLE`. Except for `FROM_COUNTS`, their `amount`s add up."""
    if row.by and row.by in OF_TABLES:
        tables = Table.objects.filter(row.scope.on_table("pk"), **{str(row.by): row.key})
        row = TracedRow(replace(row.scope, table_ids=tuple(tables.values_list("pk", flat=True))))
    if figure in BALANCES:
        return _behind_a_balance(figure, row)
    if figure == RATED_WIN:
        return _behind_rated_win(row)
    if figure == "commission_assessed":
        return _behind_assessed(row)
    if figure in FROM_COUNTS:
        return _behind_counts(figure, row)
    in_boxes, entered = Q(entry__period__in=_boxes(row).values("pk")), _entered_in(row)
    if figure == "cut_off":
        # The play that is in the row's boxes but not its own, less its own that is in other boxes.
        chips, play = FLOW_ACCOUNTS["chips_from_play"]
        dealt = Transfer.objects.filter(_either_way(chips, play), entry__period__isnull=False)
        gained = _between(chips, play)
        return with_amounts(
            dealt.filter((in_boxes & ~entered) | (entered & ~in_boxes)), (in_boxes & gained) | (~in_boxes & ~gained)
        )
    if figure == "over_short":
        sides, wanted = FLOW_ACCOUNTS[figure], in_boxes
    elif figure == "over_short_while_closed":
        sides, wanted = FLOW_ACCOUNTS["over_short"], entered & Q(entry__period=None)
    else:
        sides, wanted = FLOW_ACCOUNTS[figure], entered
    return with_amounts(_transfers().filter(_either_way(*sides), wanted, _of_debtor(row, "patron")), _between(*sides))
