"""The trial balance, and the transfers on an account's statement."""

from collections import Counter
from datetime import date

from django.db.models import Q, QuerySet, Sum

from ledger.models import Account, Transfer


def trial_balance(*, book_id: int | None = None, as_of: date | None = None) -> dict[str, int]:
    """Return the balance of each kind of account, debits positive: now, or at the end of a gaming day."""
    accounts = Account.objects.exclude(balance_minor=0)
    accounts = accounts if book_id is None else accounts.filter(book=book_id)
    balances = Counter(dict(accounts.values_list("kind").annotate(total=Sum("balance_minor"))))
    for side, sign in (("debit", 1), ("credit", -1)) if as_of else ():
        later = Transfer.objects.filter(entry__gaming_day__gt=as_of)
        later = later if book_id is None else later.filter(**{f"{side}__book": book_id})
        for kind, total in later.values_list(f"{side}__kind").annotate(total=Sum("amount_minor")):
            balances[kind] -= sign * total
    return {kind: balance for kind, balance in balances.items() if balance}


def transfers_of(account: Account) -> QuerySet[Transfer]:
    return Transfer.objects.filter(Q(debit=account) | Q(credit=account))
