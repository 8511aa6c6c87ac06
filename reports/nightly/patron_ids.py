"""Putting patrons' ids in place of their cards and names in a report that is to be stored, since it never changes."""

import re
from collections.abc import Iterator

from reports.hold.scope import By
from reports.schema import AlertText, Finding, Json
from tables.models import Patron
from tables.patrons.cards import mention
from tables.patrons.mentions import MENTION, mention_name

# It stands for a card that release 0.1.0 stored, and that has been erased since.
_ERASED = "(erased)"
# How release 0.1.0 began the only findings in which it named a patron.
_DEBTOR = re.compile(r"(?<=^Patron ).+(?= (?:owes|is owed) )")


def _by_id(card: str) -> str:
    if MENTION.fullmatch(card):
        return card
    pk = Patron.objects.filter(card=card).values_list("pk", flat=True).first()
    return mention(pk) if pk else _ERASED


def finding_with_ids(finding: Finding) -> Finding:
    """Return a finding with no card in it. Only one that release 0.1.0 made has any."""
    return finding | {"message": _DEBTOR.sub(lambda found: _by_id(found[0]), finding["message"])}


def _alert_with_ids(alert: AlertText) -> AlertText:
    if alert["about"] != "patron":
        return alert
    who = _by_id(alert["name"])
    message = alert["message"].replace(f"Patron {alert['name']}", f"Patron {who}", 1)
    return alert | {"name": who, "message": message, "search": alert.get("search", {}) | {"patron": who}}


def _patrons_rows(body: Json) -> Iterator[Json]:
    for part in (body, body["month_to_date"], body["year_to_date"]):
        yield from part["breakdowns"].get(By.PATRON, ())
    yield from (*body["ratings"], *body["cash_watch"]["rows"])


def put_ids_in(body: Json) -> Json:
    """Change a report's JSON in place so that it names patrons only by id, and return it. What already does is kept."""
    rows = [row for row in _patrons_rows(body) if row["key"] and not MENTION.fullmatch(row["key"])]
    found = Patron.objects.only("card").in_bulk({row["key"] for row in rows}, field_name="card")
    ids = {card: patron.pk for card, patron in found.items()}
    for row in rows:
        pk = ids.get(row["key"])
        row["key"] = mention(pk) if pk else _ERASED
        if "name" in row:
            row["name"] = mention_name(pk) if pk else ""
    body["findings"] = list(map(finding_with_ids, body["findings"]))
    for part in ("alerts", "earlier_alerts"):
        body[part] = list(map(_alert_with_ids, body[part]))
    return body
