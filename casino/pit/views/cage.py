"""The cage's work, and the slips that it prints. Nothing here shows what a box should hold."""

from typing import Any

from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _

from casino.core.errors import NotFound
from casino.core.house import currency, house
from casino.pit.access import BACK_OFFICE, PageRequest, page
from ledger.models import Entry
from tables.custody import boxes, signatures, slips
from tables.models import BoxCount, Marker, Slip, TrayCount

_RECENT = 12


def _recent(rows: QuerySet[Any], *related: str) -> QuerySet[Any]:
    return rows.select_related("entry__actor", *related).order_by("-pk")[:_RECENT]


@page(BACK_OFFICE)
def cage(request: PageRequest) -> HttpResponse:
    context = {
        "unfinished": slips.unfinished_slips().select_related("table", "entry__actor").order_by("-status", "pk"),
        "boxes": boxes.boxes_to_count().select_related("table"),
        "slips": _recent(Slip.objects.all(), "table"),
        "counts": _recent(BoxCount.objects.all(), "box__table", "entry__signature", "entry__actor"),
        "markers": _recent(Marker.objects.all(), "patron"),
    }
    return render(request, "pit/cage.html", context)


def _paper(request: PageRequest, template: str, entry: Entry, **context: Any) -> HttpResponse:
    table = getattr(entry.book, "table", None)
    shared = {
        "casino": house().name,
        "currency": currency().code,
        "entry": entry,
        "table": table,
        "hash": bytes(entry.hash).hex()[:16],
    }
    return render(request, template, shared | context)


def _chip_lines(chips: list[list[int]]) -> list[tuple[int, int, int]]:
    return [(value, how_many, value * how_many) for value, how_many in chips]


@page(BACK_OFFICE)
def slip(request: PageRequest, id: int) -> HttpResponse:
    found = slips.find_slip(id)
    steps = found.steps.select_related("entry__actor").order_by("pk")
    return _paper(request, "pit/slip.html", found.entry, slip=found, steps=steps, chips=_chip_lines(found.chips))


@page(BACK_OFFICE)
def marker(request: PageRequest, id: int) -> HttpResponse:
    found = Marker.objects.filter(pk=id).first()
    if found is None:
        raise NotFound("unknown_marker", _("There is no such marker."))
    return _paper(request, "pit/marker.html", found.entry, marker=found)


@page(BACK_OFFICE)
def count(request: PageRequest, id: int) -> HttpResponse:
    entry = signatures.find_count(id)
    tray, box = TrayCount.objects.filter(pk=id).first(), BoxCount.objects.filter(pk=id).first()
    context = {
        "tray": tray,
        "chips": tray and _chip_lines(tray.chips),
        "box_count": box,
        "superseded": box and box.box.counts.filter(attempt__gt=box.attempt).exists(),
        "signature": getattr(entry, "signature", None),
    }
    return _paper(request, "pit/count.html", entry, **context)
