"""Reading stored hands back."""

from collections import defaultdict
from collections.abc import Sequence

from django.db.models import Q, QuerySet

from casino.core.db.queries import first_or_404
from casino.core.errors import WrongState
from ledger.journal import Stamp
from tables import baccarat
from tables.models import Bet, BetRow, Hand, Position, Shoe, Table, is_undone
from tables.play.settlement import SettledBet, SettledHand, chips_gained_minor
from tables.state import SeatedPatron


def full_hands() -> QuerySet[Hand]:
    return Hand.objects.select_related("entry__custodian", "shoe__rules", "shoe__table")


def listed(hands: QuerySet[Hand]) -> QuerySet[Hand]:
    """Leave out the hands of undone imports, which only the audit trail shows."""
    return hands.filter(Q(void__hand=None) | ~is_undone("entry__"))


def find_hand(hand_id: int) -> Hand:
    return first_or_404(full_hands().filter(pk=hand_id), "unknown_hand", "There is no hand {hand_id}.", hand_id=hand_id)


def find_shoe(table: Table, number: int) -> Shoe:
    found = table.shoes.standing().filter(number=number).select_related("rules")
    return first_or_404(found, "unknown_shoe", "{table} has no shoe {number}.", table=table, number=number)


def latest_shoe(table: Table) -> Shoe:
    """Return the shoe under way, or else the last."""
    shoe = table.shoe or table.shoes.standing().order_by("number").last()
    if shoe is None:
        raise WrongState("no_shoe", "{table} has not had a shoe yet.", table=table)
    return shoe


def endings(shoe: Shoe) -> list[baccarat.Ending]:
    """Return how each of a shoe's standing hands ended, in order."""
    return [hand.outcome.ending for hand in shoe.hands.filter(void__hand=None).order_by("number")]


def as_settled(hands: Sequence[Hand]) -> list[SettledHand]:
    """Turn stored hands, from `full_hands`, back into the shape in which they were settled."""
    bets = Bet.objects.filter(hand__in=hands)
    seated_patrons = {
        seated.position_id: seated
        for seated in SeatedPatron.load(Position.objects.filter(pk__in=bets.values("position")))
    }
    rows = defaultdict(list)
    for row in map(BetRow._make, bets.order_by("id").values_list(*BetRow._fields)):
        rows[row.hand_id].append(row)
    found = []
    for hand in hands:
        timing = hand.shoe.rules.table_rules.commission_timing
        settled = [
            SettledBet(seated_patrons[b.position_id], b, max(0, chips_gained_minor(b, timing))) for b in rows[hand.pk]
        ]
        found.append(SettledHand(hand, hand.outcome, Stamp.of(hand.entry), settled, {}))
    return found
