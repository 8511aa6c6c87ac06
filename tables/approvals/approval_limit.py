"""Changing the casino's approval limit. Raising or removing it needs a second person, and lowering it does not."""

from django.db import transaction

from casino.core.house import currency, house
from casino.staff import house_settings
from casino.staff.models import User
from ledger.journal import house_journal, lock_house_book
from tables.approvals.requests import ApprovalKind, Draft, ask, limit_for, out_of_date
from tables.models import ApprovalRequest


@transaction.atomic
def set_approval_limit(amount_minor: int | None, *, actor: User | None = None) -> ApprovalRequest | None:
    """Set the limit, or remove it with None. If that needs a second person, return the request that waits."""
    house_settings.require_manager(actor)
    lock_house_book()
    was_minor, money = limit_for(actor), currency().grouped
    if was_minor is None or (amount_minor is not None and amount_minor <= was_minor):
        house_settings.store_approval_limit(amount_minor, actor=actor)
        return None
    summary = f"Remove the approval limit of {money(was_minor)}, so that no sum needs a second person."
    if amount_minor is not None:
        currency().check(amount_minor)
        summary = f"Raise the approval limit from {money(was_minor)} to {money(amount_minor)}."
    with house_journal() as journal:
        return ask(journal, actor, Draft(ApprovalKind.APPROVAL_LIMIT, {"was_minor": was_minor}, summary, amount_minor))


def carry_out(request: ApprovalRequest) -> None:
    if house().approval_above_minor != request.terms["was_minor"]:
        raise out_of_date("The approval limit has been changed since.")
    set_approval_limit(request.amount_minor, actor=request.entry.actor)
