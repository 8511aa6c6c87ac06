"""Correcting fills and credits. Any of a slip's entries stands for the whole slip."""

from datetime import datetime

from casino.core.errors import AgainstRules, WrongState
from ledger.journal import Stamp
from ledger.models import Entry
from ledger.versions import net_moves, reversal
from tables.corrections.base import Correctable, Correction, Details
from tables.corrections.counts import chips_of, without_empty_stacks
from tables.custody import slips
from tables.custody.counts import Chips, chip_fields
from tables.custody.restating import count_since
from tables.kinds import EntryKind
from tables.models import Slip, SlipStep
from tables.transaction import TableTransaction

Status = Slip.Status


class SlipEntry(Correctable):
    def __init__(self, entry: Entry) -> None:
        super().__init__(entry)
        step = SlipStep.objects.filter(pk=entry.pk).first()
        self.slip = slips.find_slip(step.slip_id if step else entry.pk)
        steps = {step.status: step.entry for step in self.slip.steps.select_related("entry")}
        self.issue, self.receipt = steps.get(Status.ISSUED), steps.get(Status.RECEIVED)
        if self.issue is None:
            self.instead_of_restoring = "Request the slip again."

    def details(self) -> Details:
        arrived = {"received": False} if self.issue and not self.receipt else {}
        return {**chips_of(self.slip), **arrived, "occurred_at": self.entry.occurred_at}

    def resolve(self, fix: Correction, changes: Details) -> Details:
        return without_empty_stacks(super().resolve(fix, changes))

    def is_void(self) -> bool:
        return Slip.objects.filter(pk=self.slip.pk, status=Status.VOIDED).exists()

    def standing_version(self) -> Entry | None:
        same = Slip.objects.filter(kind=self.slip.kind, number=self.slip.number).exclude(status=Status.VOIDED)
        of_slip = Entry.objects.filter(kind=self.entry.kind)
        return of_slip.filter(
            pk__in=[*same.values_list("pk", flat=True), *same.values_list("steps", flat=True)]
        ).first()

    def reverse(self, fix: Correction) -> None:
        if self.receipt is None:
            slips.advance(fix.table_tx, self.slip, Status.VOIDED, EntryKind.SLIP_VOIDED, **fix.voiding(self.slip.entry))
            return
        kind = EntryKind.FILL_REVERSED if self.slip.kind == Slip.Kind.FILL else EntryKind.CREDIT_REVERSED
        moves = reversal(net_moves(fix.table_tx.journal, self.receipt))
        slips.advance(fix.table_tx, self.slip, Status.VOIDED, kind, moves=moves, **fix.voiding(self.receipt))

    def enter(
        self, fix: Correction, *, chips: Chips, rolling_chips: Chips, occurred_at: datetime, received: bool = False
    ) -> None:
        """Enter the slip again. `received` says that an issued slip's chips did move, though nobody recorded it."""
        tx, was = fix.table_tx, self.slip
        key = {"kind": was.kind, "number": was.number}
        slip = Slip(table=tx.table, revision=Slip.next_revision(**key), **chip_fields(chips, rolling_chips), **key)
        if not slip.total_minor:
            raise AgainstRules(
                "invalid_chips", "A {kind} needs at least one chip; void it if none moved.", kind=was.kind
            )
        receipt = self.receipt or (self.issue if received else None)
        if self.issue and not self.receipt:
            self._require_possible(tx, self.issue, received=received)
        for chip_set, amount_minor in slip.amounts.items() if was.kind == Slip.Kind.CREDIT else ():
            if amount_minor > (0 if received else was.amounts[chip_set]):
                if receipt:
                    fix.require_in_tray(receipt, amount_minor, what="A credit", chip_set=chip_set)
                else:
                    slips.require_chips_for_credit(tx, slip)

        def replacing(entry: Entry) -> Details:
            if entry == self.entry and occurred_at != entry.occurred_at:
                return fix.replacing(entry, occurred_at)
            # The cage's void is filed on its own day, which the slip must not take.
            return fix.replacing(entry) | {"stamp": tx.stamp_like(Stamp.of(entry))}

        tx.post(EntryKind.SLIP_REQUESTED, slip, **replacing(was.entry))
        # Other chips than the cage issued, which have yet to move, are for the cage to issue again.
        if self.issue and (receipt or chips_of(slip) == chips_of(was)):
            slips.advance(tx, slip, Status.ISSUED, EntryKind.SLIP_ISSUED, **replacing(self.issue))
        if receipt:
            slips.post_receipt(tx, slip, **replacing(receipt))

    def _require_possible(self, tx: TableTransaction, issue: Entry, *, received: bool) -> None:
        if received and issue.period is None:
            raise WrongState(
                "table_not_open",
                "{table} was closed when {slip} was issued. Void the slip.",
                table=tx.table,
                slip=self.slip,
            )
        if not received and (count_since(issue) or issue.period is None):
            raise WrongState(
                "slip_unfinished",
                "The tray has been counted since {slip} was issued, so the slip cannot wait any longer. If its chips"
                " moved, correct it to received.",
                slip=self.slip,
            )


def void_slip(tx: TableTransaction, slip_id: int, *, reason: str) -> Slip:
    """Void a slip. The cage can until it is received; after that, a void says that its chips never moved."""
    slip = slips.find_slip(slip_id)
    if slip.status != Status.RECEIVED:
        return slips.withdraw_slip(tx, slip_id, reason=reason)
    SlipEntry(slip.entry).void(tx, reason)
    return slips.find_slip(slip_id)
