"""Whether the floor in memory is like the one that `simulate` puts in the database."""

from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import timedelta

from casino.core.errors import WrongState
from casino.simulation.plans import unit_minor
from casino.simulation.trials.floor import UNIT_MINOR, HonestFloor
from casino.simulation.trials.measuring import FIRST_DAY
from ledger.models import Entry
from reports.alerts import luck, reading
from reports.alerts.records import TableDay, about
from reports.alerts.stakes import stakes_of
from tables.kinds import EntryKind


def profile(days: Iterable[TableDay], unit_minor: int) -> dict[str, float]:
    """The traits of a floor that the detectors' error rates turn on."""
    sums: Counter[str] = Counter()
    for day in days:
        hands = [hand for shoe in day.shoes for hand in shoe.hands]
        bets = [bet for hand in hands for bet in hand.bets]
        bettors = {bettor for bettor, *_ in bets}
        sums.update(
            days=1,
            hands=len(hands),
            bets=len(bets),
            side_bets=sum(wager not in ("player", "banker") for _, wager, _, _ in bets),
            staked=sum(stake for _, _, stake, _ in bets),
            bettors=len(bettors),
            strangers=sum(about(bettor) == "visit" for bettor in bettors),
            variance=luck.evidence(stakes_of(day)).get(day.table, [0])[-1],
            boxes=len(day.boxes),
            squared=sum(box.over_short_minor**2 for box in day.boxes),
            ious=len(day.ious),
            unpaid=sum(iou.unpaid_minor > 0 for iou in day.ious),
        )

    def per(part: str, whole: str) -> float:
        return sums[part] / max(1, sums[whole])

    return {
        "hands a table-day": per("hands", "days"),
        "bettors a table-day": per("bettors", "days"),
        "strangers among them, %": 100 * per("strangers", "bettors"),
        "bets a hand": per("bets", "hands"),
        "side bets and Ties, %": 100 * per("side_bets", "bets"),
        "average stake": per("staked", "bets") / unit_minor,
        "standard deviation of a table-day": per("variance", "days") ** 0.5 / unit_minor,
        "over/short of a box, root mean square": per("squared", "boxes") ** 0.5 / unit_minor,
        "IOUs a table-day": per("ious", "days"),
        "IOUs left short, %": 100 * per("unpaid", "ious"),
    }


def compare(seed: int) -> dict[str, tuple[float, float]]:
    """Each trait in the database, and on as many tables and days in memory."""
    dealt = Entry.objects.filter(kind=EntryKind.HAND, book__table__simulated=True)
    played = set(dealt.values_list("book", "gaming_day").distinct())
    if not played:
        raise WrongState("nothing_simulated", "There is nothing to compare. Run `simulate --hands-a-day 1000` first.")
    floor = HonestFloor(seed, len({table for table, _ in played}))

    def in_memory() -> Iterator[TableDay]:
        for number in range(len({day for _, day in played})):
            yield from floor.play(FIRST_DAY + timedelta(days=number))

    real = profile((reading.table_day(*each) for each in sorted(played)), unit_minor())
    return {trait: (real[trait], figure) for trait, figure in profile(in_memory(), UNIT_MINOR).items()}
