"""Checks of what patrons owe and are owed: commission IOUs, refunds, and chips due after a correction."""

from collections import Counter
from collections.abc import Collection, Iterator
from datetime import date

from django.db.models import Exists, Max, OuterRef, Q, Sum

from casino.core.sentences import Sentence
from ledger.findings import Finding, fault, money, warning
from ledger.models import Account, Transfer
from reports.hold.scope import Scope
from tables.credit import debts
from tables.kinds import AccountKind, EntryKind
from tables.models import Bet, CommissionPayment, HandVoid, OpeningIou, Position, Table
from tables.patrons.cards import mention


def _commission_on_bets(holders: list[int]) -> Counter[int]:
    moved = Position.objects.filter(origin__among=holders).values_list("pk", "origin_id")
    holder_of, totals = {holder: holder for holder in holders} | dict(moved), Counter[int]()
    standing = ~Exists(HandVoid.objects.filter(hand=OuterRef("hand_id")))
    bets = Bet.objects.filter(standing, position__among=holder_of, commission_minor__gt=0)
    for position, total in bets.values_list("position").annotate(total=Sum("commission_minor")):
        totals[holder_of[position]] += total
    return totals


def _commission_charged(ious: list[int]) -> Counter[int]:
    totals: Counter[int] = Counter()
    for side, other, sign in (("debit", "credit", 1), ("credit", "debit", -1)):
        transfers = Transfer.objects.filter(**{f"{side}__among": ious, f"{other}__kind": AccountKind.COMMISSION_INCOME})
        for account, total in transfers.values_list(side).annotate(total=Sum("amount_minor")):
            totals[account] += sign * total
    return totals


def check_ious(account_ids: Collection[int]) -> Iterator[Finding]:
    """Check that each IOU is in its patron's name, and was charged exactly the commission on their standing bets."""
    accounts = Account.objects.filter(id__among=account_ids, kind=AccountKind.COMMISSION_DUE)
    if not (ious := list(accounts.values_list("pk", "holder", "party"))):
        return
    holders = [holder for _, holder, _ in ious]
    patrons = dict(Position.objects.filter(pk__among=holders).values_list("pk", "patron_id"))
    patrons |= OpeningIou.objects.filter(pk__among=holders).values_list("pk", "patron_id")
    on_bets, charged = _commission_on_bets(holders), _commission_charged([pk for pk, _, _ in ious])
    left_unpaid = OpeningIou.objects.standing().filter(pk__among=holders, entry__kind=EntryKind.UNPAID_COMMISSION)
    on_bets.update(dict(left_unpaid.values_list("pk", "amount_minor")))
    for pk, holder, party in ious:
        if patrons.get(holder, 0) != party:
            text = "Account {account} is not in the name of position {entry_id}'s patron."
            yield fault("iou_wrong", text, holder, facts=(pk,), account=pk)
        elif charged[pk] != on_bets[holder]:
            text = "Position {entry_id} was charged {charged} in commission, but its bets come to {due}."
            facts = (charged[pk], on_bets[holder])
            yield fault("iou_wrong", text, holder, facts=facts, charged=money(charged[pk]), due=money(on_bets[holder]))


def check_debts(table: Table, scope: Scope) -> Iterator[Finding]:
    """Warn of each open debt, dated on the last day in scope on which its balance moved or a payment fell short."""
    accounts = debts.open_debts().filter(book=table.pk).exclude(kind=AccountKind.MARKERS, balance_minor__gt=0)
    found = debts.describe(accounts) if accounts.exists() else []
    by_id = accounts.in_bulk() if found else {}
    for debt in found:
        account = by_id[debt.id]
        theirs = Q(position=account.holder) | Q(position__origin=account.holder)
        asked = CommissionPayment.objects.standing().filter(theirs, scope.entries("entry__"))
        last_asked = asked.exclude(occasion=CommissionPayment.Occasion.EARLY).select_related("entry").in_order().last()
        short_on = last_asked.entry.gaming_day if last_asked and last_asked.unpaid_minor else None
        moves = Transfer.objects.filter(
            Q(debit=debt.id) | Q(credit=debt.id), entry__gaming_day__range=(scope.first, scope.last)
        )
        moved_on = moves.aggregate(day=Max("entry__gaming_day"))["day"]
        # An IOU that a seated patron has not yet been asked for is just play going on.
        running = debt.at_table and debt.kind == "commission" and debt.amount_minor > 0
        if days := [day for day in (short_on, None if running else moved_on) if day]:
            yield _debt_warning(debt, max(days), account)


def _debt_warning(debt: debts.Debt, day: date, account: Account) -> Finding:
    if debt.kind == "adjustment" and debt.amount_minor > 0:
        code, text = "adjustment_open", "{who} owes {amount} in chips after a correction (debt {debt}, since {since})."
    elif debt.kind == "adjustment":
        code = "adjustment_open"
        text = "{who} is owed {amount} in chips after a correction (debt {debt}, since {since})."
    elif debt.amount_minor >= 0:
        code, text = "commission_unpaid", "{who} owes {amount} in commission (debt {debt}, since {since})."
    elif debt.marker:
        code = "refund_owed"
        text = "{who} is owed a refund of {amount} paid on marker {marker} (debt {debt}, since {since})."
    else:
        code, text = "refund_owed", "{who} is owed a refund of {amount} in commission (debt {debt}, since {since})."
    who = Sentence("Patron {card}", card=mention(account.party or 0))
    if not account.party:
        who = Sentence("The unknown patron of seat {seat}", seat=debt.seat)
    params = {"who": who, "amount": money(abs(debt.amount_minor)), "debt": debt.id, "since": debt.since}
    if debt.marker:
        params["marker"] = debt.marker_label if debt.old_number else debt.marker
    return warning(code, text, day, account.holder, facts=(debt.amount_minor, debt.id), **params)
