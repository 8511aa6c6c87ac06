"""Sharing a payment among debts. What it cannot put against an open debt recovers one that was written off."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from django.db.models import Sum

from ledger.journal import Move, OpenAccount
from ledger.models import Entry, Transfer, original_id
from tables.kinds import AccountKind
from tables.models import Position
from tables.transaction import BookTransaction

WRITTEN_OFF_TO = {
    AccountKind.COMMISSION_DUE: AccountKind.COMMISSION_WRITE_OFFS,
    AccountKind.PATRON_ADJUSTMENTS: AccountKind.ADJUSTMENT_WRITE_OFFS,
    AccountKind.MARKERS: AccountKind.MARKER_WRITE_OFFS,
}


class Shares(NamedTuple):
    """What a payment put against each account, and how much of that had been written off."""

    paid: Counter[int]
    recovered: Counter[int]


def written_off_minor(account_ids: Collection[int]) -> Counter[int]:
    """Return what has been written off each debt and not recovered."""
    totals: Counter[int] = Counter()
    for side, other, sign in (("credit", "debit", 1), ("debit", "credit", -1)) if account_ids else ():
        where = {f"{side}__among": account_ids, f"{other}__kind__in": WRITTEN_OFF_TO.values()}
        for account, total in Transfer.objects.filter(**where).values_list(side).annotate(total=Sum("amount_minor")):
            totals[account] += sign * total
    return +totals


def arose(holders: Collection[int]) -> dict[int, tuple[datetime, int]]:
    """Map each debt's holder to a key that sorts by when the debt arose, which may be long before it was entered."""
    entries = Entry.objects.filter(pk__among=holders).values_list("pk", "occurred_at", original_id())
    corrected = Position.objects.filter(pk__among=holders, corrected_time__isnull=False)
    times = dict(corrected.values_list("pk", "corrected_time"))
    return {holder: (times.get(holder) or at, place) for holder, at, place in entries}


def share_out(
    amount_minor: int, debts: Sequence[int], balances: Mapping[int, int], written_off: Mapping[int, int]
) -> Shares:
    """Share a payment among debts in order: open balances first, then amounts written off. Some may be left over."""
    shares = Shares(Counter(), Counter())
    for owing, tallies in ((balances, [shares.paid]), (written_off, shares)):
        for debt in debts:
            if part := min(amount_minor, max(0, owing.get(debt, 0))):
                amount_minor -= part
                for tally in tallies:
                    tally[debt] += part
    return shares


def payment_moves(tx: BookTransaction, into: OpenAccount, debts: Collection[OpenAccount], shares: Shares) -> list[Move]:
    """Return a payment's transfers. A recovery first puts the debt back, so that it is paid like any other."""
    recovered = [debt for debt in debts if shares.recovered[debt.id]]
    return [
        *(Move(debt, write_off_account(tx, debt), shares.recovered[debt.id]) for debt in recovered),
        *(Move(into, debt, shares.paid[debt.id]) for debt in debts),
    ]


def write_off_account(tx: BookTransaction, debt: OpenAccount) -> OpenAccount:
    return tx.account(WRITTEN_OFF_TO[AccountKind(debt.kind)])
