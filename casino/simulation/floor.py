"""A whole simulated floor."""

from collections.abc import Callable, Mapping
from datetime import date, timedelta
from random import Random

from casino.core.days import Days
from casino.core.errors import AgainstRules, WrongState
from casino.core.models import GamingDay
from casino.simulation.faults import Fault
from casino.simulation.plans import Crew
from casino.simulation.planting import Plot, require_room
from casino.simulation.table import SimulatedTable
from tables.credit import markers
from tables.models import Hand, Table, TrayCount
from tables.transaction import house_transaction

MOST_TABLES = 1000
MOST_DAYS = 3653
FEWEST_HANDS_A_DAY, MOST_HANDS_A_DAY = 100, 3000


def _require_no_real_play() -> None:
    """An opened table counts, since its chips are real money."""
    real = Table.objects.filter(simulated=False)
    if Hand.objects.filter(shoe__table__in=real).exists() or TrayCount.objects.filter(table__in=real).exists():
        raise WrongState(
            "holds_real_play",
            "This database holds real play, so nothing is simulated in it. "
            "Point PITBOOK_HOME or DATABASE_URL at an empty one.",
        )


def next_table_number() -> int:
    keys = Table.objects.filter(key__startswith="sim-").values_list("key", flat=True)
    used = [key.removeprefix("sim-") for key in keys]
    return 1 + max((int(number) for number in used if number.isdecimal()), default=0)


class SimulatedFloor:
    """New tables named SIM-1, SIM-2 and so on. The same seed and dates give the same play."""

    def __init__(
        self,
        *,
        tables: int,
        days: int,
        seed: int,
        hands_a_day: int | None = None,
        faults: Mapping[Fault, int] | None = None,
    ) -> None:
        """With `hands_a_day`, every table stays open and deals about that many. `faults` gives the size of each."""
        if not (1 <= tables <= MOST_TABLES and 1 <= days <= MOST_DAYS):
            raise AgainstRules(
                "invalid_floor",
                "Simulate 1 to {most_tables} tables for 1 to {most_days} days.",
                most_tables=MOST_TABLES,
                most_days=MOST_DAYS,
            )
        if hands_a_day is not None and not FEWEST_HANDS_A_DAY <= hands_a_day <= MOST_HANDS_A_DAY:
            raise AgainstRules(
                "invalid_floor",
                "A table deals {fewest_hands_a_day} to {most_hands_a_day} hands a day.",
                fewest_hands_a_day=FEWEST_HANDS_A_DAY,
                most_hands_a_day=MOST_HANDS_A_DAY,
            )
        require_room(faults or {}, tables)
        _require_no_real_play()
        calendar = Days()
        today = calendar.today().day
        self.days = [calendar.named(today - timedelta(days=back)) for back in range(days, 0, -1)]
        first_number = next_table_number()
        numbers = range(first_number, first_number + tables)
        self._random = Random(seed)
        self.crew = Crew.hire(numbers, shifts=len(self.days[0].shifts))
        self.plot = Plot(faults or {}, self.crew, numbers, [day.day for day in self.days])
        self.tables = [
            SimulatedTable(index, number, seed, self.crew, self.days[0].starts_at, self.plot, hands_a_day)
            for index, number in enumerate(numbers)
        ]

    @property
    def first_day(self) -> date:
        return self.days[0].day

    @property
    def last_day(self) -> date:
        return self.days[-1].day

    def play(self, after_each_table_day: Callable[[], object] = lambda: None) -> None:
        for day in self.days:
            self._open_the_cage(day)
            for table in self.tables:
                table.play_day(day, is_last=day is self.days[-1])
                after_each_table_day()

    def _open_the_cage(self, day: GamingDay) -> None:
        with house_transaction(self.crew.cage) as tx:
            tx.now = day.starts_at
            for table in self.tables:
                if day is self.days[0]:
                    patron = table.credit_patrons[0]
                    since = day.day - timedelta(days=self._random.randint(5, 60))
                    markers.bring_in_marker(tx, patron, patron.credit_limit_minor // 4, since=since)
                    continue
                for patron in table.credit_patrons:
                    if (owed_minor := markers.owed_minor(patron)) and self._random.random() < 0.4:
                        markers.repay_at_cage(tx, patron, owed_minor)
