"""Buy-ins that reach the books only through the pit boss."""

from casino.core.house import currency
from casino.staff.models import User
from tables.desk import Desk
from tables.held import entries
from tables.models import HeldDecision, HeldEntry
from tables.play import seats
from tables.simulator.custody import acting
from tables.state import Stay

# By count and not by chance, so that a seed's play does not depend on them.
ONE_BUY_IN_OF = 60


def _hold(desk: Desk, stay: Stay, amount_minor: int, cause: HeldEntry.Cause, detail: str, dealer: User) -> HeldEntry:
    request = {
        "position": stay.position_id,
        "amount": currency().text(amount_minor),
        "occurred_at": desk.now.isoformat(),
    }
    key, route = f"simulated-{desk.journal.next_entry_id()}", f"seats/{stay.seat}/buy-in"
    held = entries.draft(desk, key=key, route=route, request=request, cause=cause, keyed_by=dealer, sent_by=dealer)
    entries.hold(desk, held, keyed_at=desk.now, detail=detail)
    desk.flush()
    return entries.find_held(held.pk)


def buy_in(desk: Desk, stay: Stay, amount_minor: int, *, pit_boss: User) -> None:
    """The tablet gets no answer, so the dealer keys it again and then discards the copy."""
    dealer = desk.actor or pit_boss
    first = _hold(desk, stay, amount_minor, HeldEntry.Cause.UNANSWERED, "", dealer)
    copy = _hold(desk, stay, amount_minor, HeldEntry.Cause.DISCARDED, "Keyed twice.", dealer)
    with acting(desk, pit_boss):
        result_id = seats.buy_in(desk, stay, amount_minor)
        entries.record_decision(desk, first, HeldDecision.Outcome.BOOKED, "Seen on camera.", result_id)
        entries.record_decision(desk, copy, HeldDecision.Outcome.DISMISSED, "There was only one buy-in.")
