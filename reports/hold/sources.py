"""Finding the ledger entries behind one amount in a hold report."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from django.db.models import Case, Exists, F, OuterRef, Q, QuerySet, Subquery, Sum, When
from django.db.models.functions import Coalesce

from casino.core.days import ONE_DAY
from casino.staff.models import User
from ledger.models import Account, Entry, Transfer, original_id
from reports.hold.counted import DAY_FLOWS, FLOW_ACCOUNTS
from reports.hold.outstanding import BALANCES, IousInScope
from reports.hold.scope import OF_TABLES, By, Scope
from tables.kinds import AccountKind as Kind
from tables.models import Box, BoxCount, Patron, Table, TrayCount

# These come from the counts, so the transfers of the entries behind them do not add up to them.
FROM_COUNTS = ("drop", "counted_win", "hold_on_drop_pct")
TRACEABLE = (*DAY_FLOWS, *BALANCES, "commission_assessed", "cut_off", "over_short", *FROM_COUNTS)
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
        patron = Patron.objects.filter(card=row.key).values("pk")
        return Q(**{f"{party}__in": patron}) if row.key else Q(**{f"{party}__isnull": True})
    return _NOTHING if row.by is By.BET and row.key != "banker" else Q()


def _boxes(row: TracedRow) -> QuerySet[Box]:
    """Return the boxes whose counts are in the row."""
    boxes = Box.objects.standing().filter(row.scope.on_table("table"), day__range=(row.scope.first, row.scope.last))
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


def _with_amounts(transfers: QuerySet[Transfer], adds: Q) -> QuerySet[Entry]:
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
    return _with_amounts(transfers, credited if figure == "commission_refunds_owed" else debited)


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
    return Entry.objects.filter(Q(pk__in=in_boxes.values("pk")) | openers)


def entries_behind(figure: str, row: TracedRow) -> QuerySet[Entry]:
    """Return the entries behind one of `TRACEABLE`. Unless it is one of `FROM_COUNTS`, their `amount`s add up to it."""
    if row.by and row.by in OF_TABLES:
        tables = Table.objects.filter(row.scope.on_table("pk"), **{str(row.by): row.key})
        row = TracedRow(replace(row.scope, table_ids=tuple(tables.values_list("pk", flat=True))))
    if figure in BALANCES:
        return _behind_a_balance(figure, row)
    if figure in FROM_COUNTS:
        return _behind_counts(figure, row)
    in_boxes, entered = Q(entry__period__in=_boxes(row).values("pk")), _entered_in(row)
    if figure == "cut_off":
        # The play that is in the row's boxes but not its own, less its own that is in other boxes.
        chips, play = FLOW_ACCOUNTS["chips_from_play"]
        dealt = Transfer.objects.filter(_either_way(chips, play), entry__period__isnull=False)
        gained = _between(chips, play)
        return _with_amounts(
            dealt.filter((in_boxes & ~entered) | (entered & ~in_boxes)), (in_boxes & gained) | (~in_boxes & ~gained)
        )
    if figure == "over_short":
        sides, wanted = FLOW_ACCOUNTS[figure], in_boxes
    elif figure == "over_short_while_closed":
        sides, wanted = FLOW_ACCOUNTS["over_short"], entered & Q(entry__period=None)
    elif figure == "commission_assessed":
        sides, wanted = ({Kind.COMMISSION_DUE}, {Kind.COMMISSION_INCOME}), entered
    else:
        sides, wanted = FLOW_ACCOUNTS[figure], entered
    transfers = Transfer.objects.alias(patron=Coalesce("debit__party", "credit__party"))
    return _with_amounts(transfers.filter(_either_way(*sides), wanted, _of_debtor(row, "patron")), _between(*sides))
