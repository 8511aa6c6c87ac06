"""Known patrons' play on one day, and the cash and chips that a compliance officer should see."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Q, Sum

from casino.core.house import currency
from casino.core.models import GamingDay, House
from casino.core.money import round_half_away
from reports.hold.daily import Tally
from reports.hold.figures import figures_of
from reports.hold.scope import Key
from reports.ratings import Rating
from tables.models import BuyIn, Marker, MarkerPayment, Patron, Position

# A known patron's id, or else None and the position with which an unknown one's visit began.
Who = tuple[int | None, int | None]


@dataclass
class _Day:
    tables: set[str] = field(default_factory=set)
    seat: str = ""
    visits: set[int] = field(default_factory=set)
    stays: list[tuple[datetime, datetime]] = field(default_factory=list)
    cash_in_minor: int = 0
    chips_away_minor: int = 0
    chips_bought_minor: int = 0
    undeclared: int = 0

    @property
    def time_played(self) -> timedelta:
        """Two seats at once count once."""
        total, reached = timedelta(), None
        for start, end in sorted(self.stays):
            total += max(timedelta(), end - max(start, reached or start))
            reached = max(end, reached or end)
        return total


def _who(patron: int | None, visit: int) -> Who:
    return (patron, None) if patron else (None, visit)


class PatronsOfDay:
    def __init__(self, day: GamingDay) -> None:
        self._day, self._people = day, defaultdict[Who, _Day](_Day)
        self._follow_positions()
        buy_ins = BuyIn.objects.filter(entry__gaming_day=day.day, void__buy_in=None)
        fields = ("position__patron", "position", "position__origin")
        for patron, position, origin, total in buy_ins.values_list(*fields).annotate(total=Sum("amount_minor")):
            self._people[_who(patron, origin or position)].cash_in_minor += total
            self._people[_who(patron, origin or position)].chips_bought_minor += total
        markers = Marker.objects.filter(entry__gaming_day=day.day, position__isnull=False)
        for patron, total in markers.values_list("patron").annotate(total=Sum("amount_minor")):
            self._people[patron, None].chips_bought_minor += total
        repaid = MarkerPayment.objects.filter(entry__gaming_day=day.day, means=MarkerPayment.Means.CASH)
        for patron, table, amount in repaid.values_list("patron", "entry__book__table__code", "amount_minor"):
            self._people[patron, None].cash_in_minor += amount
            self._people[patron, None].tables.add(table)
        self._patrons = Patron.objects.in_bulk([patron for patron, _ in self._people if patron])

    def _follow_positions(self) -> None:
        day = self._day
        # Nobody keeps a seat for a month, and the bound lets the database use its index.
        positions = Position.objects.filter(entry__gaming_day__range=(day.day - timedelta(days=31), day.day))
        here = Q(entry__gaming_day=day.day) | Q(occupancy__isnull=False) | Q(departure__entry__gaming_day__gte=day.day)
        moves = []
        for row in positions.filter(here).values(
            *("pk", "origin", "patron", "table__code", "seat", "chips_in_minor", "occupancy", "entry__occurred_at"),
            *("departure__entry__occurred_at", "departure__chips_out_minor"),
        ):
            visit, sat_at = row["origin"] or row["pk"], row["entry__occurred_at"]
            left_at = row["departure__entry__occurred_at"] or (day.ends_at if row["occupancy"] else sat_at)
            person = self._people[_who(row["patron"], visit)]
            person.tables.add(row["table__code"])
            person.seat = row["seat"]
            person.visits.add(visit)
            person.stays.append((max(sat_at, day.starts_at), min(left_at, day.ends_at)))
            if sat_at >= day.starts_at:
                moves.append((sat_at, row["pk"], person, -(row["chips_in_minor"] or 0)))
                # A change of seat is a departure with no chips declared, but nobody has left.
                person.undeclared -= row["origin"] is not None
            if row["departure__entry__occurred_at"] and left_at < day.ends_at:
                moves.append((left_at, row["pk"], person, row["departure__chips_out_minor"] or 0))
                person.undeclared += row["departure__chips_out_minor"] is None
        # Chips carried from one table to the next were taken away once, not twice.
        for _, _, person, amount in sorted(moves, key=lambda move: move[:2]):
            person.chips_away_minor = max(0, person.chips_away_minor + amount)

    def ratings(self, tallies: Mapping[Key, Tally]) -> list[dict[str, Any]]:
        """The best customers first, by theoretical win."""
        rated = [(key, tally) for key, tally in tallies.items() if isinstance(key, int) and tally.play.hands]
        patrons = self._patrons | Patron.objects.in_bulk({key for key, _ in rated} - self._patrons.keys())
        rows = []
        for key, tally in sorted(rated, key=lambda item: (-round_half_away(item[1].play.theo_win), item[0])):
            person, figures = self._people.get((key, None), _Day()), figures_of(tally)
            rows.append(
                {
                    "key": patrons[key].card,
                    "name": patrons[key].name,
                    "visits": len(person.visits),
                    "minutes": int(person.time_played.total_seconds()) // 60,
                    "average_bet": currency().text(Rating(tally.play).average_bet_minor or 0),
                }
                | {name: figures[name] for name in ("hands", "handle", "theo_win", "actual_win")}
            )
        return rows

    def cash_watch(self, tallies: Mapping[Key, Tally], settings: House) -> dict[str, Any]:
        """An unknown patron can be followed only through one visit."""
        money, rows = currency().text, []
        listed_from, flagged_above = settings.cash_listed_from_minor, settings.cash_flagged_above_minor
        for (patron_id, _), person in self._people.items():
            estimate = None
            if patron_id in tallies and patron_id and person.undeclared > 0:
                estimate = max(0, person.chips_bought_minor - tallies[patron_id].play.actual_win)
            largest = max(person.cash_in_minor, person.chips_away_minor, estimate or 0)
            patron = self._patrons.get(patron_id or 0)
            row = {
                "key": patron and patron.card,
                "name": patron.name if patron else f"Unknown, seat {person.seat}",
                "tables": sorted(person.tables),
                "cash_in": money(person.cash_in_minor),
                "chips_away": money(person.chips_away_minor),
                "chips_away_estimated": None if estimate is None else money(estimate),
                "flagged": flagged_above is not None and largest > flagged_above,
            }
            if largest and ((listed_from is not None and largest >= listed_from) or row["flagged"]):
                rows.append((-largest, str(row), row))
        return {
            "listed_from": None if listed_from is None else money(listed_from),
            "flagged_above": None if flagged_above is None else money(flagged_above),
            "rows": [row for _, _, row in sorted(rows, key=lambda item: item[:2])],
        }
