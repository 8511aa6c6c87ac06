"""An entry together with all that has been filed against it since: voids, replacements and restatements."""

from collections import Counter

from django.db.models import Q, QuerySet

from ledger.journal import Journal, Move, Stamp
from ledger.models import Account, Entry, Transfer


def filed_under(original_id: int) -> QuerySet[Entry]:
    """Return an entry as it was first made and all that corrects it, oldest first."""
    return Entry.objects.filter(Q(pk=original_id) | Q(corrects=original_id) | Q(reverses=original_id)).order_by("pk")


def filing(entry: Entry) -> Stamp:
    """Return an entry's stamp, with the gaming day of its latest correction in the same period."""
    latest = filed_under(entry.original_id).filter(period=entry.period).last() or entry
    return Stamp.of(entry)._replace(gaming_day=latest.gaming_day)


def net_moves(journal: Journal, entry: Entry) -> list[Move]:
    """Return the net transfers of an entry that is not void, its restatements included."""
    entries = filed_under(entry.original_id).filter(pk__gte=entry.pk).values("pk")
    transfers = Transfer.objects.filter(entry__in=entries).order_by("id")
    net: Counter[tuple[int, int]] = Counter()
    for debit, credit, amount in transfers.values_list("debit", "credit", "amount_minor"):
        if (credit, debit) in net:
            net[credit, debit] -= amount
        else:
            net[debit, credit] += amount
    found = Account.objects.filter(pk__in={account for pair in net for account in pair})
    accounts = {account.id: account for account in journal.lock_accounts(found)}
    return [Move(accounts[debit], accounts[credit], amount) for (debit, credit), amount in net.items() if amount]


def reversal(moves: list[Move]) -> list[Move]:
    return [Move(credit, debit, amount) for debit, credit, amount in moves]
