"""Counts against the books, and the bridge that must close between them."""

from collections import Counter
from collections.abc import Iterator
from datetime import date, timedelta

from django.db.models import Exists, OuterRef, Q, QuerySet, Sum
from django.db.models.functions import Coalesce

from casino.core.days import Days
from casino.core.house import currency
from casino.staff.roles import Role
from casino.staff.settings_history import SettingsHistory
from ledger.models import Account, Entry, Transfer
from ledger.verify import Fault
from reports.hold.counted import CountsInScope, counted_figures, is_counted
from reports.hold.flows import flows_in
from reports.hold.scope import Cut, Scope
from reports.reconciliation.findings import Warn
from tables.custody.restating import posted_to_tray, unposted_differences
from tables.kinds import AccountKind, EntryKind
from tables.models import Bet, Box, BoxCount, BuyInVoid, Table, TrayCount


def _tray_after(entry: Entry) -> int:
    tray = Account.objects.filter(book=entry.book_id, holder=0, kind=AccountKind.TRAY).first()
    transfers = Transfer.objects.filter(entry__book=entry.book_id, entry__sequence__lte=entry.sequence)
    last = tray and transfers.filter(Q(debit=tray) | Q(credit=tray)).order_by("-entry__sequence", "-id").first()
    if not tray or not last:
        return 0
    return last.debit_balance_minor if last.debit_id == tray.pk else last.credit_balance_minor


def _short_or_over(minor: int) -> str:
    return f"{currency().grouped(abs(minor))} {'short' if minor < 0 else 'over'}" if minor else "right"


def check_tray_counts(table: Table, scope: Scope) -> Iterator[Fault | Warn]:
    money, standing = currency().grouped, table.tray_counts.standing().in_order()
    in_scope = Q(box__day__range=(scope.first, scope.last)) | (Q(box=None) & scope.entries("entry__"))
    for count in standing.filter(in_scope).select_related("entry__signature", "box"):
        day = count.box.day if count.box else count.entry.gaming_day
        name = f"The {count.get_purpose_display()} of {money(count.total_minor)} on {day} (count {count.pk})"
        if not count.entry.corrects_id and count.total_minor != _tray_after(count.entry):
            yield Fault("count_wrong", f"{name} is not what it left in the tray's account.", count.pk)
        if count.purpose == TrayCount.Purpose.OPENER:
            closer = standing.before(count.entry.original_id).last()
            if closer and count.total_minor - closer.total_minor != posted_to_tray([count])[count.entry.original_id]:
                message = f"{name} follows a change to the tray while the table was closed."
                yield Fault("count_wrong", message, count.pk, facts=("while_closed",))
            if closer and closer.total_minor != count.total_minor:
                difference = _short_or_over(count.total_minor - closer.total_minor)
                message = f"{name} is {difference} against the last closer."
                yield Warn("opener_differs", message, day, count.pk, facts=(count.total_minor - closer.total_minor,))
        if not hasattr(count.entry, "signature"):
            yield Warn("count_unsigned", f"{name} has no second signature.", day, count.pk)


def check_restatements(table: Table, scope: Scope) -> Iterator[Fault]:
    """Where a box has had a correction, each of its counts must have been worked out afresh."""
    corrections = Entry.objects.filter(corrects__isnull=False, book=table.pk, period__isnull=False)
    for box in _boxes_in(table, scope).filter(pk__in=corrections.values("period")):
        for count, difference in unposted_differences(box):
            if difference:
                message = (
                    f"Count {count.pk} has {currency().grouped(abs(difference))} of over/short that is not posted."
                )
                yield Fault("count_wrong", message, count.pk, facts=("restated", difference))
        cash = Account.objects.filter(book=table.pk, holder=box.pk, kind=AccountKind.DROP_BOX).exclude(balance_minor=0)
        if cash.exists() and box.counts.standing().exists():
            yield Fault("count_wrong", f"Box {box.number} was counted, but its account is not empty.", box.pk)


def _boxes_in(table: Table, scope: Scope) -> QuerySet[Box]:
    return table.boxes.standing().filter(day__range=(scope.first, scope.last)).order_by("number")


def check_boxes(table: Table, scope: Scope, today: date) -> Iterator[Fault | Warn]:
    settings = SettingsHistory()
    boxes = _boxes_in(table, scope)
    closed = set(TrayCount.objects.standing().filter(box__in=boxes, closes_box=True).values_list("box", flat=True))
    counts = BoxCount.objects.standing().filter(box__in=boxes).select_related("entry__actor", "entry__signature")
    standing = {count.box_id: count for count in counts.order_by("attempt")}
    over, in_box = _over_short_by_box(boxes)
    for box in boxes:
        name, count = f"Box {box.number} of {box.day}", standing.get(box.pk)
        if box.awaits_count != (box.pk in closed and count is None):
            yield Fault("state_wrong", f"{name} is wrongly marked as to whether it awaits its count.", box.pk)
        if box.pk not in closed and box.day < today:
            message = f"{name} is still on the table, so its day has no closing count."
            yield Warn("count_missing", message, box.day, box.pk, facts=("on_table",))
        elif box.pk in closed and count is None:
            yield Warn("count_missing", f"{name} has not been counted.", box.day, box.pk)
        counter = count and count.entry.actor
        if count and counter and counter.role != Role.CAGE and not hasattr(count.entry, "signature"):
            message = f"{name} was counted by {counter}, who is not of the cage, and nobody has signed for it."
            yield Warn("box_counted_by_pit", message, box.day, count.pk)
        if abs(over[box.pk]) > settings.on(box.day).over_short_tolerance_minor:
            tray = f"the tray is {_short_or_over(over[box.pk] - in_box[box.pk])}"
            cash = f"the box is {_short_or_over(in_box[box.pk])}" if count else "the box is not counted yet"
            message = f"{name} is {_short_or_over(over[box.pk])}: {tray}, and {cash}."
            yield Warn("over_short", message, box.day, box.pk, facts=(over[box.pk], in_box[box.pk] if count else None))


def check_days_without_a_box(table: Table, scope: Scope) -> Iterator[Warn]:
    days, recent = Days(), (scope.first - timedelta(days=31), scope.last)
    today = days.today().day
    closers = table.tray_counts.standing().filter(closes_box=True, box__day__range=recent)
    for box_id, number, first, off_at in closers.values_list("box", "box__number", "box__day", "entry__occurred_at"):
        for day in (first + timedelta(days=n) for n in range(1, (min(days.at(off_at).day, today) - first).days)):
            message = f"Box {number} stayed on through {day}, so that day's drop and counted win are in {first}'s."
            yield Warn("box_not_changed", message, day, box_id, facts=(str(day),))


def _over_short_by_box(boxes: QuerySet[Box]) -> tuple[Counter[int | None], Counter[int | None]]:
    """Each box's net over/short, and the part of it that is the box's own rather than the tray's."""
    net: Counter[int | None] = Counter()
    in_box: Counter[int | None] = Counter()
    for side, sign in (("credit", 1), ("debit", -1)):
        transfers = Transfer.objects.filter(
            entry__period__in=boxes.values("pk"), **{f"{side}__kind": AccountKind.OVER_SHORT}
        )
        of_entry = Coalesce("entry__corrects__kind", "entry__kind")
        for box, entry_kind, amount in transfers.values_list("entry__period", of_entry, "amount_minor"):
            net[box] += sign * amount
            if entry_kind == EntryKind.BOX_COUNTED:
                in_box[box] += sign * amount
    # In 0.1.0, a buy-in voided after its box was counted made no transfer, but cleared the box at the tray's expense.
    voids = BuyInVoid.objects.filter(entry__period__in=boxes.values("pk"))
    for box, amount in voids.exclude(Exists(Transfer.objects.filter(entry=OuterRef("pk")))).values_list(
        "entry__period", "buy_in__amount_minor"
    ):
        in_box[box] += amount
    return net, in_box


def check_bridges(scope: Scope) -> Iterator[Fault]:
    """Counted win comes from the counts, game win from the bets, and the steps between from the ledger."""
    if not Box.objects.filter(scope.on_table("table")).exists():
        return
    flows = flows_in(scope)
    counts = CountsInScope(scope, flows)
    explained: Counter[object] = Counter()
    bets = Bet.objects.filter(scope.entries("hand__entry__"), hand__void__hand=None)
    for day, paid_out in bets.values_list("hand__entry__gaming_day").annotate(total=Sum("net_minor")):
        explained[day] -= paid_out
    for flow in flows:
        if flow.figure in ("commission_collected", "adjustments"):
            explained[flow.cell.day] += flow.amount_minor
        elif flow.figure == "imported_win":
            explained[flow.cell.day] -= flow.amount_minor
    for row, amounts in counts.rows(Cut.TABLE).items():
        figures = counted_figures(amounts)
        gap = figures["counted_win"] - explained[row.day] - figures["cut_off"] - figures["over_short"]
        if is_counted(amounts) and gap:
            message = f"On {row.day}, {currency().grouped(gap)} of the counted win is unexplained."
            yield Fault("bridge_open", message, facts=(str(row.day), gap))
