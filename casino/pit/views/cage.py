"""The cage's pages: what waits for it, the lists of slips, counts and buy-ins, and the slips that it prints.

The cage counts each box blind, so it sees no tray counts or buy-ins, which would tell what a box should hold.
"""

from collections.abc import Iterator
from datetime import timedelta
from typing import Any

import django_filters
import django_tables2
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.html import format_html
from django.utils.text import capfirst
from django.utils.translation import gettext, ngettext
from django.utils.translation import gettext_lazy as _

from casino.core.errors import Forbidden
from casino.core.house import currency, house
from casino.pit import lists, tags
from casino.pit.access import PageRequest, page
from casino.pit.lists import Column, Listing, buttons, joined, tag, void_tag
from casino.pit.needs_attention import Item, approval_items, folded
from casino.pit.views.audit_trail import correction_context, void_of
from casino.staff.roles import May
from ledger.models import Entry, is_void
from tables.custody import boxes, signatures, slips
from tables.custody.restating import posted_to_tray
from tables.custody.tracking import has_bets
from tables.kinds import ChipSet
from tables.models import Box, BoxCount, BuyIn, Slip, TrayCount, buyer

_WAITING_PER_PAGE = 20
_UNSIGNED = Q(voided=False, entry__signature=None)


def _main_button(text: Any, url: str) -> str:
    return format_html('<a class="button primary" href="{}">{}</a>', url, text)


class SlipColumns(Listing):
    slip = django_tables2.Column(_("Slip"), empty_values=(), linkify=("slip", [django_tables2.A("pk")]))
    table__code = Column(_("Table"), tags.name)

    def render_slip(self, record: Slip) -> str:
        return str(record)

    def render_total_minor(self, record: Slip) -> str:
        sets = _("Rolling") if record.rolling_minor == record.total_minor else _("Part rolling")
        return joined([record.rolling_minor and tag(sets), tags.money(record.total_minor)])


class WaitingSlips(SlipColumns):
    requested = lists.computed_column(_("Requested"))
    total_minor = lists.money_column(_("Amount"))
    actions = lists.actions_column()

    def render_requested(self, record: Slip) -> str:
        return format_html("<time>{}</time> {}", tags.moment(record.occurred_at)[5:16], tags.name(record.entry.actor))

    def render_actions(self, record: Slip) -> str:
        user = self.request.user
        if record.status == Slip.Status.ISSUED:
            approve = tags.returning_url(self.request, "receive-slip", record.pk)
            return _main_button(_("Approve"), approve) if May.RECEIVE_SLIP.allows(user) else tag(_("On its way"))
        issue = reverse("issue-slip", args=[record.pk])
        return _main_button(_("Issue"), issue) if May.ISSUE_SLIP.allows(user) else tag(_("Waiting"), "warn")


class BoxFilters(lists.Filters):
    table = lists.TableFilter()
    first, last = lists.day_range("day")


class WaitingBoxes(Listing):
    table__code = Column(_("Table"), tags.name)
    number = Column(_("Box"), str, numeric=True)
    day = Column(_("Gaming day"), tags.day)
    shift = Column(_("Shift"), tags.name)
    actions = lists.actions_column()

    def render_actions(self, record: Box) -> str:
        count = reverse("count-box", args=[record.table.code, record.number])
        return _main_button(_("Count"), count) if May.COUNT_BOX.allows(self.request.user) else ""


def _counts_to_sign(request: PageRequest) -> Iterator[Item]:
    """Yield a line for the last week's box counts that someone else made and nobody has signed."""
    since = request.today.day - timedelta(days=7)
    unsigned = _box_counts().filter(_UNSIGNED, superseded=False, box__day__gte=since)
    if waiting := unsigned.exclude(entry__actor=request.user).count():
        text = ngettext("%s box count needs a second signature.", "%s box counts need a second signature.", waiting)
        url = reverse("box-counts", query={"only": "unsigned", "first": str(since)})
        yield Item(False, None, text % waiting, gettext("Counts to sign"), url)


@page(May.SEE_ALL_PATRONS)
def cage(request: PageRequest) -> HttpResponse:
    unfinished = slips.unfinished_slips().select_related("table", "entry__actor").order_by("-status", "pk")
    options = {"per_page": _WAITING_PER_PAGE, "empty_text": _("None is waiting.")}
    context = lists.filtered(request, lists.RecordFilters(request.GET, unfinished), WaitingSlips, **options)
    to_count = BoxFilters(request.GET, boxes.boxes_to_count().select_related("table"))
    context["boxes"] = lists.filtered(request, to_count, WaitingBoxes, prefix="boxes-", **options)["table"]
    return render(
        request, "pit/cage.html", context | folded([*approval_items(request.user), *_counts_to_sign(request)])
    )


class SlipFilters(lists.RecordFilters):
    kind = django_filters.ChoiceFilter(
        label=_("Kind"), choices=[(kind.value, capfirst(kind.label)) for kind in Slip.Kind], empty_label=_("Any")
    )
    number = lists.NumberFilter()
    only = lists.StateFilter(
        {status.value: (capfirst(status.label), Q(status=status, voided=False)) for status in Slip.Status}
        | {Slip.Status.VOIDED.value: lists.VOID_STATE}
    )


class SlipListing(SlipColumns):
    entry__occurred_at = Column(_("Requested"), tags.moment)
    entry__actor = Column(_("By"), tags.name)
    state = lists.computed_column(_("State"))
    total_minor = lists.money_column(_("Amount"))

    def render_state(self, record: Any) -> str:
        if record.voided:
            return void_tag()
        return joined([capfirst(record.get_status_display()), record.revision and tag(_("Corrected"))])


@page(May.SEE_ALL_PATRONS)
def slip_list(request: PageRequest) -> HttpResponse:
    rows = Slip.objects.annotate(voided=Q(status=Slip.Status.VOIDED)).select_related("table", "entry__actor")
    filters = SlipFilters(request.GET, lists.latest_first(rows))
    return lists.list_page(request, _("Fills and credits"), filters, SlipListing, tabs="cage")


class CountListing(Listing):
    def render_state(self, record: Any) -> str:
        if record.voided:
            return void_tag()
        if getattr(record, "superseded", False):
            return tag(_("Superseded"), "bad")
        signature = getattr(record.entry, "signature", None)
        signed = joined([_("Signed by"), tags.name(signature.entry.actor)]) if signature else tag(_("Unsigned"), "warn")
        recount = getattr(record, "attempt", 1) > 1
        return joined([signed, recount and tag(_("Recount")), record.revision and tag(_("Corrected"))])

    def render_actions(self, record: Any) -> str:
        closed = record.voided or getattr(record, "superseded", False) or hasattr(record.entry, "signature")
        if closed or record.entry.actor_id == self.request.user.pk:
            return ""
        return buttons([(_("Sign"), tags.returning_url(self.request, "sign-count", record.pk))])


def _latest_counts(counts: Any, *related: str) -> Any:
    whole = counts.select_related("entry__actor", "entry__signature__entry__actor", *related)
    return lists.latest_first(whole)


class BoxCountFilters(lists.Filters):
    table = lists.TableFilter(field_name="box__table")
    first, last = lists.day_range("box__day")
    number = lists.NumberFilter(label=_("Box"), field_name="box__number")
    only = lists.StateFilter(
        {
            "standing": (_("Those that stand"), Q(voided=False, superseded=False)),
            "unsigned": (_("Unsigned"), _UNSIGNED & Q(superseded=False)),
            "superseded": (_("Superseded"), Q(voided=False, superseded=True)),
            "void": lists.VOID_STATE,
        }
    )


class BoxCountListing(CountListing):
    entry__occurred_at = Column(_("Counted"), tags.moment, opens="count")
    box__table__code = Column(_("Table"), tags.name)
    box__number = Column(_("Box"), str, numeric=True)
    box__day = Column(_("Gaming day"), tags.day)
    entry__actor = Column(_("By"), tags.name)
    state = lists.computed_column(_("State"))
    counted_minor = lists.money_column(_("Cash"))
    actions = lists.actions_column()


def _box_counts() -> QuerySet[Any]:
    recounts = BoxCount.objects.standing().filter(box=OuterRef("box"), attempt__gt=OuterRef("attempt"))
    return BoxCount.objects.annotate(voided=is_void(), superseded=Exists(recounts))


@page(May.SEE_ALL_PATRONS)
def box_counts(request: PageRequest) -> HttpResponse:
    filters = BoxCountFilters(request.GET, _latest_counts(_box_counts(), "box__table"))
    return lists.list_page(request, _("Box counts"), filters, BoxCountListing, tabs="cage")


def over_short_of(counts: list[TrayCount], chip_set: ChipSet | None = None) -> dict[int, int]:
    """Return each count's over/short by id, as restated by any correction, in one set of chips or in both.

    A table's first opener has none, and nor has a count under a rated box.
    """
    compared = [each for each in counts if each.expected_minor is not None and not (each.box and each.box.is_rated)]
    posted = posted_to_tray(compared, chip_set)
    return {count.pk: posted[count.entry.original_id] for count in compared}


class TrayCountFilters(lists.RecordFilters):
    purpose = django_filters.ChoiceFilter(
        label=_("Kind"),
        choices=[(purpose.value, capfirst(purpose.label)) for purpose in TrayCount.Purpose],
        empty_label=_("Any"),
    )
    only = lists.StateFilter({"unsigned": (_("Unsigned"), _UNSIGNED), "void": lists.VOID_STATE})


class TrayCountListing(CountListing):
    entry__occurred_at = Column(_("Counted"), tags.moment, opens="count")
    table__code = Column(_("Table"), tags.name)
    purpose = Column(_("Kind"), capfirst)
    entry__actor = Column(_("By"), tags.name)
    state = lists.computed_column(_("State"))
    total_minor = lists.money_column(_("Chips"))
    over_short = lists.computed_column(_("Over/short"), style="num")
    actions = lists.actions_column()

    def before_render(self, request: PageRequest) -> None:
        counts = [row.record for row in self.paginated_rows if not row.record.voided]
        self.differences, self.rolling = over_short_of(counts), over_short_of(counts, ChipSet.ROLLING)

    def render_over_short(self, record: TrayCount) -> str:
        if record.box and record.box.is_rated:
            return tag(_("Rated"))
        if rolling := self.rolling.get(record.pk):
            return joined(
                [tag(_("Rolling %s") % tags.signed(rolling), "warn"), tags.signed(self.differences[record.pk])]
            )
        return tags.signed(self.differences[record.pk]) if record.pk in self.differences else tags.UNKNOWN


@page(May.SEE_BOOKS)
def tray_counts(request: PageRequest) -> HttpResponse:
    filters = TrayCountFilters(
        request.GET, _latest_counts(TrayCount.objects.annotate(voided=is_void()), "table", "box")
    )
    return lists.list_page(request, _("Tray counts"), filters, TrayCountListing, tabs="cage")


class BuyInFilters(lists.RecordFilters):
    patron = lists.PatronFilter(field_name="buyer")
    seat = django_filters.CharFilter(label=_("Seat"), field_name="position__seat", lookup_expr="iexact")
    only = lists.StateFilter({"standing": (_("Those that stand"), Q(voided=False)), "void": lists.VOID_STATE})


class BuyInListing(Listing):
    entry__occurred_at = Column(_("When"), tags.moment, opens="entry")
    entry__book__table__code = Column(_("Table"), tags.name)
    buyer = lists.computed_column(_("Patron"))
    state = lists.computed_column(_("State"))
    amount_minor = lists.money_column(_("Amount"))

    def render_buyer(self, record: BuyIn) -> str:
        return tags.name(tags.who_bought(record))

    def render_state(self, record: Any) -> str:
        state = void_tag() if record.voided else record.entry.corrects_id and tag(_("Corrected"))
        return joined(
            [state, record.rating_id and lists.link(_("From a rating"), reverse("rating", args=[record.rating_id]))]
        )


@page(May.SEE_BOOKS)
def buy_ins(request: PageRequest) -> HttpResponse:
    whole = BuyIn.objects.select_related("entry__book__table", "position__patron", "patron")
    rows = whole.annotate(voided=is_void(), buyer=buyer())
    filters = BuyInFilters(request.GET, rows.order_by("-entry__gaming_day", "-entry__occurred_at", "-pk"))
    return lists.list_page(request, _("Buy-ins"), filters, BuyInListing, tabs="cage")


def printable_page(request: PageRequest, template: str, entry: Entry, **context: Any) -> HttpResponse:
    """Render a slip to print. One that has been voided says so, and names its replacement."""
    shared = {
        "casino": house().name,
        "currency": currency().code,
        "entry": entry,
        "table": getattr(entry.book, "table", None),
        "hash": bytes(entry.hash).hex()[:16],
    }
    return render(request, template, shared | correction_context(request, entry) | context)


def _chip_sets(record: Slip | TrayCount) -> list[dict[str, Any]]:
    """Return a table of lines for each set of chips. Cash chips are named as such only beside rolling chips."""
    sets = {
        _("Cash chip") if record.rolling_chips else _("Chip"): record.chips,
        _("Rolling chip"): record.rolling_chips,
    }
    return [
        {
            "heading": heading,
            "lines": [(value, how_many, value * how_many) for value, how_many in chips],
            "subtotal": sum(value * how_many for value, how_many in chips) if record.rolling_chips else None,
        }
        for heading, chips in sets.items()
        if chips
    ]


@page(May.SEE_ALL_PATRONS)
def slip(request: PageRequest, id: int) -> HttpResponse:
    found = slips.find_slip(id)
    steps = found.steps.select_related("entry__actor").order_by("pk")
    return printable_page(request, "pit/slip.html", found.entry, slip=found, steps=steps, chip_sets=_chip_sets(found))


@page(May.SEE_ALL_PATRONS)
def count(request: PageRequest, id: int) -> HttpResponse:
    entry = signatures.find_count(id)
    tray, box = TrayCount.objects.filter(pk=id).first(), _box_counts().filter(pk=id).first()
    # An opener less a closer is the drop less the win, so the cage gets neither.
    withheld = tray and not May.SEE_BOOKS.allows(request.user)
    context = {
        "tray": tray,
        "withheld": withheld,
        "chip_sets": _chip_sets(tray) if tray and not withheld else None,
        "over_short": tray and over_short_of([tray]).get(id),
        "rolling_over_short": tray and over_short_of([tray], ChipSet.ROLLING).get(id),
        "box_without_bets": tray.box
        if tray and tray.box and tray.table.is_baccarat and not has_bets(tray.box)
        else None,
        "box_count": box,
        "superseded": box and box.superseded,
        "signature": getattr(entry, "signature", None),
    }
    if withheld and void_of(entry):
        raise Forbidden("wrong_role", "This count of a tray is void. A pit boss can say why.")
    return printable_page(request, "pit/count.html", entry, **context)
