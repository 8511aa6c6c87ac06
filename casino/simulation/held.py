"""Buy-ins that reach the books only through the pit boss."""

from casino.core.house import currency
from casino.simulation.custody import acting
from casino.staff.models import User
from tables.models import HeldDecision, HeldEntry
from tables.play import held_entries, seats
from tables.state import SeatedPatron
from tables.transaction import TableTransaction

# By count and not by chance, so that a seed's play does not depend on them.
ONE_BUY_IN_OF = 60


def _hold(
    tx: TableTransaction, seated: SeatedPatron, amount_minor: int, cause: HeldEntry.Cause, detail: str, dealer: User
) -> HeldEntry:
    request = {
        "position": seated.position_id,
        "amount": currency().text(amount_minor),
        "occurred_at": tx.now.isoformat(),
    }
    key, route = f"simulated-{tx.journal.next_entry_id()}", f"seats/{seated.seat}/buy-in"
    held = held_entries.draft(tx, key=key, route=route, request=request, cause=cause, keyed_by=dealer, sent_by=dealer)
    held_entries.hold(tx, held, keyed_at=tx.now, detail=detail)
    tx.flush()
    return held_entries.find_held(held.pk)


def buy_in(tx: TableTransaction, seated: SeatedPatron, amount_minor: int, *, pit_boss: User) -> None:
    """The tablet gets no answer, so the dealer keys it again and then discards the copy."""
    dealer = tx.actor or pit_boss
    first = _hold(tx, seated, amount_minor, HeldEntry.Cause.UNANSWERED, "", dealer)
    copy = _hold(tx, seated, amount_minor, HeldEntry.Cause.DISCARDED, "Keyed twice.", dealer)
    with acting(tx, pit_boss):
        result_id = seats.buy_in(tx, seated, amount_minor)
        held_entries.record_decision(tx, first, HeldDecision.Outcome.BOOKED, "Seen on camera.", result_id)
        held_entries.record_decision(tx, copy, HeldDecision.Outcome.DISMISSED, "There was only one buy-in.")
