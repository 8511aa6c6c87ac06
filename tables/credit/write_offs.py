"""Writing off a debt at a person's request, which above the casino's approval limit needs a second person."""

from django.db import transaction

from casino.core.house import currency
from casino.core.text import clean_reason
from casino.staff.models import User
from ledger.journal import lock_house_book
from ledger.models import Account, Entry
from tables.approvals.given_up import excess_of
from tables.approvals.requests import ApprovalKind, ApprovalNeeded, Draft, out_of_date
from tables.credit import debts
from tables.kinds import AccountKind
from tables.models import ApprovalRequest, Marker
from tables.patrons.cards import mention
from tables.transaction import book_transaction


def _in_words(debt: Account) -> str:
    whose = mention(debt.party) if debt.party else "a patron with no card"
    if debt.kind == AccountKind.MARKERS:
        return f"marker {Marker.objects.get(pk=debt.holder).label} of {whose}"
    return f"debt {debt.pk} ({debts.KIND_NAMES[AccountKind(debt.kind)]}) of {whose}"


@transaction.atomic
def write_off(debt_id: int, actor: User | None, *, reason: str, amount_minor: int | None = None) -> int:
    """Write off a debt, by default all of it, and return the entry's id."""
    # With this lock, two write-offs at two tables cannot each be the last that fits into a day's sum.
    lock_house_book()
    debt = debts.find_debt(debt_id)
    with book_transaction(debt.book_id, actor) as tx:
        entry_id = debts.write_off(tx, debt_id, reason=reason, amount_minor=amount_minor)
    if excess := excess_of([entry_id], actor):
        amount = currency().grouped(excess.amount_minor)
        summary = f"Write off {amount}, which is {'part' if amount_minor else 'all'} of {_in_words(debt)}. {excess.why}"
        terms = {"debt": debt_id, "of_all": amount_minor is None}
        draft = Draft(ApprovalKind.WRITE_OFF, terms, summary, excess.amount_minor, debt.party, clean_reason(reason))
        raise ApprovalNeeded("Writing off {amount} needs a second person.", amount=amount, draft=draft)
    return entry_id


def carry_out(request: ApprovalRequest) -> None:
    debt, of_all = debts.find_debt(request.terms["debt"]), request.terms["of_all"]
    amount_minor = None if of_all else request.amount_minor
    entry_id = write_off(debt.pk, request.entry.actor, reason=request.reason, amount_minor=amount_minor)
    # Compared only now that the debt is locked. A refusal takes the write-off back with it.
    done = Entry.objects.get(pk=entry_id).transfers.select_related("credit").get()
    if done.amount_minor != request.amount_minor:
        raise out_of_date("The debt is now {owed}.", owed=currency().grouped(done.amount_minor))
    if done.credit.party != request.patron_id:
        raise out_of_date("The debt has been moved to another patron.")
