"""The page that leads a casino from its spreadsheets to its first nightly report, and its staff's first passwords."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from django.db.models import Count, Min, Sum
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext as _

from casino.core.house import house
from casino.core.text import counted, natural_order
from casino.pit import tags
from casino.pit.access import PageRequest, page
from casino.staff import first_passwords as passwords
from casino.staff.models import User
from casino.staff.roles import PEOPLE, May
from ledger.models import Account
from reports.models import StoredReport
from tables.approvals.requests import ApprovalKind, waiting
from tables.files.imports.listing import list_imports, stored_imports
from tables.files.records import KINDS
from tables.kinds import AccountKind
from tables.models import Box, Exclusion, Patron, Table, undone_imports

Link = tuple[str, str]


class Step(NamedTuple):
    title: str
    about: str
    # What is stored so far. It is empty until the step has been begun.
    stored: str
    buttons: Sequence[Link]
    # What must still be done before the step is complete.
    pending: str = ""


@page(May.IMPORT_FILES)
def move_in(request: PageRequest) -> HttpResponse:
    steps = list(_steps(request))
    # A step that was passed over is taken as not needed.
    latest = max((at for at, step in enumerate(steps) if step.stored), default=-1)
    next_step = next((step for at, step in enumerate(steps) if step.pending or at > latest), None)
    return render(request, "pit/move_in.html", {"steps": steps, "next_step": next_step})


def _steps(request: PageRequest) -> Iterator[Step]:
    user = request.user
    tables = sorted(Table.objects.filter(withdrawn=False), key=lambda table: natural_order(table.code))
    yield Step(
        _("Tables"),
        _("Each table's code, pit, game and limits, and whether its bets are keyed or rated."),
        _so_many(len(tables), "table"),
        [*_importing(user, "tables"), (_("Add a table"), reverse("new-table"))],
    )
    yield _staff(user)
    yield _patrons(user)
    yield Step(
        _("Exclusions"),
        _("Who may not play, and until when."),
        _so_many(Exclusion.objects.filter(lifted_at=None).count(), "exclusion"),
        _importing(user, "exclusions"),
    )
    unpaid = Account.objects.filter(kind=AccountKind.MARKERS, balance_minor__gt=0)
    count, owed_minor = unpaid.aggregate(count=Count("*"), owed=Sum("balance_minor", default=0)).values()
    yield Step(
        _("Markers"),
        _("What is still owed on each open marker, with its own number and date."),
        count
        and _("%(count)s, %(owed)s owed") % {"count": counted(count, "marker"), "owed": tags.money(int(owed_minor))},
        _importing(user, "markers"),
    )
    yield Step(
        _("History"),
        _("Each table's drop and win for past days. A year of it gives each month's hold a base to be compared with."),
        _imported("history"),
        _importing(user, "history"),
    )
    yield Step(
        _("Ratings"),
        _("Patrons' past visits, so that their pages show their play before Pitbook."),
        _imported("ratings"),
        _importing(user, "ratings"),
    )
    yield Step(
        _("Hand logs"),
        _("Hands from a shoe or a scoreboard, if you have any."),
        _imported("hands"),
        [(_("Import a hand log"), reverse("import"))],
    )
    yield _opening(request, tables)
    yield _first_report(request)


def _so_many(count: int, noun: str, plural: str = "") -> str:
    return counted(count, noun, plural) if count else ""


def _importing(user: User, kind: str) -> list[Link]:
    if not KINDS[kind].allows(user):
        return []
    return [(_("Import %s") % kind, reverse("import-records", args=[kind]))]


def _imported(kind: str) -> str:
    """Add up the imports of one kind that have not been undone."""
    listed = list_imports(list(stored_imports().filter(kind=kind).exclude(pk__in=undone_imports())))
    if not listed:
        return ""
    total_minor = None if listed[0].total_minor is None else sum(each.total_minor or 0 for each in listed)
    return replace(listed[0], count=sum(each.count for each in listed), total_minor=total_minor).stored


def _staff(user: User) -> Step:
    count, lacking = User.objects.filter(is_active=True, role__in=PEOPLE).count(), passwords.staff_without().count()
    buttons = _importing(user, "staff")
    if user.is_admin:
        passwords_link = _("Give first passwords"), reverse("first-passwords")
        buttons = (
            [passwords_link, *buttons] if lacking else [*buttons, (_("Add a person"), reverse("admin:staff_user_add"))]
        )
    return Step(
        _("Staff"),
        _("Each person's name and role. They sign in with that name and a first password, which you print for them."),
        counted(count, "account") if count > 1 else "",
        buttons,
        _("%s cannot sign in yet.") % counted(lacking, "person", "people") if lacking else "",
    )


def _patrons(user: User) -> Step:
    people = Patron.objects.filter(removed="", merged_into=None)
    count, limits = people.aggregate(count=Count("*"), limits=Sum("credit_limit_minor", default=0)).values()
    buttons, pending = _importing(user, "patrons"), ""
    if request_id := waiting().filter(kind=ApprovalKind.CREDIT_LIMIT).values_list("pk", flat=True).last():
        pending = _("Some credit limits wait for a second person to approve them.")
        buttons = [(_("See the request"), reverse("approval", args=[request_id])), *buttons]
    elif count and user.is_admin and house().approval_above_minor is None:
        pending = _("Now set the sum above which a credit limit or a write-off needs a second person.")
        buttons = [(_("Set the approval limit"), reverse("admin:core_house_change", args=[1])), *buttons]
    facts = {"count": counted(count, "patron"), "limits": tags.money(int(limits))}
    stored = _("%(count)s, credit limits %(limits)s") % facts if count else ""
    return Step(_("Patrons"), _("Each patron's card, name and credit limit."), stored, buttons, pending)


def _opening(request: PageRequest, tables: list[Table]) -> Step:
    opened = set(Box.objects.standing().values_list("table", flat=True).distinct())
    never = [table for table in tables if table.pk not in opened]
    buttons = [
        (_("Open %s") % table.code, tags.returning_url(request, "open-table", table.code)) for table in never[:1]
    ]
    facts = {"opened": len(tables) - len(never), "tables": counted(len(tables), "table")}
    return Step(
        _("Open the tables"),
        _("Count each tray's chips when its table first opens. Pitbook keeps its books from then on."),
        _("%(opened)s of %(tables)s opened") % facts if len(never) < len(tables) else "",
        [*buttons, (_("Go to the floor"), reverse("floor"))],
        _("%s still to open.") % len(never) if 0 < len(never) < len(tables) else "",
    )


def _first_report(request: PageRequest) -> Step:
    first_day = Box.objects.standing().aggregate(first=Min("day"))["first"]
    reported = first_day and StoredReport.objects.filter(day__gte=first_day).aggregate(first=Min("day"))["first"]
    about = _(
        "It builds itself once the gaming day ends, next at %s. Count the trays and the drop boxes, and an auditor "
        "then signs the day off."
    )
    return Step(
        _("The first nightly report"),
        about % tags.moment(request.today.ends_at)[:-3],
        _("Built for %s") % reported if reported else "",
        [(_("Read it"), reverse("night", args=[reported])) if reported else (_("Nightly reports"), reverse("nights"))],
    )


@page(May.IMPORT_FILES, writes=True)
def first_passwords(request: PageRequest) -> HttpResponse:
    passwords.require_manager(request.user)
    # They are in this answer alone, since a message or a session would store them.
    given = passwords.give(request.POST.getlist("staff"), actor=request.user) if request.method == "POST" else []
    context = {"given": given, "staff": passwords.staff_without(), "most": passwords.MOST_AT_ONCE}
    return render(request, "pit/first_passwords.html", context)
