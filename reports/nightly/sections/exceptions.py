"""A day's exceptions: the voids, corrections and overrides for which someone had to give a reason."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import date
from typing import Any

from django.db.models import BigIntegerField, Exists, F, OuterRef, Q, QuerySet, Subquery, Sum
from django.db.models.functions import Abs, Coalesce

from ledger.models import Entry, Record
from reports.schema import ExceptionRow, as_amount
from tables.approvals.requests import ApprovalKind, approvals_of
from tables.custody.restating import entered_after_their_count, net_into
from tables.kinds import TRAYS, VOIDS, AccountKind
from tables.kinds import EntryKind as Kind
from tables.models import (
    Amendment,
    ApprovalDecision,
    Bet,
    BoxCount,
    BuyIn,
    BuyInVoid,
    CommissionPayment,
    DebtSettlement,
    FrontMoneySlip,
    Hand,
    HeldDecision,
    ImportPart,
    Marker,
    MarkerPayment,
    OpeningIou,
    PastDay,
    Rating,
    Roll,
    Slip,
    SlipStep,
    TrayCount,
    TripSettlement,
    WriteOff,
    made_in,
)

_SLIPS = (Kind.SLIP_VOIDED, Kind.FILL_REVERSED, Kind.CREDIT_REVERSED)
_ALWAYS = (
    *VOIDS - {Kind.BOX_VOIDED},
    Kind.VOID_TAKEN_BACK,
    Kind.AMENDED,
    Kind.WRITTEN_OFF,
    Kind.HELD_BOOKED,
    Kind.HELD_DISMISSED,
)
_NAMES = {Kind.HAND: "override", Kind.BOX_COUNTED: "recount"} | dict.fromkeys(_SLIPS, "slip_voided")
# The amount that each kind of record states, which is listed beside its void.
_STATED: dict[type[Record], Any] = {
    Hand: Sum("bets__commission_minor", default=0) - Sum("bets__net_minor", default=0),
    TrayCount: F("total_minor"),
    BoxCount: F("counted_minor"),
    PastDay: F("win_minor"),
    Slip: F("total_minor"),
    SlipStep: F("slip__total_minor"),
    CommissionPayment: F("paid_minor"),
    Rating: Coalesce("cash_in_minor", 0, output_field=BigIntegerField()),
    TripSettlement: F("commission_minor") + F("rebate_minor"),
    **dict.fromkeys((FrontMoneySlip, Roll), Abs("amount_minor")),
    **dict.fromkeys((BuyIn, Marker, MarkerPayment, OpeningIou, DebtSettlement, WriteOff), F("amount_minor")),
}


def _stated(void_of: dict[int, int]) -> dict[int, int]:
    """Return the amounts that some records state. `void_of` maps each record to the id under which to return it."""
    amounts: dict[int, int] = {}
    kinds = set(Entry.objects.filter(pk__among=void_of).values_list("kind", flat=True)) if void_of else set()
    for model, stated in _STATED.items():
        if kinds.intersection(model.entry_kinds):
            found = model.objects.filter(pk__among=void_of).values_list("pk").annotate(stated=stated)
            amounts |= {void_of[pk]: amount for pk, amount in found}
    return amounts


def _amounts(ids: list[int], voids: dict[int, int]) -> dict[int, int]:
    """Return the amount to list with each exception, by its entry's id.

    It is what a voided or booked entry stated, the stakes outside the limits, or what a recount added.
    """
    if not ids:
        return {}
    before = BoxCount.objects.standing().filter(box=OuterRef("box"), attempt=OuterRef("attempt") - 1)
    added = F("counted_minor") - Subquery(before.values("counted_minor"))
    outside = Bet.objects.filter(hand__in=ids, outside_limits=True)
    amounts = {
        **dict(outside.values_list("hand").annotate(staked=Sum("stake_minor") + Sum("coupon_minor"))),
        **dict(SlipStep.objects.filter(pk__in=ids).values_list("pk", "slip__total_minor")),
        **dict(WriteOff.objects.filter(pk__in=ids).values_list("pk", "amount_minor")),
        **dict(BoxCount.objects.filter(pk__in=ids).values_list("pk", added)),
    }
    booked = HeldDecision.objects.filter(pk__in=ids, result__isnull=False).values_list("result", "pk")
    return amounts | _stated(voids) | _stated(dict(booked))


def _corrected_to(voids: dict[int, int]) -> dict[int, int]:
    """Return the amount that each voided entry's replacement states, if it has one, by the id of the void."""
    if not voids:
        return {}
    following = Entry.objects.filter(
        book=OuterRef("book"),
        corrects=OuterRef("corrects"),
        kind=OuterRef("reverses__kind"),
        pk__gt=OuterRef("pk"),
    )
    found = Entry.objects.filter(pk__among=voids.values()).values_list(
        Subquery(following.order_by("pk").values("pk")[:1]), "pk"
    )
    return _stated({replacement: void for replacement, void in found if replacement})


def _cash_in_corrected(ids: list[int]) -> tuple[dict[int, int], dict[int, int]]:
    """Return the old and the new cash in, by entry, for each of these corrections that changed a rating's."""
    amendments = Amendment.objects.filter(pk__among=ids).values_list("pk", "was", "now")
    found = [(pk, was["cash_in_minor"], now["cash_in_minor"]) for pk, was, now in amendments if "cash_in_minor" in now]
    return {pk: was or 0 for pk, was, _ in found}, {pk: now or 0 for pk, _, now in found}


def _entered_after_counts(day: date) -> Iterator[ExceptionRow]:
    """Yield a row for each person and table with entries that came after their count, and what they put in the tray."""
    fields = ("entry__book__table__code", "entry__actor__username", "pk", "entry__occurred_at")
    grouped = defaultdict(list)
    for records in entered_after_their_count(Q(entry__gaming_day=day)):
        for table, actor, pk, at in records.values_list(*fields):
            grouped[table, actor].append((at, pk))
    for (table, actor), entries in grouped.items():
        at, first = min(entries)
        into_tray = net_into(TRAYS.values(), Q(entry__in=[pk for _, pk in entries]), "entry")
        yield ExceptionRow(
            entry_id=first,
            kind="entered_after_count",
            at=at.isoformat(),
            table=table,
            by=actor,
            amount=as_amount(into_tray.total()),
            reason="",
        )


def _limits_approved(day: date) -> Iterator[ExceptionRow]:
    given = ApprovalDecision.objects.filter(entry__gaming_day=day, outcome=ApprovalDecision.Outcome.APPROVED)
    of_limits = given.filter(request__kind__in=[ApprovalKind.CREDIT_LIMIT, ApprovalKind.APPROVAL_LIMIT])
    for decision in of_limits.select_related("entry__actor", "request__entry__actor").defer("request__terms"):
        asked = decision.request
        yield ExceptionRow(
            entry_id=decision.pk,
            kind=f"{asked.kind}_raised",
            at=decision.occurred_at.isoformat(),
            table=None,
            by=str(asked.entry.actor),
            amount=None if asked.amount_minor is None else as_amount(asked.amount_minor),
            approved_by=str(decision.entry.actor),
            reason=f"{asked.entry.memo} {decision.entry.memo}".strip(),
        )


def _imports_undone(voids: QuerySet[Entry]) -> Iterator[ExceptionRow]:
    """Yield one row for all the voids with which an import was undone at a table, with the win that they took out."""
    won = net_into(AccountKind.LOGGED_CHIPS, Q(entry__in=voids.values("pk")), "entry")
    past_wins = voids.filter(kind=Kind.HISTORY_VOIDED).values_list(
        "pk", Subquery(PastDay.objects.filter(pk=OuterRef("reverses")).values("win_minor"))
    )
    won.subtract(dict(past_wins))
    grouped = defaultdict(list)
    for pk, at, *row in voids.order_by("pk").values_list(
        "pk", "occurred_at", "book__table__code", "actor__username", "memo"
    ):
        grouped[tuple(row)].append((pk, at))
    for (table, actor, reason), entries in grouped.items():
        (first, at), win_minor = entries[0], -sum(won[pk] for pk, _ in entries)
        yield ExceptionRow(
            entry_id=first,
            kind="import_undone",
            at=at.isoformat(),
            table=table,
            by=actor,
            amount=as_amount(win_minor),
            reason=reason,
        )


def exceptions_on(day: date) -> list[ExceptionRow]:
    recounts = BoxCount.objects.standing().filter(box__day=day, attempt__gt=1).values("pk")
    unusual = Q(kind__in=_ALWAYS) | (Q(kind=Kind.HAND) & ~Q(memo=""))
    found = Entry.objects.filter(Q(unusual, gaming_day=day) | Q(pk__in=recounts)).order_by("occurred_at", "pk")
    # A rating's own buy-ins are voided whenever its cash in falls. After the box's count, that could hide a shortage.
    after_count = Exists(BoxCount.objects.filter(box=OuterRef("entry__period"), pk__lt=OuterRef("pk")))
    routine = BuyInVoid.objects.filter(~after_count, entry__gaming_day=day, buy_in__rating__isnull=False)
    # These kinds of import can be large, and undoing one moves nothing that was counted.
    undoings = ImportPart.objects.filter(undoes__isnull=False)
    found, undone = found.exclude(pk__in=routine.values("pk")), list[ExceptionRow]()
    if undoings.exists():
        of_old_play = made_in(undoings.filter(of_import__kind__in=("history", "ratings"))) & Q(period=None)
        undoing = made_in(undoings.filter(of_import__kind="hands")) | of_old_play
        found = found.exclude(undoing)
        undone += _imports_undone(Entry.objects.filter(undoing, gaming_day=day, kind__in=VOIDS))
    fields = ("pk", "kind", "occurred_at", "book__table__code", "actor__username", "memo", "reverses")
    rows = list(found.values_list(*fields))
    voids = {row[-1]: row[0] for row in rows if row[-1]}
    cash_was, cash_now = _cash_in_corrected([row[0] for row in rows if row[1] == Kind.AMENDED])
    amounts, corrected_to = _amounts([row[0] for row in rows], voids) | cash_was, _corrected_to(voids) | cash_now
    approved = approvals_of([row[0] for row in rows])
    listed = [
        ExceptionRow(
            entry_id=entry_id,
            kind=_NAMES.get(Kind(kind), kind),
            at=at.isoformat(),
            table=table,
            by=actor,
            amount=as_amount(amounts[entry_id]) if entry_id in amounts else None,
            corrected_to=as_amount(corrected_to[entry_id]) if entry_id in corrected_to else None,
            approved_by=str(approved[entry_id].entry.actor) if entry_id in approved else None,
            reason=reason,
        )
        for entry_id, kind, at, table, actor, reason, _ in rows
    ]
    return sorted(
        [*listed, *undone, *_entered_after_counts(day), *_limits_approved(day)], key=lambda row: (row.at, row.entry_id)
    )
