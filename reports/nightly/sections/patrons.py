"""Known patrons' play on one day."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import timedelta
from typing import Any

from casino.core.house import currency
from casino.core.models import GamingDay
from casino.core.money import round_half_away
from reports.hold.daily import Tally
from reports.hold.figures import figures_of
from reports.hold.scope import Key
from reports.nightly.sections.visits import Visit
from reports.ratings import Rating
from tables.models import Patron


def _time_played(day: GamingDay, visits: Iterable[Visit]) -> timedelta:
    """The time within the day that these visits cover. Two seats at once count once."""
    total, reached = timedelta(), day.starts_at
    for visit in sorted(visits, key=lambda visit: visit.sat_at):
        start, end = max(visit.sat_at, reached), min(visit.left_at or day.ends_at, day.ends_at)
        total += max(timedelta(), end - start)
        reached = max(end, reached)
    return total


def ratings_sheet(day: GamingDay, visits: Iterable[Visit], tallies: Mapping[Key, Tally]) -> list[dict[str, Any]]:
    """The best customers first, by theoretical win."""
    visits_of = defaultdict(list)
    for visit in visits:
        visits_of[visit.patron_id].append(visit)
    rated = {key: tally for key, tally in tallies.items() if isinstance(key, int) and tally.play.hands}
    patrons, rows = Patron.objects.in_bulk(rated), []
    for key, tally in sorted(rated.items(), key=lambda item: (-round_half_away(item[1].play.theo_win), item[0])):
        figures = figures_of(tally)
        rows.append(
            {
                "key": patrons[key].card,
                "name": patrons[key].name,
                "visits": len(visits_of[key]),
                "minutes": int(_time_played(day, visits_of[key]).total_seconds()) // 60,
                "average_bet": currency().text(Rating(tally.play).average_bet_minor or 0),
            }
            | {name: figures[name] for name in ("hands", "handle", "theo_win", "actual_win")}
        )
    return rows
