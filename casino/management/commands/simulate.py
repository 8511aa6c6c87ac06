from typing import Any

from django.core.management.base import CommandParser
from tqdm import tqdm

from casino.core.commands import PitbookCommand, argument_type
from casino.simulation.faults import SIZES, Fault, parse_fault
from casino.simulation.floor import SimulatedFloor
from tables.models import Hand, Rating


class Command(PitbookCommand):
    help = "Fill the database with simulated play that ends yesterday. It refuses one that holds real play."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--tables", type=int, default=6, metavar="N", help="baccarat with every bet keyed; default: 6"
        )
        parser.add_argument(
            "--rated",
            type=int,
            default=0,
            metavar="N",
            help="add rated baccarat tables, which record cards, results and only counts in turn",
        )
        parser.add_argument(
            "--other-games", type=int, default=0, metavar="N", help="add tables of blackjack and roulette in turn"
        )
        parser.add_argument(
            "--premium", type=int, default=0, metavar="N", help="add keyed tables with rolling chips and coupons"
        )
        parser.add_argument("--days", type=int, default=3, metavar="N", help="default: 3")
        parser.add_argument("--seed", type=int, default=1, metavar="N", help="default: 1")
        parser.add_argument(
            "--hands-a-day", type=int, metavar="N", help="keep every table open all day, dealing about this many"
        )
        faults = ", ".join(f"{fault} ({size.wording.format(size.usual)})" for fault, size in SIZES.items())
        parser.add_argument(
            "--fault",
            dest="faults",
            action="append",
            type=argument_type(parse_fault),
            metavar="NAME[=SIZE]",
            help=f"plant a fault for the alerts to find; may be repeated: {faults}".replace("%", "%%"),
        )

    def handle(
        self,
        *,
        tables: int,
        rated: int,
        other_games: int,
        premium: int,
        days: int,
        seed: int,
        hands_a_day: int | None,
        faults: list[tuple[Fault, int]] | None,
        **options: Any,
    ) -> None:
        floor = SimulatedFloor(
            tables=tables,
            rated=rated,
            other_games=other_games,
            premium=premium,
            days=days,
            seed=seed,
            hands_a_day=hands_a_day,
            faults=dict(faults or ()),
        )
        tables = len(floor.tables)
        with tqdm(total=tables * days, unit="table-day", desc="Simulating", disable=None, leave=False) as bar:
            floor.play(bar.update)
        hands = Hand.objects.filter(shoe__table__in=[each.table for each in floor.tables], void__hand=None).count()
        ratings = Rating.objects.filter(table__in=[each.table for each in floor.tables]).count()
        and_ratings = f" and {ratings:,} ratings" if rated or other_games else ""
        self.stdout.write(
            f"Simulated {hands:,} hands{and_ratings} on {tables} table{'s' * (tables > 1)}, "
            f"from {floor.first_day} to {floor.last_day}."
        )
        for line in floor.faults.summary():
            self.stdout.write(line)
