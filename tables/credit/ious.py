"""Commission IOUs: what a patron owes, and collecting it."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any, NamedTuple

from django.db.models import Q, Sum

from casino.core.db.queries import among_sql, id_list, lock_sql, run_prepared
from casino.core.errors import AgainstRules, WrongState
from casino.core.house import currency
from ledger.journal import ACCOUNT_COLUMNS, Move, OpenAccount
from ledger.models import Transfer, is_void
from tables.credit.repayment import arose, payment_moves, share_out
from tables.kinds import AccountKind, EntryKind
from tables.models import CommissionPayment, HeldEntry, Position, Table
from tables.patrons.people import cards_of
from tables.state import SeatedPatron
from tables.transaction import TableTransaction


class Collected(NamedTuple):
    seated: SeatedPatron
    paid_minor: int
    unpaid_minor: int


def _left_unpaid_sql() -> str:
    """Return FROM and WHERE for some patrons' unsettled IOUs, except those of visits under way at other tables."""
    return f"""
        FROM ledger_account a
        WHERE kind = '{AccountKind.COMMISSION_DUE}' AND party {among_sql()} AND NOT (balance_minor = 0)
        AND NOT EXISTS (SELECT 1 FROM tables_occupancy o WHERE o.holder = a.holder AND o.table_id <> %s)
    """


def _person_by_card(seated_patrons: Collection[SeatedPatron]) -> dict[Any, int | None]:
    """Map every card of these patrons to their main one."""
    known = {seated.patron_id: seated.person_id for seated in seated_patrons if seated.patron_id}
    cards = cards_of([seated.patron_id for seated in seated_patrons if seated.patron_id and not seated.has_one_card])
    # A merge may have come since the seats were read.
    return {card.pk: card.person_id for card in cards if card.person_id in known.values()} | known


def _first_seat_by_patron(seated_patrons: Iterable[SeatedPatron]) -> dict[Any, SeatedPatron]:
    """Return each known person's first seat, which is where the old debts of all their cards are collected."""
    return {seated.person_id: seated for seated in reversed(list(seated_patrons)) if seated.patron_id is not None}


def owed_by_position(table: Table, seated_patrons: Collection[SeatedPatron]) -> dict[int, tuple[int, int]]:
    """Return the commission that each position owes, old debts included, and any refund owed to it."""
    balances: dict[int, list[int]] = {seated.holder: [] for seated in seated_patrons}
    carriers, person_of = _first_seat_by_patron(seated_patrons), _person_by_card(seated_patrons)
    sql = f"""
        SELECT holder, party, balance_minor FROM ledger_account
        WHERE kind = '{AccountKind.COMMISSION_DUE}' AND book_id = %s AND holder {among_sql()}
        UNION SELECT holder, party, balance_minor {_left_unpaid_sql()}
    """
    for holder, party, balance in run_prepared(sql, [table.pk, id_list(balances), id_list(person_of), table.pk]):
        balances[holder if holder in balances else carriers[person_of[party]].holder].append(balance)
    return {
        seated.position_id: (sum(b for b in found if b > 0), -sum(b for b in found if b < 0))
        for seated, found in zip(seated_patrons, balances.values(), strict=True)
    }


def _oldest_first(tx: TableTransaction, ious: list[OpenAccount]) -> list[OpenAccount]:
    if len(ious) < 2:
        return ious
    began = arose([iou.holder for iou in ious])
    return sorted(ious, key=lambda iou: began[iou.holder])


def _debts(tx: TableTransaction, seated_patrons: Collection[SeatedPatron]) -> dict[int, list[OpenAccount]]:
    """Lock and return the IOUs that each of these patrons can pay here, oldest first."""
    debts: dict[int, list[OpenAccount]] = {seated.position_id: [] for seated in seated_patrons}
    # A log is a closed story: it neither pays live debts nor leaves any.
    if not tx.imported:
        if person_of := _person_by_card(seated_patrons):
            sql = f"SELECT {ACCOUNT_COLUMNS} {_left_unpaid_sql()} ORDER BY id {lock_sql()}"
            tx.journal.adopt(run_prepared(sql, [id_list(person_of), tx.table.pk]))
        carriers = _first_seat_by_patron([*tx.seated_patrons.values(), *seated_patrons])
        running = {seated.holder for seated in (*tx.seated_patrons.values(), *seated_patrons)}
        for account in tx.journal.accounts_in_use():
            carrier = carriers.get(person_of.get(account.party))
            is_old = account.kind == AccountKind.COMMISSION_DUE and account.holder not in running
            if is_old and account.balance_minor > 0 and carrier and carrier.position_id in debts:
                debts[carrier.position_id].append(account)
        debts = {position: _oldest_first(tx, old) for position, old in debts.items()}
    for seated in seated_patrons:
        debts[seated.position_id].append(tx.account_of(seated, AccountKind.COMMISSION_DUE))
    return {position: [a for a in accounts if a.balance_minor > 0] for position, accounts in debts.items()}


def owed_minor(tx: TableTransaction, seated: SeatedPatron) -> int:
    return sum(account.balance_minor for account in _debts(tx, [seated])[seated.position_id])


def _on_held_hands(tx: TableTransaction, seated: SeatedPatron) -> int:
    """Return the commission that a patron has run up on hands which still wait for a pit boss."""
    waiting = HeldEntry.objects.filter(table=tx.table, decisions__held=None, entry__occurred_at__lte=tx.action_time)
    due = [row for rows in waiting.values_list("commission", flat=True) for row in rows]
    if not due:
        return 0
    theirs = set(Position.objects.filter(Q(pk=seated.holder) | Q(origin=seated.holder)).values_list("pk", flat=True))
    return sum(amount_minor for position, amount_minor in due if position in theirs)


def _refund_minor(tx: TableTransaction, seated: SeatedPatron) -> int:
    return max(0, -tx.account_of(seated, AccountKind.COMMISSION_DUE).balance_minor)


def require_owed(tx: TableTransaction, shown: Mapping[int, int]) -> None:
    """Refuse if what any position owes is not what the dealer was shown, which may include held hands."""
    seated_patrons = list(tx.seated_patrons.values())
    owed = {position: sum(iou.balance_minor for iou in debts) for position, debts in _debts(tx, seated_patrons).items()}
    for seated in seated_patrons:
        now, then = owed[seated.position_id], shown.get(seated.position_id, 0)
        if then != now and then != now + max(0, _on_held_hands(tx, seated) - _refund_minor(tx, seated)):
            money = currency().grouped
            raise WrongState(
                "commission_changed",
                "Seat {seat} now owes {now} in commission, not {then}.",
                seat=seated.seat,
                now=money(now),
                then=money(then),
            )


def _paid_less_charged_since(tx: TableTransaction, seated: SeatedPatron) -> int:
    """Return what to add to a patron's debt now to get their debt at the time of a late payment."""
    since = Q(entry__occurred_at__gt=tx.action_time, entry__occurred_at__lte=tx.now)
    iou = tx.account_of(seated, AccountKind.COMMISSION_DUE)
    theirs = Q(position=seated.holder) | Q(position__origin=seated.holder)
    payments = dict(CommissionPayment.objects.standing().filter(since, theirs).values_list("pk", "paid_minor"))
    # What a payment left as a refund paid nothing off, and counting it would let one debt be paid again and again.
    beyond = Transfer.objects.filter(entry__among=payments, credit=iou.id, credit_balance_minor__lt=0)
    overpaid = sum(min(amount, -left) for amount, left in beyond.values_list("amount_minor", "credit_balance_minor"))
    on_hands = Transfer.objects.filter(since, ~is_void("entry"), entry__kind=EntryKind.HAND)
    charged, withheld = (
        on_hands.filter(**{side: iou.id}).aggregate(total=Sum("amount_minor", default=0))["total"]
        for side in ("debit", "credit")
    )
    added = 0 if tx.backdated and tx.backdated.just_now else charged - withheld
    return int(sum(payments.values()) - overpaid - added)


def collect(
    tx: TableTransaction,
    seated_patrons: Collection[SeatedPatron],
    occasion: CommissionPayment.Occasion,
    paid: Mapping[int, int],
) -> list[Collected]:
    """Collect all the commission that these patrons owe, or what `paid` gives by position. A shortfall stays owed.

    A payment leaves the patron owed a refund if someone else has collected the same commission since. So does a payment
    for a held hand, until that hand is booked.
    """
    debts, results = _debts(tx, seated_patrons), []
    for seated in seated_patrons:
        ious = debts[seated.position_id]
        owed_now = sum(account.balance_minor for account in ious)
        then = _paid_less_charged_since(tx, seated) if tx.backdated else 0
        # Only a dealer who states the amount can have counted held hands.
        held = _on_held_hands(tx, seated) if seated.position_id in paid and not tx.imported else 0
        owed = max(0, owed_now + then + held - _refund_minor(tx, seated)) if tx.backdated or held else owed_now
        paying = paid.get(seated.position_id, min(owed, owed_now))
        if not 0 <= paying <= max(owed, owed_now):
            money = currency().grouped
            raise AgainstRules(
                "commission_out_of_range",
                "Seat {seat} owes {owed} in commission, so it cannot pay {paying}.",
                seat=seated.seat,
                owed=money(owed),
                paying=money(paying),
            )
        if owed := max(owed, paying):
            balances = {account.id: account.balance_minor for account in ious}
            moves = payment_moves(tx, tx.tray, ious, share_out(paying, list(balances), balances, {}))
            if paying > owed_now:
                moves.append(Move(tx.tray, tx.account_of(seated, AccountKind.COMMISSION_DUE), paying - owed_now))
            payment = CommissionPayment(
                position_id=seated.position_id,
                occasion=occasion,
                owed_minor=owed,
                paid_minor=paying,
                counted_by_id=tx.counted_by_id,
            )
            tx.post(EntryKind.COMMISSION_COLLECTED, payment, moves)
            seated.gain_chips(-paying)
        results.append(Collected(seated, paying, owed - paying))
    return results
