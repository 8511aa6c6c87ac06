"""What the pages ask a supervisor to confirm about a rating, since it is allowed but is more often a slip."""

from collections.abc import Iterator

from django.utils import timezone
from django.utils.translation import gettext as _

from casino.pit.tags import moment, money
from tables.models import Rating, Table
from tables.patrons.people import card_ids_of
from tables.ratings.play import overlapping


def above_maximum(table: Table, bet_minor: int | None) -> Iterator[str]:
    maximum_minor = table.rules.table_rules.max_bet_minor
    if bet_minor and maximum_minor and bet_minor > maximum_minor:
        facts = {"bet": money(bet_minor), "table": table, "maximum": money(maximum_minor)}
        yield _("An average bet of %(bet)s is above %(table)s's maximum of %(maximum)s.") % facts


def overlaps(rating: Rating) -> Iterator[str]:
    """Name each other rating of the same patron in the same time. One may start just as another ends."""
    if rating.patron_id is None:
        return
    since, until = rating.started_at, rating.ended_at or timezone.now()
    theirs = overlapping(since, until).filter(patron__in=card_ids_of([rating.patron_id])).exclude(pk=rating.pk)
    others = theirs.exclude(ended_at=since).exclude(started_at=until)
    for other in others.select_related("table").order_by("started_at", "pk"):
        facts = {"table": other.table, "start": moment(other.started_at)[:16], "end": moment(other.ended_at)[:16]}
        if other.ended_at:
            yield _("This overlaps their rating at %(table)s, from %(start)s to %(end)s.") % facts
        else:
            yield _("This overlaps their rating at %(table)s, which has been open since %(start)s.") % facts
