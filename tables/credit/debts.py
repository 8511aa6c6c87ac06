"""What patrons owe and are owed: commission, chips from corrections, and markers. A debt is a ledger account."""

from collections import Counter
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from casino.core.days import Days
from casino.core.db.queries import first_or_404
from casino.core.errors import AgainstRules, WrongState
from casino.core.house import currency
from casino.core.text import clean_reason
from casino.staff.roles import May
from ledger.journal import Move, OpenAccount, Stamp
from ledger.models import Account, Transfer, original_id
from tables.credit.repayment import WRITTEN_OFF_TO, payment_moves, share_out, write_off_account, written_off_minor
from tables.dealers import require_dealer
from tables.kinds import AccountKind, ChipSet, EntryKind
from tables.models import DebtSettlement, Marker, Occupancy, OpeningIou, Patron, Position, Table, WriteOff, marker_label
from tables.patrons.people import card_ids_of
from tables.transaction import BookTransaction, TableTransaction

# Each kind of debt, by its name outside the ledger.
KIND_NAMES = {
    AccountKind.COMMISSION_DUE: "commission",
    AccountKind.PATRON_ADJUSTMENTS: "adjustment",
    AccountKind.MARKERS: "marker",
}


@dataclass
class Debt:
    id: int
    kind: str
    amount_minor: int  # Negative when the house owes it.
    table: str | None
    seat: str | None
    patron: str | None
    marker: int | None
    old_number: str | None  # That of a marker which was brought in.
    at_table: bool  # Run up in a visit that is still going on.
    since: date | None
    age_days: int
    written_off_minor: int  # And not recovered.

    @property
    def marker_label(self) -> str | None:
        return marker_label(self.marker, self.old_number) if self.marker else None

    @property
    def is_running(self) -> bool:
        """Whether this is commission that a patron who is still playing has run up, which is nothing unusual."""
        return self.at_table and self.kind == "commission" and self.amount_minor > 0


def debt_accounts() -> QuerySet[Account]:
    return Account.objects.filter(kind__in=KIND_NAMES)


def open_debts() -> QuerySet[Account]:
    return debt_accounts().exclude(balance_minor=0)


def written_off_debts() -> QuerySet[Account]:
    """Return the debts that were written off and have something left to recover."""
    return debt_accounts().filter(pk__among=written_off_minor(set(WriteOff.objects.values_list("account", flat=True))))


def open_debts_of(
    *, kind: str | None = None, table: Table | None = None, written_off: bool = False
) -> QuerySet[Account]:
    accounts = written_off_debts() if written_off else open_debts()
    accounts = accounts.filter(kind__in=[stored for stored, name in KIND_NAMES.items() if name == (kind or name)])
    return accounts.filter(book=table.pk) if table else accounts


def find_debt(debt_id: int) -> Account:
    found = debt_accounts().filter(pk=debt_id)
    return first_or_404(found, "unknown_debt", "There is no debt {debt_id}.", debt_id=debt_id)


def _histories(
    account_ids: list[int], as_at: date | None
) -> tuple[dict[int, tuple[datetime, int]], Counter[int], Counter[int]]:
    """Return when each debt last opened, as a time and an original entry id, what is written off it, and its balance.

    Corrections count at the place and time of what they correct, so that they leave a debt's age alone.
    """
    changes: Counter[tuple[int, int]] = Counter()
    times: dict[tuple[int, int], datetime] = {}
    written_off: Counter[int] = Counter()
    for side, other, sign in (("debit", "credit", 1), ("credit", "debit", -1)):
        transfers = Transfer.objects.filter(**{f"{side}__among": account_ids}).order_by("id")
        transfers = transfers.filter(entry__gaming_day__lte=as_at) if as_at else transfers
        fields = (original_id("entry__"), side, f"{other}__kind", "amount_minor", "entry__occurred_at")
        # With `iterator`, PostgreSQL would plan for the first rows alone, and walk through every transfer by id.
        rows = transfers.values_list(*fields, "entry__kind", "entry__reverses")
        for place, account, against, amount, at, kind, reverses in rows:
            changes[place, account] += sign * amount
            written_off[account] -= sign * amount if against in WRITTEN_OFF_TO.values() else 0
            if (place, account) not in times or not (reverses or kind == EntryKind.RESTATED):
                times[place, account] = at
    since: dict[int, tuple[datetime, int]] = {}
    balances: Counter[int] = Counter()
    for (place, account), change in sorted(changes.items()):
        balances[account] += change
        if balances[account]:
            since.setdefault(account, (times[place, account], place))
        else:
            since.pop(account, None)
    return since, written_off, balances


def describe(accounts: QuerySet[Account], *, as_at: date | None = None) -> list[Debt]:
    """Return these accounts as debts, oldest first: now, or with their amounts and ages at the end of a gaming day."""
    days, listed = Days(), list(accounts)
    since, written_off, balances = _histories([account.pk for account in listed], as_at)
    holders, parties = [account.holder for account in listed], {account.party for account in listed if account.party}
    today, settled = min(days.at(timezone.now()).day, as_at or date.max), (timezone.now(), 0)
    days.load_around([at for at, _ in since.values()])
    tables = dict(Table.objects.filter(pk__among={account.book_id for account in listed}).values_list("pk", "code"))
    cards = dict(Patron.objects.filter(pk__among=parties).values_list("pk", "card"))
    markers = {
        row[0]: row[1:] for row in Marker.objects.filter(pk__among=holders).values_list("pk", "number", "old_number")
    }
    seats = dict(Position.objects.filter(pk__among=holders).values_list("pk", "seat"))
    seated = dict(Occupancy.objects.filter(holder__among=holders).values_list("holder", "position__seat"))
    found = []
    for account in sorted(listed, key=lambda account: (since.get(account.pk, settled), account.pk)):
        day = days.at(since[account.pk][0]).day if account.pk in since else None
        number, old_number = markers.get(account.holder, (None, None))
        found.append(
            Debt(
                id=account.pk,
                kind=KIND_NAMES[AccountKind(account.kind)],
                amount_minor=balances[account.pk] if as_at else account.balance_minor,
                table=tables.get(account.book_id),
                seat=seated.get(account.holder) or seats.get(account.holder),
                patron=cards.get(account.party or 0),
                marker=number,
                old_number=old_number or None,
                at_table=account.holder in seated,
                since=day,
                age_days=max(0, (today - (day or today)).days),
                written_off_minor=written_off[account.pk],
            )
        )
    return found


def of_patron(patron_id: int) -> list[Debt]:
    theirs = open_debts().filter(party__in=card_ids_of([patron_id]))
    return describe(theirs) if theirs.exists() else []


# The oldest age, in days, of each band but the last.
_OLDEST_AGES = {"today": 0, "1-7 days": 7, "8-30 days": 30, "31-90 days": 90}
AGE_BANDS = (*_OLDEST_AGES, "over 90 days")


def age_band(age_days: int) -> str:
    return next((name for name, oldest in _OLDEST_AGES.items() if age_days <= oldest), AGE_BANDS[-1])


def by_age(debts: list[Debt]) -> dict[str, int]:
    """Add up by age what patrons owe. What the house owes them is left out."""
    totals = dict.fromkeys(AGE_BANDS, 0)
    for debt in debts:
        totals[age_band(debt.age_days)] += max(0, debt.amount_minor)
    return totals


def _lock(tx: BookTransaction, debt_id: int) -> OpenAccount:
    (debt,) = tx.journal.lock_accounts(Account.objects.filter(pk=find_debt(debt_id).pk))
    return debt


def _part_of(debt: OpenAccount, amount_minor: int | None, *, recoverable_minor: int = 0) -> int:
    """Return the amount of a debt to settle: by default its balance or, with none, all that can be recovered."""
    most = abs(debt.balance_minor) + recoverable_minor
    if not most:
        raise WrongState("nothing_owed", "Debt {debt} has been settled.", debt=debt.id)
    if amount_minor is not None and not 0 < amount_minor <= most:
        money = currency().grouped
        raise AgainstRules(
            "amount_out_of_range",
            "Debt {debt} is {most}, not {amount}.",
            debt=debt.id,
            most=money(most),
            amount=money(amount_minor),
        )
    return amount_minor or abs(debt.balance_minor) or most


def move_chips(
    tx: TableTransaction,
    debt: OpenAccount,
    into_tray_minor: int,
    *,
    stamp: Stamp | None = None,
    chip_set: ChipSet = ChipSet.CASH,
) -> None:
    if into_tray_minor:
        record = DebtSettlement(account_id=debt.id, amount_minor=into_tray_minor)
        tx.post(EntryKind.DEBT_SETTLED, record, [Move(tx.tray_of(chip_set), debt, into_tray_minor)], stamp=stamp)


def settle(tx: TableTransaction, debt_id: int, amount_minor: int | None = None) -> None:
    """Move chips at this table against a debt from any table: in if the patron owes, out if the house does."""
    require_dealer(tx)
    debt = _lock(tx, debt_id)
    if debt.kind == AccountKind.MARKERS and debt.balance_minor >= 0:
        raise AgainstRules("is_a_marker", "Debt {debt_id} is a marker; record a marker payment.", debt_id=debt_id)
    _require_not_running_elsewhere(tx, debt)
    if debt.balance_minor < 0:
        into_tray = -_part_of(debt, amount_minor)
        tx.require_in_tray(-into_tray, what="A refund")
        move_chips(tx, debt, into_tray)
        # Chips given back on an overpaid marker undo a repayment in chips.
        tx.add_to_day(tx.stamp().gaming_day, drop_minor=-into_tray if debt.kind == AccountKind.MARKERS else 0)
    else:
        written_off = written_off_minor([debt.id])
        into_tray = _part_of(debt, amount_minor, recoverable_minor=written_off[debt.id])
        shares = share_out(into_tray, [debt.id], {debt.id: debt.balance_minor}, written_off)
        record = DebtSettlement(account_id=debt.id, amount_minor=into_tray)
        tx.post(EntryKind.DEBT_SETTLED, record, payment_moves(tx, tx.tray, [debt], shares))
    cards = card_ids_of([debt.party] if debt.party else [])
    here = [
        seated for seated in tx.seated_patrons.values() if seated.holder == debt.holder or seated.patron_id in cards
    ]
    if here:
        here[0].gain_chips(-into_tray)


def _require_not_running_elsewhere(tx: TableTransaction, debt: OpenAccount) -> None:
    # Its own table changes a seated patron's accounts under that table's lock alone.
    for running in Occupancy.objects.filter(holder=debt.holder).exclude(table=tx.table):
        raise WrongState(
            "patron_seated_elsewhere", "That patron is still at {table}; settle it there.", table=running.table
        )


def write_off(tx: BookTransaction, debt_id: int, *, reason: str, amount_minor: int | None = None) -> int:
    """Give up a debt, in the book in which it arose. `write_offs.write_off` adds the rule for large sums."""
    May.WRITE_OFF.require(tx.actor)
    debt = _lock(tx, debt_id)
    if debt.balance_minor < 0:
        raise AgainstRules(
            "owed_to_patron", "Debt {debt_id} is owed to the patron, so it cannot be written off.", debt_id=debt_id
        )
    record = WriteOff(account_id=debt.id, amount_minor=_part_of(debt, amount_minor), of_all=amount_minor is None)
    return post_write_off(tx, debt, record, memo=clean_reason(reason))


def post_write_off(tx: BookTransaction, debt: OpenAccount, record: WriteOff, **posting: Any) -> int:
    move = Move(write_off_account(tx, debt), debt, record.amount_minor)
    return tx.post(EntryKind.WRITTEN_OFF, record, [move], **posting)


def opening_stamp(tx: BookTransaction, since: date | None) -> Stamp:
    """Stamp an opening balance, which is filed under today and dated when its debt arose."""
    May.BRING_IN_BALANCE.require(tx.actor)
    stamp = tx.stamp()
    if since and since > stamp.gaming_day:
        raise AgainstRules("invalid_day", "{since} is in the future.", since=since)
    return stamp._replace(occurred_at=tx.days.named(since).starts_at) if since else stamp


def bring_in_iou(
    tx: TableTransaction, patron: Patron, amount_minor: int, *, since: date | None = None, note: str = ""
) -> int:
    """Enter commission owed from before Pitbook. It is outstanding at this table, but was never assessed here."""
    posting = {"stamp": opening_stamp(tx, since), "memo": note and clean_reason(note)}
    return post_iou(tx, EntryKind.OPENING_IOU, patron, amount_minor, **posting)


def enter_unpaid_commission(tx: TableTransaction, patron: Patron, amount_minor: int) -> int:
    """Enter commission that a patron left a rated table without paying, and return the debt's id."""
    require_dealer(tx)
    tx.require_rated("Its commission follows from the bets.")
    if not tx.table.is_baccarat:
        raise AgainstRules("not_baccarat", "There is no commission at {game}.", game=tx.table.game)
    assert tx.table.box is not None
    # It is part of the box's win, so it takes the box's day.
    return post_iou(tx, EntryKind.UNPAID_COMMISSION, patron, amount_minor, stamp=tx.stamp(day=tx.table.box.day))


def post_iou(tx: BookTransaction, kind: EntryKind, patron: Patron, amount_minor: int, **posting: Any) -> int:
    """Post commission that no keyed bet accounts for, and return its debt's id."""
    currency().check(amount_minor)
    iou = tx.journal.account(AccountKind.COMMISSION_DUE, tx.journal.next_entry_id(), patron.pk)
    source = tx.account(
        AccountKind.OPENING_BALANCES if kind == EntryKind.OPENING_IOU else AccountKind.COMMISSION_INCOME
    )
    tx.post(kind, OpeningIou(patron=patron, amount_minor=amount_minor), [Move(iou, source, amount_minor)], **posting)
    return iou.id
