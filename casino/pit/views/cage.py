"""The cage's work, and the slips that it prints. Nothing here shows what a box should hold."""

from typing import Any

import django_tables2
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _

from casino.core.errors import Forbidden
from casino.core.house import currency, house
from casino.pit import tags, voids
from casino.pit.access import PageRequest, page
from casino.pit.forms.entries import ways_to_put_right
from casino.pit.lists import Listing, RecordFilters, Shown, computed_column, filtered, money_column, tag
from casino.pit.views.custody_lists import BoxFilters, box_counts_with_state, over_short_of
from casino.staff.roles import May
from ledger.models import Entry
from tables.custody import boxes, signatures, slips
from tables.models import Box, Slip, TrayCount

_WAITING_PER_PAGE = 20


def _main_button(text: Any, url: str) -> str:
    return format_html('<a class="button primary" href="{}">{}</a>', url, text)


class WaitingSlips(Listing):
    slip = django_tables2.Column(_("Slip"), empty_values=(), linkify=("slip", [django_tables2.A("pk")]))
    table__code = Shown(_("Table"), tags.name)
    requested = computed_column(_("Requested"))
    total_minor = money_column(_("Amount"))
    acts = computed_column("", style="acts")

    def render_slip(self, record: Slip) -> str:
        return str(record)

    def render_requested(self, record: Slip) -> str:
        return format_html("<time>{}</time> {}", tags.moment(record.occurred_at)[5:16], tags.name(record.entry.actor))

    def render_acts(self, record: Slip) -> str:
        user = self.request.user
        if record.status == Slip.Status.ISSUED:
            approve = tags.returning_url(self.request, "receive-slip", record.pk)
            return _main_button(_("Approve"), approve) if May.RECEIVE_SLIP.allows(user) else tag(_("On its way"))
        issue = reverse("issue-slip", args=[record.pk])
        return _main_button(_("Issue"), issue) if May.ISSUE_SLIP.allows(user) else tag(_("Waiting"), "warn")


class WaitingBoxes(Listing):
    table__code = Shown(_("Table"), tags.name)
    number = Shown(_("Box"), str, numeric=True)
    day = Shown(_("Gaming day"), tags.day)
    shift = Shown(_("Shift"), tags.name)
    acts = computed_column("", style="acts")

    def render_acts(self, record: Box) -> str:
        count = reverse("count-box", args=[record.table.code, record.number])
        return _main_button(_("Count"), count) if May.COUNT_BOX.allows(self.request.user) else ""


@page(May.SEE_ALL_PATRONS)
def cage(request: PageRequest) -> HttpResponse:
    unfinished = slips.unfinished_slips().select_related("table", "entry__actor").order_by("-status", "pk")
    options = {"per_page": _WAITING_PER_PAGE, "empty_text": _("None is waiting.")}
    context = filtered(request, RecordFilters(request.GET, unfinished), WaitingSlips, **options)
    to_count = BoxFilters(request.GET, boxes.boxes_to_count().select_related("table"))
    context["boxes"] = filtered(request, to_count, WaitingBoxes, prefix="boxes-", **options)["table"]
    return render(request, "pit/cage.html", context)


def paper(request: PageRequest, template: str, entry: Entry, **context: Any) -> HttpResponse:
    """A slip to print. One that has been voided says so, and names its replacement."""
    void = voids.void_of(entry)
    shared = {
        "casino": house().name,
        "currency": currency().code,
        "entry": entry,
        "table": getattr(entry.book, "table", None),
        "hash": bytes(entry.hash).hex()[:16],
        "void": void,
        "replacement": void and voids.replacements([entry]).get(entry.pk),
        "put_right": ways_to_put_right(entry) if May.CORRECT.allows(request.user) else [],
    }
    return render(request, template, shared | context)


def _chip_lines(chips: list[list[int]]) -> list[tuple[int, int, int]]:
    return [(value, how_many, value * how_many) for value, how_many in chips]


@page(May.SEE_ALL_PATRONS)
def slip(request: PageRequest, id: int) -> HttpResponse:
    found = slips.find_slip(id)
    steps = found.steps.select_related("entry__actor").order_by("pk")
    return paper(request, "pit/slip.html", found.entry, slip=found, steps=steps, chips=_chip_lines(found.chips))


@page(May.SEE_ALL_PATRONS)
def count(request: PageRequest, id: int) -> HttpResponse:
    entry = signatures.find_count(id)
    tray, box = TrayCount.objects.filter(pk=id).first(), box_counts_with_state().filter(pk=id).first()
    # An opener less a closer is the drop less the win, so the cage gets neither.
    withheld = tray and not May.SEE_BOOKS.allows(request.user)
    context = {
        "tray": tray,
        "withheld": withheld,
        "chips": _chip_lines(tray.chips) if tray and not withheld else None,
        "over_short": tray and over_short_of([tray]).get(id),
        "box_count": box,
        "superseded": box and box.superseded,
        "signature": getattr(entry, "signature", None),
    }
    if withheld and voids.void_of(entry):
        raise Forbidden("wrong_role", "This count of a tray is void. A pit boss can say why.")
    return paper(request, "pit/count.html", entry, **context)
