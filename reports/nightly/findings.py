"""The findings of a day's report, each under an id that lasts for as long as its facts do."""

from collections import Counter
from collections.abc import Collection
from datetime import date
from typing import Any

from casino.core.text import natural_order
from reports.models import BookDay, HistoryFault, StoredReport
from reports.nightly import first_release
from reports.reconciliation.findings import Result, finding_id


def findings_of(day: date, more: Result, *, in_place_of: Collection[int] = ()) -> list[dict[str, Any]]:
    """List what the checks of the day's books and of old days found, and `more`, with faults first.

    `in_place_of` names the books that `more` has checked afresh.
    """
    checks = BookDay.objects.filter(day=day).exclude(book__in=in_place_of).values_list("book__name", "findings")
    listed = [each for _, findings in sorted(checks, key=lambda check: natural_order(check[0])) for each in findings]
    listed += [each.as_stored() for each in more.findings]
    listed += HistoryFault.objects.filter(night=day).order_by("pk").values_list("finding", flat=True)
    distinct = {(each.get("id") or first_release.id_from_facts(each), each["message"]): each for each in listed}
    old_ids = first_release.old_ids(report.body for report in StoredReport.objects.filter(day=day).order_by("revision"))
    found, seen = [], Counter[str]()
    for (key, _), each in distinct.items():
        # Where facts fail to tell two findings apart, one review must still not cover both.
        own = finding_id(key, seen[key]) if seen[key] else key
        seen[key] += 1
        found.append({"id": None} | each | {"id": old_ids.get(own, own)})
    return sorted(found, key=lambda each: each["level"] != "fault")
