"""The check that nobody played while they were excluded or under age."""

from collections.abc import Iterator
from dataclasses import replace

from casino.core.days import EARLIEST_DAY
from ledger.findings import Finding, warning
from reports.hold.ratings import LONGEST_VISIT
from reports.hold.scope import Scope
from reports.reconciliation.records import AttachedRecords
from tables.models import BuyIn, Marker, Position, Rating, Table
from tables.patrons.breaches import breaches_by
from tables.patrons.cards import mention


def check_who_played(table: Table, scope: Scope, attached: AttachedRecords) -> Iterator[Finding]:
    """Warn of each person who sat, bet, bought chips, took credit or was rated on a day when they might not."""
    seated = replace(scope, first=max(scope.first, EARLIEST_DAY + LONGEST_VISIT) - LONGEST_VISIT)
    patron_ids = set[int]()
    for model, days in ((Position, seated), *((each, scope) for each in (Rating, BuyIn, Marker) if each in attached)):
        named = model.objects.filter(days.entries("entry__"), patron__isnull=False)
        patron_ids.update(named.values_list("patron", flat=True).distinct())
    found = breaches_by(patron_ids, scope.first, scope.last, table.pk)
    for (_, day, person_id, exclusion_id), entry_id in sorted(found.items(), key=lambda item: item[1]):
        who = mention(person_id)
        if exclusion_id:
            text = "{who} played on {day} during exclusion {exclusion}, beginning with entry {entry_id}."
            yield warning(
                "patron_excluded", text, day, entry_id, facts=(exclusion_id,), who=who, exclusion=exclusion_id
            )
        else:
            text = "{who} played on {day} while under age, beginning with entry {entry_id}."
            yield warning("patron_under_age", text, day, entry_id, facts=(person_id,), who=who)
