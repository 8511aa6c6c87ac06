"""A second person's signature on a count."""

from casino.core.db.queries import first_or_404
from casino.core.errors import Forbidden, WrongState
from casino.staff.roles import May
from ledger.models import Entry
from ledger.versions import filed_under, filing
from tables.dealers import require_dealer
from tables.kinds import EntryKind
from tables.models import BoxCount, Signature, TrayCount
from tables.transaction import TableTransaction


def find_count(count_id: int) -> Entry:
    """Return the entry of a count of a tray or a box."""
    counts = Entry.objects.filter(pk=count_id, kind__in=[EntryKind.TRAY_COUNTED, EntryKind.BOX_COUNTED])
    found = counts.select_related("book__table")
    return first_or_404(found, "unknown_count", "There is no count {count_id}.", count_id=count_id)


def sign_count(tx: TableTransaction, count_id: int) -> Signature:
    count, signer = find_count(count_id), tx.actor
    if count.kind == EntryKind.BOX_COUNTED:
        May.SIGN_ANY_COUNT.require(signer)
    if signer is None or signer.pk in _counters(count):
        raise Forbidden("own_count", "A count needs a second person's signature, not the counter's own.")
    if not May.SIGN_ANY_COUNT.allows(signer) and not _witnessed(tx, count, signer.pk):
        raise Forbidden(
            "not_your_table", "A dealer signs only the counts of their own table, and {table} is not.", table=tx.table
        )
    if Entry.objects.filter(reverses=count).exists():
        raise WrongState(
            "already_void", "Count {count_id} is void. If it was corrected, sign its replacement.", count_id=count_id
        )
    if Signature.objects.filter(count=count).exists():
        raise WrongState("already_signed", "Count {count_id} has been signed.", count_id=count_id)
    signature = Signature(count=count)
    tx.post(EntryKind.COUNT_SIGNED, signature, stamp=tx.stamp_like(filing(count)), completes_day=True)
    return signature


def _counters(count: Entry) -> set[int | None]:
    """Return who entered this count, or an earlier version of it with the same totals."""
    is_box = count.kind == EntryKind.BOX_COUNTED
    model, totals = (BoxCount, ["counted_minor"]) if is_box else (TrayCount, ["total_minor", "rolling_minor"])
    versions = model.objects.filter(pk__in=filed_under(count.original_id).values("pk"))
    same = versions.filter(**{f"{total}__in": versions.filter(pk=count.pk).values(total) for total in totals})
    return set(same.values_list("entry__actor", flat=True))


def _witnessed(tx: TableTransaction, count: Entry, dealer_id: int) -> bool:
    """Whether this dealer was at the table for the count, is there now, or is about to take it unattended."""
    if dealer_id in (count.custodian_id, tx.table.dealer_id):
        return True
    if tx.table.is_open and tx.table.dealer_id is None:
        require_dealer(tx)
        return True
    return False
