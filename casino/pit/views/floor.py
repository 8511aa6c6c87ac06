"""The floor, and one table on it."""

from typing import Any

from django.http import HttpResponse
from django.shortcuts import render
from django.utils import timezone

from casino.core.days import shift_at
from casino.pit import charts
from casino.pit.access import PageRequest, page
from casino.pit.attention import attention
from casino.pit.views.scoreboard import display_key, pay_table
from casino.staff.api.access import SUPERVISORS
from reports import series
from reports.floor import glances
from tables import overview
from tables.desk import find_table
from tables.models import Hand, Table
from tables.play import history

_LAST_HANDS = 8
_ITEMS_UNFOLDED = 6


def _folded(items: list[Any]) -> dict[str, Any]:
    return {"first_items": items[:_ITEMS_UNFOLDED], "more_items": items[_ITEMS_UNFOLDED:]}


@page(SUPERVISORS)
def floor(request: PageRequest) -> HttpResponse:
    tables = glances(request.today.day)
    context = {
        "open": [glance for glance in tables if glance.table.is_open],
        "closed": [glance for glance in tables if not glance.table.is_open],
        "shift": shift_at(request.today, timezone.now()),
        "totals": {
            name: sum(getattr(glance, f"{name}_minor") for glance in tables)
            for name in ("drop", "win", "theo", "commission_owed")
        },
        "simulated": any(glance.table.simulated for glance in tables),
        "first_table": tables[0].table if tables else None,
        "first_run": not Hand.objects.exists(),
    }
    return render(request, "pit/floor.html", context | _folded(attention(request.today, tables)))


def _horseshoe(table: Table) -> dict[str, list[dict[str, Any]]]:
    """The seats as they sit: down one side of the felt, along its edge, and up the other."""
    views = overview.seat_views(table)
    seats = [{"label": label, "patrons": [view for view in views if view.stay.seat == label]} for label in table.seats]
    along_edge = min(len(seats), 4 - len(seats) % 2)
    each_side = (len(seats) - along_edge) // 2
    return {
        "left": seats[:each_side],
        "edge": seats[each_side : each_side + along_edge],
        "right": seats[each_side + along_edge :],
    }


@page(SUPERVISORS)
def table(request: PageRequest, code: str) -> HttpResponse:
    found = find_table(code)
    (glance,) = glances(request.today.day, found)
    shoe = found.shoe or found.shoes.order_by("number").last()
    hands = history.full_hands().filter(shoe=shoe).select_related("void").order_by("-number", "-revision")[:_LAST_HANDS]
    context = {
        "table": glance.table,
        "glance": glance,
        "seats": _horseshoe(found),
        "shoe": shoe,
        "hands": history.as_settled(list(hands)),
        "roads": charts.draw_roads(history.roads(shoe)) if shoe else None,
        "chart": charts.band_chart(list(series.by_hand(found, request.today.day))),
        "pay_table": pay_table(glance.terms),
        "display_key": display_key(found),
        "counts": found.tray_counts.select_related("entry__signature").order_by("-pk")[:3],
        "slips": found.slips.select_related("entry").order_by("-pk")[:3],
    }
    return render(request, "pit/table.html", context | _folded(attention(request.today, [glance], found)))
