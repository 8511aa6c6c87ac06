"""What is unfinished or owed, and whether the floor's present state follows from its records."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import date
from typing import Any

from django.db.models import Count, Exists, F, Max, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce
from django.utils import timezone

from casino.core.days import Days
from casino.core.db import guards
from casino.core.house import currency
from ledger.models import Transfer, original_id
from ledger.verify import Fault
from reports.hold.scope import Scope
from reports.reconciliation.findings import Warn
from tables.credit import debts, markers
from tables.custody.restating import entered_after_their_count
from tables.kinds import AccountKind
from tables.models import Box, CommissionPayment, Counter, Marker, Occupancy, ShoeEnd, Slip, SlipStep, Table, TrayCount
from tables.play.held_entries import undecided
from tables.play.late import CLOCK_SLACK
from tables.setup import book_name


def check_debts(table: Table, scope: Scope) -> Iterator[Warn]:
    """Debts that are open now, each on the last day in scope on which it moved or went unpaid."""
    accounts = debts.open_debts().filter(book=table.pk).exclude(kind=AccountKind.MARKERS, balance_minor__gt=0)
    found = debts.describe(accounts) if accounts.exists() else []
    holders = dict(accounts.values_list("pk", "holder")) if found else {}
    for debt in found:
        theirs = Q(position=holders[debt.id]) | Q(position__origin=holders[debt.id])
        asked = CommissionPayment.objects.standing().filter(theirs, scope.entries("entry__"))
        last_asked = asked.exclude(occasion=CommissionPayment.Occasion.EARLY).select_related("entry").in_order().last()
        short_on = last_asked.entry.gaming_day if last_asked and last_asked.unpaid_minor else None
        moves = Transfer.objects.filter(
            Q(debit=debt.id) | Q(credit=debt.id), entry__gaming_day__range=(scope.first, scope.last)
        )
        moved_on = moves.aggregate(day=Max("entry__gaming_day"))["day"]
        # An IOU that a seated patron has not yet been asked for is just play going on.
        running = debt.at_table and debt.kind == "commission" and debt.amount_minor > 0
        if days := [day for day in (short_on, None if running else moved_on) if day]:
            yield _debt_warning(debt, max(days), holders[debt.id])


def _debt_warning(debt: debts.Debt, day: date, holder: int) -> Warn:
    who = f"Patron {debt.patron}" if debt.patron else f"The unknown patron of seat {debt.seat}"
    amount, reference = currency().grouped(abs(debt.amount_minor)), f"(debt {debt.id}, since {debt.since})"
    if debt.kind == "adjustment":
        owes = "owes" if debt.amount_minor > 0 else "is owed"
        code, message = "adjustment_open", f"{who} {owes} {amount} in chips after a correction {reference}."
    elif debt.amount_minor < 0:
        paid_on = f"paid on marker {debt.marker}" if debt.marker else "in commission"
        code, message = "refund_owed", f"{who} is owed a refund of {amount} {paid_on} {reference}."
    else:
        code, message = "commission_unpaid", f"{who} owes {amount} in commission {reference}."
    return Warn(code, message, day, holder, facts=(debt.amount_minor, debt.id))


def check_slips(table: Table, scope: Scope) -> Iterator[Fault | Warn]:
    last_step = SlipStep.objects.filter(slip=OuterRef("pk")).order_by("-pk").values("status")[:1]
    slips = table.slips.filter(scope.entries("entry__")).annotate(step=Subquery(last_step)).select_related("entry")
    for slip in slips.order_by("pk"):
        if slip.status != (slip.step or Slip.Status.REQUESTED):
            yield Fault(
                "state_wrong",
                f"{slip} is marked {slip.status}, which its steps do not bear out.",
                slip.pk,
                facts=(slip.status,),
            )
        elif slip.status in (Slip.Status.REQUESTED, Slip.Status.ISSUED):
            message = f"{slip}, for {currency().grouped(slip.total_minor)}, was {slip.status} but never received."
            yield Warn("slip_unfinished", message, slip.entry.gaming_day, slip.pk, facts=(slip.status,))


def check_held_entries(table: Table, scope: Scope) -> Iterator[Warn]:
    held = undecided().filter(scope.entries("entry__"), table=table).order_by("pk")
    fields = ("pk", "entry__gaming_day", "route", "keyed_by__username", "entry__actor__username")
    for pk, day, route, keyed_by, delivered_by in held.values_list(*fields):
        who = keyed_by if delivered_by in (None, keyed_by) else f"{keyed_by} and delivered by {delivered_by}"
        action = route.rpartition("/")[2]
        message = f"Held entry {pk} ({action}), keyed by {who}, has been neither booked nor dismissed."
        yield Warn("entry_held", message, day, pk)
    yield from _check_late_entries(table, scope)


def _check_late_entries(table: Table, scope: Scope) -> Iterator[Warn]:
    """Warn of each count whose over/short was changed by late entries, since they could hide a shortage."""
    by_count: defaultdict[tuple[int, date], list[tuple[int, str]]] = defaultdict(list)
    fields = (original_id("counted_by__entry__"), "entry__gaming_day", "pk", "entry__actor__username")
    for records in entered_after_their_count():
        for count, day, pk, name in records.filter(scope.entries("entry__"), entry__book=table.pk).values_list(*fields):
            by_count[count, day].append((pk, name or "the server"))
    for (count, day), entries in sorted(by_count.items()):
        first, names = min(entries)[0], ", ".join(sorted({name for _, name in entries}))
        message = (
            f"Count {count} was restated for what {names} entered after it was taken: "
            f"{len(entries)} in all, from entry {first} on."
        )
        yield Warn("entered_after_count", message, day, count, facts=(first, len(entries)))


def check_clock(table: Table, scope: Scope) -> Iterator[Warn]:
    """Counts that are dated after the count which followed them, or after now, on the day of the box they were in."""
    now, local = timezone.now(), Days().local
    boxes = table.boxes.standing().filter(day__range=(scope.first, scope.last))
    near = Q(box__in=boxes) | Q(opened_box__in=boxes) | Q(entry__corrects__in=boxes.values("opener"))
    counts = list(table.tray_counts.standing().filter(near).in_order().select_related("entry", "box"))
    for count, following in zip(counts, [*counts[1:], None], strict=False):
        in_future = count.occurred_at > now + CLOCK_SLACK
        if in_future or (following and count.occurred_at > following.occurred_at + CLOCK_SLACK):
            dated = f"Count {count.pk} is dated {local(count.occurred_at):%Y-%m-%d %H:%M}"
            problem = (
                "which has not come yet"
                if in_future or not following
                else f"after count {following.pk}, which followed it"
            )
            day = (
                count.box.day
                if count.box
                else min(count.entry.gaming_day, Box.objects.get(opener=count.entry.original_id).day)
            )
            message = f"{dated}, {problem}. The server's clock was wrong; correct the time of each entry made under it."
            yield Warn("clock_wrong", message, day, count.pk)


def check_table_state(table: Table, scope: Scope) -> Iterator[Fault]:
    box = table.boxes.standing().order_by("number").last()
    ended = ShoeEnd.objects.standing().filter(shoe=OuterRef("pk"))
    shoe = table.shoes.standing().filter(~Exists(ended), imported=False).order_by("number").first()
    from_records = {
        "code": (book_name(table.code), table.book.name),
        "rules": (table.rules_id, table.rule_versions.order_by("version").values_list("pk", flat=True).last()),
        "box": (
            table.box_id,
            box.pk if box and not TrayCount.objects.standing().filter(box=box, closes_box=True).exists() else None,
        ),
        "shoe": (table.shoe_id, shoe and shoe.pk),
    }
    for name, (stored, recorded) in from_records.items():
        if stored != recorded:
            yield Fault(
                "state_wrong", f"The table's current {name} is not the one that its records give.", facts=(name,)
            )
    here = Occupancy.objects.filter(table=table)
    misplaced = here.exclude(
        position__departure=None, position__table=table, holder=Coalesce("position__origin", F("position"))
    )
    vanished = table.positions.standing().filter(
        scope.entries("entry__"), imported=False, departure=None, occupancy=None
    )
    for position in [*misplaced.values_list("pk", flat=True), *vanished.values_list("pk", flat=True)]:
        yield Fault("state_wrong", f"Whether position {position} is at the table differs from its records.", position)


def check_house() -> Iterator[Fault]:
    if missing := guards.missing():
        yield Fault(
            "guard_missing",
            f"The database lacks these guards: {', '.join(missing)}. `migrate` puts them back.",
            facts=(", ".join(missing),),
        )
    issued = dict(Counter.objects.values_list("name", "last"))
    series: dict[str, QuerySet[Any]] = {kind: Slip.objects.filter(kind=kind) for kind in Slip.Kind.values}
    for name, slips in (series | {markers.COUNTER: Marker.objects.all()}).items():
        found = slips.aggregate(how_many=Count("number", distinct=True), highest=Max("number", default=0))
        if not found["how_many"] == found["highest"] == issued.get(name, 0):
            numbers = set(slips.values_list("number", flat=True))
            gap = next(number for number in range(1, len(numbers) + 2) if number not in numbers)
            yield Fault(
                "slip_gap",
                f"{issued.get(name, 0)} {name} numbers were given out and {len(numbers)} are on file; "
                f"the first that is not is {gap}.",
                facts=(name, gap),
            )
