"""The audit trail: the list of every entry, and each entry's page with its transfers and corrections."""

from collections.abc import Sequence
from typing import Any

import django_filters
from django.db.models import BigIntegerField, Case, Exists, F, OuterRef, Q, QuerySet, Subquery, Sum, When
from django.db.models.functions import Coalesce
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from casino.core.db.queries import first_or_404
from casino.core.errors import DomainError
from casino.core.text import lookup_key
from casino.pit import labels, lists, tags
from casino.pit.access import PageRequest, page
from casino.pit.entry_subjects import PATRON_OF, subjects_of
from casino.pit.forms.reports import review_facts
from casino.pit.labels import account_names
from casino.pit.lists import Column, Listing, joined, link, tag, void_tag
from casino.pit.uploads.stored import entries_of_import
from casino.pit.views.figures import figure_entries
from casino.staff.roles import May
from ledger.models import Entry, Record, Transfer, is_void
from ledger.versions import filed_under
from reports.models import ClosedMonth, Review, StoredReport
from tables.approvals.requests import approvals_of
from tables.corrections.entries import correctable
from tables.kinds import VOIDS, AccountKind
from tables.kinds import EntryKind as Kind
from tables.models import (
    ApprovalDecision,
    BuyIn,
    CommissionPayment,
    DealerChange,
    DebtSettlement,
    Departure,
    Discard,
    FrontMoneySlip,
    Hand,
    HandVoid,
    HeldDecision,
    ImportPart,
    ImportStep,
    Marker,
    OpeningIou,
    Patron,
    Position,
    Rating,
    ShoeEnd,
    Signature,
    Slip,
    SlipStep,
    Trip,
    WriteOff,
)
from tables.patrons.cards import mention
from tables.patrons.mentions import put_cards_in_memos

_VOIDED = Slip.Status.VOIDED
_DROP = [Kind.BUY_IN, Kind.BUY_IN_VOIDED, Kind.MARKER_ISSUED, Kind.MARKER_REPAID]
_OUT_OF_TRAY = Case(
    When(credit__kind=AccountKind.TRAY, then=F("amount_minor")),
    When(debit__kind=AccountKind.TRAY, then=-F("amount_minor")),
    default=0,
    output_field=BigIntegerField(),
)
_SLIPS = [Kind.FILL_RECEIVED, Kind.FILL_REVERSED, Kind.CREDIT_RECEIVED, Kind.CREDIT_REVERSED]
# The page of each kind of record that has one.
_RECORD_PAGES: dict[str, str] = {
    Kind.HAND: "hand",
    Kind.SHOE_STARTED: "shoe",
    Kind.TRAY_COUNTED: "count",
    Kind.BOX_COUNTED: "count",
    Kind.SLIP_REQUESTED: "slip",
    Kind.MARKER_ISSUED: "marker",
    Kind.MARKER_REPAID: "receipt",
    Kind.ENTRY_HELD: "held-entry",
    Kind.APPROVAL_ASKED: "approval",
    Kind.RATING_OPENED: "rating",
    Kind.IMPORT_BEGUN: "stored-import",
    **dict.fromkeys((Kind.FRONT_MONEY_DEPOSITED, Kind.FRONT_MONEY_WITHDRAWN), "front-money-slip"),
    **dict.fromkeys((Kind.CHIPS_ROLLED, Kind.CHIPS_RETURNED), "roll-slip"),
    Kind.TRIP_OPENED: "trip",
    Kind.TRIP_SETTLED: "settlement-sheet",
    "alert_raised": "alert",
}
# Records that are shown on their parent's page: the model, the field that names the parent, and the page.
_PARENT_PAGES: list[tuple[type[Record], str, str]] = [
    (SlipStep, "slip", "slip"),
    (HandVoid, "hand", "hand"),
    (Signature, "count", "count"),
    (ShoeEnd, "shoe", "shoe"),
    (Discard, "shoe", "shoe"),
    (DebtSettlement, "account", "debt"),
    (WriteOff, "account", "debt"),
    (HeldDecision, "held", "held-entry"),
    (ApprovalDecision, "request", "approval"),
    (ImportPart, "of_import", "stored-import"),
    (ImportStep, "of_import", "stored-import"),
    (BuyIn, "rating", "rating"),
    (Review, "day", "night"),
]
_AT_A_SEAT: list[type[Any]] = [BuyIn, CommissionPayment, Departure, Marker]
_WITH_NO_SEAT: list[type[Any]] = [BuyIn, Marker, OpeningIou, Rating, FrontMoneySlip, Trip]


def _is_voided() -> Q:
    """Match void entries. A slip's void reverses only its receipt, if it had one, but voids every step."""
    request = Slip.objects.filter(pk=OuterRef("pk"), status=_VOIDED)
    step = SlipStep.objects.filter(pk=OuterRef("pk"), slip__status=_VOIDED).exclude(status=_VOIDED)
    return Q(is_void()) | Q(Exists(request)) | Q(Exists(step))


def void_of(entry: Entry) -> Entry | None:
    """Return the entry that voided this one, if any."""
    step = SlipStep.objects.filter(pk=entry.pk).exclude(status=_VOIDED)
    slip = Coalesce(Subquery(step.values("slip")), entry.pk, output_field=BigIntegerField())
    # Given a subquery here, PostgreSQL would read every entry.
    of_slip = list(SlipStep.objects.filter(slip=slip, status=_VOIDED).values_list("pk", flat=True))
    return Entry.objects.filter(Q(reverses=entry) | Q(pk__in=of_slip)).select_related("actor").first()


def _replacements(void: Sequence[Entry]) -> dict[int, int]:
    """Map the id of each of these void entries that was replaced to the id of its latest version."""
    later = Entry.objects.filter(corrects__in={entry.original_id for entry in void}, reverses=None)
    versions = later.exclude(Exists(WriteOff.objects.filter(pk=OuterRef("pk"), follows_correction=True)))
    latest = {(first, kind): pk for first, kind, pk in versions.order_by("pk").values_list("corrects", "kind", "pk")}
    found = {entry.pk: latest.get((entry.original_id, entry.kind), 0) for entry in void}
    # 0.1.0 tied a corrected hand to its replacement by their number alone.
    revisions = Hand.objects.filter(shoe=OuterRef("shoe"), number=OuterRef("number")).order_by("-revision")
    hands = Hand.objects.filter(pk__in=[entry.pk for entry in void if entry.kind == Kind.HAND])
    found.update(hands.annotate(latest=revisions.values("pk")[:1]).values_list("pk", "latest"))
    return {entry: replacement for entry, replacement in found.items() if replacement > entry}


def _correction_buttons(entry: Entry) -> list[tuple[str, str]]:
    """Return the URL name and button label of each form that can void or correct this entry now."""
    try:
        target = correctable(entry)
    except DomainError:
        return []
    is_hand = target.entry.kind == Kind.HAND
    if entry.kind in VOIDS:
        if target.standing_version() or target.instead_of_restoring or Entry.objects.filter(reverses=entry).exists():
            return []
        changed = [] if is_hand else [("correct-entry", str(_("Enter again with changes")))]
        return [*changed, ("void-entry", str(_("Take back")))]
    pages = ("correct-hand", "void-hand") if is_hand else ("correct-entry", "void-entry")
    return [] if target.is_void() else [(pages[0], str(_("Correct"))), (pages[1], str(_("Void")))]


def correction_context(request: PageRequest, entry: Entry) -> dict[str, Any]:
    """Return what a page says of an entry's void and replacement, and the buttons that void or correct it."""
    void = void_of(entry)
    return {
        "void": void,
        "replacement": void and _replacements([entry]).get(entry.pk),
        "correction_buttons": _correction_buttons(entry) if May.CORRECT.allows(request.user) else [],
    }


def _with_corrections(*kinds: Kind) -> Q:
    return Q(kind__in=kinds) | Q(corrects__kind__in=kinds)


_ABOUT = {
    "commission": (
        _("Commission"),
        _with_corrections(
            Kind.COMMISSION_COLLECTED, Kind.DEBT_SETTLED, Kind.WRITTEN_OFF, Kind.OPENING_IOU, Kind.UNPAID_COMMISSION
        ),
    ),
    "ratings": (_("Ratings"), _with_corrections(Kind.RATING_OPENED)),
    "drop": (_("Buy-ins and markers"), _with_corrections(*_DROP)),
    "counts": (_("Counts, slips and drop"), _with_corrections(Kind.TRAY_COUNTED, Kind.BOX_COUNTED, *_DROP, *_SLIPS)),
    "corrections": (
        _("Corrections"),
        Q(kind__in=[*VOIDS, Kind.DEBT_SETTLED, Kind.WRITTEN_OFF])
        | Q(corrects__isnull=False) & ~Q(kind=Kind.RATING_CHANGED),
    ),
}
_MOST_PATRONS_SEARCHED = 50


class EntryFilters(lists.Filters):
    table = lists.TableFilter(field_name="book")
    first, last = lists.day_range("gaming_day")
    number = lists.NumberFilter(label=_("Entry"), method="numbered")
    patron = django_filters.CharFilter(label=_("Patron's name or card"), method="of_patron")
    why = django_filters.CharFilter(label=_("Reason contains"), method="with_reason")
    by = django_filters.CharFilter(label=_("Done by"), method="done_by")
    about = django_filters.ChoiceFilter(
        label=_("What"),
        empty_label=_("Anything"),
        choices=[*((name, title) for name, (title, _kinds) in _ABOUT.items()), *labels.ENTRIES.items()],
        method="of_kind",
    )
    made_by_import = lists.NumberFilter(label=_("Import"), method="of_import")

    def of_import(self, entries: QuerySet[Entry], name: str, import_id: int) -> QuerySet[Entry]:
        return entries_of_import(entries, import_id)

    def with_reason(self, entries: QuerySet[Entry], name: str, text: str) -> QuerySet[Entry]:
        """Search memos as they are read. They hold a patron's id where the reader sees a card."""
        named = lists.patrons_by_card_or_name(text).values_list("pk", flat=True)[:_MOST_PATRONS_SEARCHED]
        return entries.filter(
            Q(*(Q(memo__contains=mention(pk)) for pk in named), memo__icontains=text, _connector=Q.OR)
        )

    def done_by(self, entries: QuerySet[Entry], name: str, staff: str) -> QuerySet[Entry]:
        return entries.filter(actor__key=lookup_key(staff))

    def of_kind(self, entries: QuerySet[Entry], name: str, about: str) -> QuerySet[Entry]:
        return entries.filter(_ABOUT[about][1] if about in _ABOUT else Q(kind=about))

    def numbered(self, entries: QuerySet[Entry], name: str, number: int) -> QuerySet[Entry]:
        """Keep the entry with this id, and every entry that corrects it or that it corrects."""
        found = Entry.objects.filter(pk=number).first()
        return entries.filter(pk__in=filed_under(found.original_id if found else number).values("pk"))

    def of_patron(self, entries: QuerySet[Entry], name: str, text: str) -> QuerySet[Entry]:
        patrons = lists.patrons_by_card_or_name(text)
        first, *others = (
            model._default_manager.filter(**{f"{field}__in": patrons}).values("pk") for model, field in PATRON_OF
        )
        theirs = first.union(*others)
        return entries.filter(Q(pk__in=theirs) | Q(corrects__in=theirs) | Q(reverses__in=theirs))


def _earlier_entry_link(entry: Entry) -> str:
    """Return a link to the earlier entry that this one voids or corrects, if there is one."""
    if entry.reverses_id:
        return link(_("Voids entry %s") % entry.reverses_id, reverse("entry", args=[entry.reverses_id]))
    if entry.corrects_id:
        wording = _("Changes entry %s") if entry.kind == Kind.RATING_CHANGED else _("Corrects entry %s")
        return link(wording % entry.corrects_id, reverse("entry", args=[entry.corrects_id]))
    return ""


class EntryListing(Listing):
    pk = Column(_("Entry"), str)
    occurred_at = Column(_("When"), tags.moment, opens="entry")
    book__table__code = Column(_("Table"), tags.name)
    kind = Column(_("What"), lambda kind: tags.word(kind, "entries"))
    about = lists.computed_column(_("About"))
    actor = Column(_("Who"), tags.name)
    memo = Column(_("Why"), tags.name)
    moved = lists.money_column(_("Moved"))
    state = lists.computed_column(_("Corrections"))

    def before_render(self, request: PageRequest) -> None:
        put_cards_in_memos(row.record for row in self.paginated_rows)
        self.replacements = _replacements([row.record for row in self.paginated_rows if row.record.voided])
        self.subjects = subjects_of([row.record for row in self.paginated_rows])

    def render_about(self, record: Entry) -> str:
        return self.subjects[record.pk]

    def render_state(self, record: Any) -> str:
        by = self.replacements.get(record.pk)
        replaced = by and link(_("Replaced by entry %s") % by, reverse("entry", args=[by]))
        return joined([record.voided and void_tag(), joined([replaced, _earlier_entry_link(record)], " · ")])


class DropListing(EntryListing):
    """The list of buy-ins and markers, in which a void or a repayment in chips counts against the drop."""

    moved = lists.money_column(_("Change in drop"))


class VersionListing(EntryListing):
    """The list of an entry's original and all its corrections, on the page of the `current` one."""

    occurred_at = Column(_("Recorded"), tags.moment, accessor="recorded_at")

    def __init__(self, rows: Any, *, current: int, **options: Any) -> None:
        super().__init__(rows, exclude=["book__table__code"], **options)
        self.current = current

    def render_pk(self, value: int) -> str:
        return (
            joined([str(value), tag(_("This one"))])
            if value == self.current
            else link(str(value), reverse("entry", args=[value]))
        )


def _with_totals(entries: QuerySet[Entry], amount: Case | str = "amount_minor") -> QuerySet[Any]:
    moved = Transfer.objects.filter(entry=OuterRef("pk")).values("entry").annotate(total=Sum(amount))
    whole = entries.select_related("book__table", "actor")
    return whole.annotate(moved=Subquery(moved.values("total")), voided=_is_voided())


@page(May.SEE_BOOKS)
def entries(request: PageRequest) -> HttpResponse:
    if "figure" in request.GET:
        return figure_entries(request)
    latest, is_drop = Entry.objects.order_by("-pk"), request.GET.get("about") == "drop"
    filters = EntryFilters(request.GET, _with_totals(latest, _OUT_OF_TRAY) if is_drop else _with_totals(latest))
    return lists.list_page(request, _("Audit trail"), filters, DropListing if is_drop else EntryListing, tabs="ledger")


def _record_page(found: Entry) -> str | None:
    if found.kind in _RECORD_PAGES:
        return reverse(_RECORD_PAGES[found.kind], args=[found.pk])
    for model, field, view in _PARENT_PAGES:
        if about := model._default_manager.filter(pk=found.pk).values_list(field, flat=True).first():
            return reverse(view, args=[about])
    if Rating.objects.filter(pk=found.original_id).exists():
        return reverse("rating", args=[found.original_id])
    if found.kind in (Kind.OPENING_IOU, Kind.UNPAID_COMMISSION):
        return reverse("debt-of-entry", args=[found.pk, "commission"])
    for last_day in ClosedMonth.objects.filter(pk=found.pk).values_list("last_day", flat=True):
        return reverse("month", args=[f"{last_day:%Y-%m}"])
    stored = StoredReport.objects.filter(Q(pk=found.pk) | Q(sign_off=found.pk)).values_list("day", "revision")
    for day, revision in stored:
        return reverse("night", args=[day], query={"revision": revision})
    return None


def _position_of(found: Entry) -> Position | None:
    """Return the seat and patron that an entry is about, if any."""
    seated = [model._default_manager.filter(pk=found.pk).values_list("position", flat=True) for model in _AT_A_SEAT]
    positions = [found.pk, *(position for rows in seated for position in rows)]
    return Position.objects.filter(pk__in=positions).select_related("patron").first()


def _patron_of(found: Entry) -> Patron | None:
    """Return the patron of an entry that names them with no seat, if any."""
    named = (model._default_manager.filter(pk=found.pk).values_list("patron", flat=True) for model in _WITH_NO_SEAT)
    return Patron.objects.filter(pk__in=[patron for rows in named for patron in rows if patron]).first()


@page(May.SEE_BOOKS)
def entry(request: PageRequest, id: int) -> HttpResponse:
    with_related = Entry.objects.select_related("book__table", "actor", "custodian")
    found = first_or_404(with_related.filter(pk=id), "unknown_entry", "There is no such entry.")
    transfers = list(found.transfers.order_by("id"))
    versions = filed_under(found.original_id)
    context = {
        "entry": found,
        "transfers": transfers,
        "names": account_names({account for t in transfers for account in (t.debit_id, t.credit_id)}),
        "hash": bytes(found.hash).hex(),
        "record_page": _record_page(found),
        "approval": approvals_of([id]).get(id),
        "review": review_facts(id),
        "position": _position_of(found),
        "patron": _patron_of(found),
        "dealer_change": DealerChange.objects.filter(pk=id).first(),
        "earlier_entry_link": _earlier_entry_link(found),
        "versions": lists.paginated(request, VersionListing, _with_totals(versions), current=id)
        if versions[1:].exists()
        else None,
    }
    return render(request, "pit/entry.html", context | correction_context(request, found))
