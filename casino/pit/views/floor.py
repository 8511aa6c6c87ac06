"""The page of the whole floor, and the page of one table."""

import time
from collections import defaultdict
from datetime import date
from fractions import Fraction
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.utils import timezone
from django.utils.http import urlencode
from django.utils.safestring import SafeString
from django.utils.translation import get_language

from casino.core.days import shift_at
from casino.core.money import round_half_away
from casino.core.text import natural_order
from casino.pit import lists, road_charts
from casino.pit.access import PageRequest, page
from casino.pit.forms.tables import pending_changes
from casino.pit.needs_attention import Item, approval_items, approval_limit_items, attention_items, folded
from casino.pit.views.cage import over_short_of
from casino.pit.views.scoreboard import display_key, pay_table
from casino.staff.roles import May
from ledger.models import Account, Records, is_void
from reports.floor import TableOverview, table_overviews
from reports.formats.charts import band_chart
from reports.hold.report import build_up_by_hand
from tables.kinds import AccountKind
from tables.models import BuyIn, Rating, Shoe, Slip, Table, TrayCount
from tables.overview import seat_views
from tables.play import history
from tables.ratings.play import play_of
from tables.rules import Tracking
from tables.transaction import find_table

_LAST_HANDS = 8
_LAST_BUY_INS = 5
_LAST_COUNTS_AND_SLIPS = 3
# A table's card is the same for every user, so it is rendered once in each language until its figures change.
_rendered_cards: WeakKeyDictionary[TableOverview, dict[str, str]] = WeakKeyDictionary()
# Half the time between a page's refreshes, so that a refresh never shows an earlier floor than the page did.
_SHARED_FOR_SECONDS = 2


class _Reading(NamedTuple):
    """What the floor's page shows alike to everyone, as it was read at one moment."""

    at: float
    day: date
    tables: list[TableOverview]
    items: list[Item]


_readings_by_language: dict[str, _Reading] = {}


def _read_floor(request: PageRequest) -> _Reading:
    """Read the floor. Pages that refresh themselves share a recent reading, so that many of them do not slow a hand."""
    language, now, day = get_language() or "", time.monotonic(), request.today.day
    reading = _readings_by_language.get(language) if "HX-Request" in request.headers else None
    if reading is None or reading.day != day or now - reading.at >= _SHARED_FOR_SECONDS:
        tables = table_overviews(day)
        reading = _readings_by_language[language] = _Reading(now, day, tables, attention_items(request.today, tables))
    return reading


def _cards(tables: list[TableOverview]) -> SafeString:
    language, cards = get_language() or "", []
    for overview in tables:
        by_language = _rendered_cards.setdefault(overview, {})
        if language not in by_language:
            by_language[language] = render_to_string("pit/parts/table_card.html", {"overview": overview})
        cards.append(by_language[language])
    return SafeString("".join(cards))


def _cards_by_pit(tables: list[TableOverview]) -> list[tuple[str, SafeString]]:
    """Return each pit's cards, with its open tables first. Tables that are in no pit come last."""
    by_pit = defaultdict(list)
    for overview in sorted(tables, key=lambda overview: not overview.table.is_open):
        by_pit[overview.table.pit].append(overview)
    return [(pit, _cards(by_pit[pit])) for pit in sorted(by_pit, key=lambda pit: (not pit, natural_order(pit)))]


def _totals(tables: list[TableOverview]) -> dict[str, Any]:
    """Add up the floor. Exact and estimated theoretical win stay apart, and a sum of nothing known is None."""
    # A table that has not opened today does not make the floor's win known.
    wins = [each.win_minor for each in tables if each.table.is_open or each.win_minor or each.rated or each.theo]
    known = [win for win in wins if win is not None]
    estimates = [each.rated.theo for each in tables if each.rated and each.rated.theo is not None]
    return {
        "drop": sum(each.drop_minor for each in tables),
        "win": sum(known) if known or not wins else None,
        "box_short": sum(each.box_short_minor for each in tables),
        "uncounted": sum(each.awaits_count for each in tables),
        "has_keyed": any(each.has_keyed_play for each in tables),
        "has_rated": any(each.rated or each.table.rated for each in tables),
        # Rounded once, as in the hold report.
        "theo": round_half_away(Fraction(sum(each.theo for each in tables))),
        "rated_theo": round_half_away(Fraction(sum(estimates))) if estimates else None,
        "open_ratings": sum(len(each.open_ratings) for each in tables),
        "commission_owed": sum(each.commission_owed_minor for each in tables),
    }


@page(May.SEE_BOOKS)
def floor(request: PageRequest) -> HttpResponse:
    reading = _read_floor(request)
    tables, items = reading.tables, [*approval_items(request.user), *reading.items, *approval_limit_items(request.user)]
    items.sort(key=lambda item: item.order)
    pits = sorted({overview.table.pit for overview in tables} - {""}, key=natural_order)
    if pit := request.GET.get("pit") if request.GET.get("pit") in pits else None:
        tables = [overview for overview in tables if overview.table.pit == pit]
        here = {None, *(overview.table.code for overview in tables)}
        items = [item for item in items if item.table in here]
    context = {
        "open": [overview for overview in tables if overview.table.is_open],
        "pits": pits,
        "pit": pit,
        "cards_by_pit": _cards_by_pit(tables),
        "shift": shift_at(request.today, timezone.now()),
        "totals": _totals(tables),
        "simulated": any(overview.table.simulated for overview in tables),
        "first_table": tables[0].table if tables else None,
        "first_run": not Shoe.objects.standing().filter(hands__isnull=False).exists() and not Rating.objects.exists(),
    }
    return render(request, "pit/floor.html", context | folded(items))


def _accounts(table: Table, kind: AccountKind, holders: list[int]) -> dict[int, int]:
    return dict(Account.objects.filter(book=table.pk, kind=kind, holder__in=holders).values_list("holder", "pk"))


def _latest(records: Records[Any]) -> QuerySet[Any]:
    recent = records.standing().recent(_LAST_COUNTS_AND_SLIPS)
    return lists.latest_first(recent.select_related("entry"))[:_LAST_COUNTS_AND_SLIPS]


def _seat_layout(table: Table) -> dict[str, Any]:
    """Arrange the seats as they are at the table: down one side, along its edge, and up the other."""
    views = seat_views(table)
    seats = [
        {"label": label, "patrons": [view for view in views if view.seated.seat == label]} for label in table.seats
    ]
    along_edge = min(len(seats), 4 - len(seats) % 2)
    each_side = (len(seats) - along_edge) // 2
    return {
        "ious": _accounts(table, AccountKind.COMMISSION_DUE, [view.seated.holder for view in views]),
        "left": seats[:each_side],
        "edge": seats[each_side : each_side + along_edge],
        "right": seats[each_side + along_edge :],
    }


@page(May.SEE_BOOKS)
def table(request: PageRequest, code: str) -> HttpResponse:
    found = find_table(code)
    (overview,) = table_overviews(request.today.day, found)
    shoe = found.shoe or Shoe.objects.standing().filter(table=found).order_by("number").last()
    hands = history.full_hands().filter(shoe=shoe).select_related("void").order_by("-number", "-revision")[:_LAST_HANDS]
    counts = list(_latest(TrayCount.objects.filter(table=found).select_related("box")))
    context = {
        "table": found,
        "overview": overview,
        "seats": _seat_layout(found) if overview.seats_taken or found.tracking is Tracking.BETS else None,
        "ratings_so_far": play_of(overview.open_ratings, timezone.now()),
        "shoe": shoe,
        "hands": history.as_settled(list(hands)),
        "roads": road_charts.draw_roads(history.endings(shoe)) if shoe else None,
        "chart": band_chart(list(build_up_by_hand(found, request.today.day))),
        "pay_table": pay_table(overview.table_rules) if found.is_baccarat else None,
        "pending_rules": pending_changes(found),
        "display_key": display_key(found),
        "tray_account": _accounts(found, AccountKind.TRAY, [0]).get(0),
        "rolling_tray": Account.objects.filter(book=found.pk, holder=0, kind=AccountKind.ROLLING_TRAY).first(),
        "buy_ins": BuyIn.objects.filter(entry__book=found.pk, entry__gaming_day=request.today.day)
        .annotate(voided=is_void())
        .select_related("entry", "position__patron", "patron")
        .order_by("-entry__occurred_at", "-pk")[:_LAST_BUY_INS],
        "counts": counts,
        "over_short": over_short_of(counts),
        "slips": _latest(Slip.objects.filter(table=found)),
        "here": urlencode({"table": found.code}),
    }
    return render(request, "pit/table.html", context | folded(attention_items(request.today, [overview], found)))
