"""An address for every page and every GET route, taken from the URL tables so that none can be left out."""

import re
from collections.abc import Iterator
from typing import Any

from django.contrib import admin
from django.urls import URLResolver

from casino import urls
from casino.pit.lists import PER_PAGE
from casino.pit.views.scoreboard import display_key
from ledger.models import Account, Entry
from reports.models import Alert
from tables import models
from tables.credit import debts

DAY = "2026-03-14"
# The subject of these is a range of days, which is the same at both sizes and has play enough for a calibration.
_RANGE, _API_RANGE = f"?first=2026-02-28&last={DAY}", f"?from=2026-02-28&to={DAY}"
# An API list is asked for as many rows as a page shows, so that it is full at both sizes.
_ONE_PAGE = f"?limit={PER_PAGE}"
_QUERIES = {
    **dict.fromkeys(
        ("patrons/<id:id>/statement", "reports/spot-checks", "reports/calibration", "reports/calibration/adopt"), _RANGE
    ),
    **dict.fromkeys(
        ("api/v1/patrons/<path:card>/statement", "api/v1/spot-checks", "api/v1/calibrations/measured"), _API_RANGE
    ),
    "api/v1/offers/price": "?on=banker&rolling_commission=1.1%25&turnover=100000",
    "rate/find": "?table=SIM-2",
}
# Its subject is everything that is held about a person, and it takes no range.
_LEFT_OUT = ("api/v1/patrons/<path:card>/export",)
_AT_A_RATED_TABLE = ("/buy-in", "/unpaid-commission", "/tracking", "rate/tables/<str:code>")
_AT_A_CLOSED_TABLE = ("/open", "cage/boxes/<str:code>/<id:number>")


def _routes(patterns: list[Any], start: str) -> Iterator[tuple[str, str]]:
    """Yield each route that answers a GET, with its query."""
    for each in patterns:
        if isinstance(each, URLResolver) and each.namespace == "admin":
            lists = (f"admin/{model._meta.app_label}/{model._meta.model_name}/" for model in admin.site._registry)
            yield from ((route, "") for route in ("admin/", *lists))
        elif isinstance(each, URLResolver):
            yield from _routes(each.url_patterns, f"{start}{each.pattern}")
        elif (route := f"{start}{each.pattern}") not in _LEFT_OUT:
            operations = getattr(getattr(each.callback, "cls", None), "operations", None)
            if operations is None:
                yield route, _QUERIES.get(route, "")
            elif "GET" in operations:
                yield route, _QUERIES.get(route, _ONE_PAGE if "limit" in operations["GET"].takes().fields else "")


def _ids(regular: models.Patron) -> dict[str, int]:
    """Return the record that stands for `<id:id>`, by how the route starts. The first that matches is used."""
    debt = debts.open_debts().filter(kind="commission_due", book__table__code="BAC-1").latest("pk")
    found: dict[str, Any] = {
        "cage/slips/<id:id>/receive": models.Slip.objects.filter(status="issued"),
        "cage/slips": models.Slip.objects.filter(status="requested"),
        "cage/approvals": models.ApprovalRequest.objects,
        "approvals": models.ApprovalRequest.objects,
        "cage/markers": models.Marker.objects.filter(patron=regular),
        "cage/payments": models.MarkerPayment.objects,
        "cage/front-money": models.FrontMoneySlip.objects,
        "cage/trips": models.Trip.objects,
        "trips": models.Trip.objects,
        "cage/rolls": models.Roll.objects,
        "cage/settlements": models.TripSettlement.objects,
        "cage/counts": models.BoxCount.objects,
        "hands/held": models.HeldEntry.objects,
        "hands/shoes": models.Shoe.objects.filter(table__code="SIM-1"),
        "hands": models.Hand.objects.filter(shoe__table__code="SIM-1"),
        "patrons/debts": Account.objects.filter(pk=debt.pk),
        "patrons/exclusions": models.Exclusion.objects,
        "patrons/calls": models.PitCall.objects,
        "patrons/<id:id>/unmerge": models.Patron.objects.exclude(merged_into=None),
        "patrons/ratings": models.Rating.objects,
        "rat": models.Rating.objects,
        "patrons": models.Patron.objects.filter(pk=regular.pk),
        "ledger/accounts": Account.objects.filter(kind="tray", book__table__code="SIM-1"),
        "ledger/imports": models.Import.objects,
        "ledger/entries/<id:id>/debts": Entry.objects.filter(pk=debt.holder),
        "ledger/entries": models.BuyIn.objects.filter(position__table__code="SIM-1"),
        "reports/alerts": Alert.objects,
    }
    return {start: rows.latest("pk").pk for start, rows in found.items()}


def addresses(card: str) -> dict[str, str]:
    """Return each route's address. A patron's pages are those of this card."""
    regular, table = models.Patron.objects.get(card=card), models.Table.objects.get(code="SIM-1")
    usual = {"card": card, "day": DAY, "month": DAY[:7], "key": display_key(table), "number": 1, "revision": 1}
    usual["other"] = models.Patron.objects.get(card="SIM-A3").pk
    ids, found = _ids(regular), {}
    for route, query in _routes(urls.urlpatterns, ""):
        rest = route.removeprefix("api/v1/")
        values = usual | {
            "code": "SIM-2" if route.endswith(_AT_A_RATED_TABLE) else "SIM-1",
            "kind": "patrons" if route.startswith("floor/import") else "commission",
            "id": next((pk for start, pk in ids.items() if rest.startswith(start)), None),
        }
        values |= {"code": "SPARE"} if route.endswith(_AT_A_CLOSED_TABLE) else {}
        values |= {"code": "BAC-2"} if route.endswith("/deal") else {}
        found[route] = "/" + re.sub(r"<\w+:(\w+)>", r"{\1}", route).format(**values) + query
    return found
