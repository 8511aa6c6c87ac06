"""Each IOU belongs to its position's patron, and was charged just the commission on their standing bets."""

from collections import Counter
from collections.abc import Collection, Iterator

from django.db.models import Exists, OuterRef, Sum

from casino.core.house import currency
from ledger.models import Account, Transfer
from ledger.verify import Fault
from tables.kinds import AccountKind
from tables.models import Bet, HandVoid, OpeningIou, Position


def _on_bets(holders: list[int]) -> Counter[int]:
    moved = Position.objects.filter(origin__among=holders).values_list("pk", "origin_id")
    holder_of, totals = {holder: holder for holder in holders} | dict(moved), Counter[int]()
    standing = ~Exists(HandVoid.objects.filter(hand=OuterRef("hand_id")))
    bets = Bet.objects.filter(standing, position__among=holder_of, commission_minor__gt=0)
    for position, total in bets.values_list("position").annotate(total=Sum("commission_minor")):
        totals[holder_of[position]] += total
    return totals


def _charged(ious: list[int]) -> Counter[int]:
    totals: Counter[int] = Counter()
    for side, other, sign in (("debit", "credit", 1), ("credit", "debit", -1)):
        transfers = Transfer.objects.filter(**{f"{side}__among": ious, f"{other}__kind": AccountKind.COMMISSION_INCOME})
        for account, total in transfers.values_list(side).annotate(total=Sum("amount_minor")):
            totals[account] += sign * total
    return totals


def check_ious(account_ids: Collection[int]) -> Iterator[Fault]:
    accounts = Account.objects.filter(id__among=account_ids, kind=AccountKind.COMMISSION_DUE)
    ious = list(accounts.values_list("pk", "holder", "party"))
    holders = [holder for _, holder, _ in ious]
    patrons = dict(Position.objects.filter(pk__among=holders).values_list("pk", "patron_id"))
    patrons |= OpeningIou.objects.filter(pk__among=holders).values_list("pk", "patron_id")
    on_bets, charged, money = _on_bets(holders), _charged([pk for pk, _, _ in ious]), currency().grouped
    for pk, holder, party in ious:
        if patrons.get(holder, 0) != party:
            yield Fault(
                "iou_wrong", f"Account {pk} is not in the name of position {holder}'s patron.", holder, facts=(pk,)
            )
        elif charged[pk] != on_bets[holder]:
            yield Fault(
                "iou_wrong",
                f"Position {holder} was charged {money(charged[pk])} in commission, "
                f"but its bets come to {money(on_bets[holder])}.",
                holder,
                facts=(charged[pk], on_bets[holder]),
            )
