"""Front money: what the cage holds for a patron. Each card has an account, and a person's cards are drawn as one."""

from collections import Counter
from collections.abc import Collection, Mapping
from typing import Any

from django.db.models import Min, QuerySet

from casino.core.errors import AgainstRules, WrongState
from casino.core.house import currency
from casino.staff.models import User
from casino.staff.roles import May
from ledger.journal import Move, OpenAccount
from ledger.models import Account
from tables.approvals.given_up import excess_of
from tables.approvals.requests import ApprovalKind, ApprovalNeeded, Draft
from tables.kinds import AccountKind, EntryKind
from tables.models import ApprovalRequest, CageMeans, FrontMoneySlip, Patron
from tables.patrons.cards import mention, require_not_removed
from tables.patrons.people import lock_person
from tables.patrons.restrictions import Wanted, require_may_play
from tables.transaction import BookTransaction, house_transaction


def accounts_of(card_ids: Collection[int] | None) -> QuerySet[Account]:
    """Return these cards' accounts of front money, empty or not, or with None those of all cards."""
    slips = FrontMoneySlip.objects.filter(**{} if card_ids is None else {"patron__among": list(card_ids)})
    return Account.objects.filter(
        book__in=slips.values("entry__book"), holder__in=slips.values("pk"), kind=AccountKind.FRONT_MONEY
    )


def held_minor(patron: Patron) -> int:
    """Return what the cage holds for a person. It is negative if a correction has shown that they were overpaid."""
    held = Account.objects.exclude(balance_minor=0).filter(party__in=patron.card_ids(), kind=AccountKind.FRONT_MONEY)
    return -sum(held.values_list("balance_minor", flat=True))


def account_for(tx: BookTransaction, patron_id: int) -> OpenAccount:
    """Return a card's account in the house's book. If it has none, the next entry must be the card's first slip."""
    first = FrontMoneySlip.objects.filter(patron=patron_id).aggregate(first=Min("pk"))["first"]
    return tx.journal.account(AccountKind.FRONT_MONEY, first or tx.journal.next_entry_id(), patron_id)


def share_out(amount_minor: int, held: Mapping[int, int], shown_id: int) -> Counter[int]:
    """Take as much of an amount as a person's cards hold, starting with the card that was shown."""
    left, shares = min(amount_minor, sum(held.values())), Counter[int]()
    for card in sorted(held, key=lambda card: (card != shown_id, card)):
        if (part := min(left, held[card])) > 0:
            shares[card], left = part, left - part
    return shares


def available(tx: BookTransaction, person: Patron, shown_id: int, amount_minor: int) -> dict[OpenAccount, int]:
    """Return what each account of a locked person can give towards an amount."""
    accounts = {account.party or 0: account for account in tx.journal.lock_accounts(accounts_of(person.card_ids()))}
    held = {card: -account.balance_minor for card, account in accounts.items()}
    return {accounts[card]: part for card, part in share_out(amount_minor, held, shown_id).items()}


def post_slip(tx: BookTransaction, slip: FrontMoneySlip, **posting: Any) -> FrontMoneySlip:
    """Post a slip against its own card alone."""
    source = AccountKind.OPENING_BALANCES if slip.means == slip.BROUGHT_IN else AccountKind.CAGE
    kind = EntryKind.FRONT_MONEY_DEPOSITED if slip.amount_minor > 0 else EntryKind.FRONT_MONEY_WITHDRAWN
    tx.post(kind, slip, [Move(tx.account(source), account_for(tx, slip.patron_id), slip.amount_minor)], **posting)
    return slip


def deposit(tx: BookTransaction, patron: Patron, amount_minor: int, *, means: str = CageMeans.CASH) -> FrontMoneySlip:
    May.KEEP_FRONT_MONEY.require(tx.actor)
    currency().check(amount_minor)
    lock_person(patron.pk)
    require_may_play(tx, patron.pk, Wanted.DEPOSIT)
    return post_slip(tx, FrontMoneySlip(patron=patron, means=CageMeans(means).value, amount_minor=amount_minor))


def bring_in(patron_id: int, amount_minor: int, actor: User | None) -> FrontMoneySlip:
    """Enter what the cage held for a card before Pitbook. No drawer shows it, so it counts as a debt given up."""
    May.BRING_IN_BALANCE.require(actor)
    currency().check(amount_minor)
    with house_transaction(actor) as tx:
        require_not_removed(lock_person(patron_id))
        opening = {"patron_id": patron_id, "means": FrontMoneySlip.BROUGHT_IN}
        for stored in FrontMoneySlip.objects.standing().filter(**opening):
            text = "This card's front money was brought in as slip {slip}. If its amount is wrong, correct it."
            raise WrongState("already_brought_in", text, slip=stored.pk)
        slip = post_slip(tx, FrontMoneySlip(amount_minor=amount_minor, **opening))
        if excess := excess_of([slip.pk], actor):
            amount = currency().grouped(amount_minor)
            summary = f"Bring in {amount} of front money for {mention(patron_id)}, held before Pitbook. {excess.why}"
            draft = Draft(ApprovalKind.OPENING_FRONT_MONEY, {}, summary, amount_minor, patron_id)
            raise ApprovalNeeded("Bringing in {amount} needs a second person.", amount=amount, draft=draft)
    return slip


def carry_out(request: ApprovalRequest) -> None:
    bring_in(request.patron_id or 0, request.amount_minor or 0, request.entry.actor)


def withdraw(tx: BookTransaction, patron: Patron, amount_minor: int, *, means: str = CageMeans.CASH) -> FrontMoneySlip:
    """Pay a patron some of their own front money, whether or not they may play."""
    May.KEEP_FRONT_MONEY.require(tx.actor)
    currency().check(amount_minor)
    shares = available(tx, lock_person(patron.pk), patron.pk, amount_minor)
    if (held := sum(shares.values())) < amount_minor:
        money = currency().grouped
        text = "{patron} has {held} in front money, so cannot withdraw {amount}."
        raise AgainstRules("over_front_money", text, patron=patron, held=money(held), amount=money(amount_minor))
    slip = FrontMoneySlip(patron=patron, means=CageMeans(means).value, amount_minor=-amount_minor)
    cage = tx.account(AccountKind.CAGE)
    tx.post(EntryKind.FRONT_MONEY_WITHDRAWN, slip, [Move(account, cage, part) for account, part in shares.items()])
    return slip
