"""Renumbering the hands of an imported shoe, whose log gave them no numbers of their own."""

from collections.abc import Mapping

from ledger.versions import filing
from tables.amendments import amend
from tables.kinds import EntryKind
from tables.models import Shoe
from tables.transaction import TableTransaction


def renumber_hands(tx: TableTransaction, shoe: Shoe, moves: Mapping[int, int], memo: str) -> None:
    """Give hands new numbers, by their old ones. All must move the same way, and a hand's versions move together.

    A void hand that is in the way, as one of an undone import may be, goes to the end of the shoe.
    """
    moves = {old: new for old, new in moves.items() if old != new}
    if not moves:
        return
    hands = list(shoe.hands.select_related("entry"))
    numbers = {hand.number for hand in hands}
    in_the_way = sorted(numbers & set(moves.values()) - moves.keys())
    steps = [(old, new) for new, old in enumerate(in_the_way, max(*numbers, *moves.values()) + 1)]
    # Two hands may never share a number, so the one in front moves first.
    steps += sorted(moves.items(), reverse=any(new > old for old, new in moves.items()))
    versions = {number: [hand for hand in hands if hand.number == number] for number, _ in steps}
    for old, new in steps:
        for hand in versions[old]:
            amend(tx, hand, filing(hand.entry), memo, EntryKind.HAND_RENUMBERED, number=new)
