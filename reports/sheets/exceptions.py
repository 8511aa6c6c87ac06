"""Voids and overrides: everything on a day that someone had to give a reason for."""

from datetime import date
from typing import Any

from django.db.models import F, OuterRef, Q, Subquery, Sum

from casino.core.house import currency
from ledger.models import Entry
from tables.kinds import EntryKind as Kind
from tables.models import Bet, BoxCount, BuyInVoid, HandVoid, SlipStep, WriteOff

_SLIPS = (Kind.SLIP_VOIDED, Kind.FILL_REVERSED, Kind.CREDIT_REVERSED)
_ALWAYS = (Kind.HAND_VOIDED, Kind.BUY_IN_VOIDED, Kind.WRITTEN_OFF, *_SLIPS)
_NAMES = {Kind.HAND: "override", Kind.BOX_COUNTED: "recount"} | dict.fromkeys(_SLIPS, "slip_voided")


def _amounts(ids: list[int]) -> dict[int, int]:
    """What the house had won on a voided hand, the stakes outside the limits, or what a recount added."""
    before = BoxCount.objects.filter(box=OuterRef("box"), attempt=OuterRef("attempt") - 1).values("counted_minor")
    won = Sum("hand__bets__commission_minor", default=0) - Sum("hand__bets__net_minor", default=0)
    outside = Bet.objects.filter(hand__in=ids, outside_limits=True)
    return {
        **dict(HandVoid.objects.filter(pk__in=ids).values_list("pk").annotate(won=won)),
        **dict(outside.values_list("hand").annotate(staked=Sum("stake_minor"))),
        **dict(BuyInVoid.objects.filter(pk__in=ids).values_list("pk", "buy_in__amount_minor")),
        **dict(SlipStep.objects.filter(pk__in=ids).values_list("pk", "slip__total_minor")),
        **dict(WriteOff.objects.filter(pk__in=ids).values_list("pk", "amount_minor")),
        **dict(BoxCount.objects.filter(pk__in=ids).values_list("pk", F("counted_minor") - Subquery(before))),
    }


def exceptions_sheet(day: date) -> list[dict[str, Any]]:
    recounts = BoxCount.objects.filter(box__day=day, attempt__gt=1).values("pk")
    unusual = Q(kind__in=_ALWAYS) | (Q(kind=Kind.HAND) & ~Q(memo="")) | Q(pk__in=recounts)
    found = Entry.objects.filter(unusual, gaming_day=day).order_by("occurred_at", "pk")
    rows = list(found.values_list("pk", "kind", "occurred_at", "book__table__code", "actor__username", "memo"))
    amounts = _amounts([row[0] for row in rows])
    return [
        {
            "entry_id": entry_id,
            "kind": _NAMES.get(Kind(kind), kind),
            "at": at.isoformat(),
            "table": table,
            "by": actor,
            "amount": currency().text(amounts[entry_id]) if entry_id in amounts else None,
            "reason": reason,
        }
        for entry_id, kind, at, table, actor, reason in rows
    ]
