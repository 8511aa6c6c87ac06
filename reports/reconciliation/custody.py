"""Checks of the chips and cash at a table: tray counts, drop boxes, fills and credits, and the counted win."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from datetime import date, timedelta

from django.db.models import Exists, OuterRef, Q, Subquery, Sum
from django.db.models.functions import Coalesce
from django.utils import timezone

from casino.core.days import Days
from casino.core.db.memo import once_per_snapshot
from casino.core.sentences import Sentence
from casino.staff.house_settings import SettingsHistory
from casino.staff.roles import Role
from ledger.findings import Finding, fault, money, warning
from ledger.models import Account, Entry, Transfer, original_id
from reports.hold.counted import CountsInScope, counted_figures, flows_in, is_counted
from reports.hold.scope import Cut, Scope
from reports.reconciliation.records import AttachedRecords
from tables.custody.restating import entered_after_their_count, posted_to_tray, sets_at, unposted_differences
from tables.kinds import TRAYS, AccountKind, ChipSet, EntryKind
from tables.models import Bet, Box, BoxCount, BuyInVoid, Slip, SlipStep, Table, TrayCount
from tables.play.late import CLOCK_SLACK
from tables.ratings.cash import booked_twice_minor


def _tray_after(entry: Entry, chip_set: ChipSet) -> int:
    """Return the balance of the tray's account for one set of chips, just after this entry."""
    tray = Account.objects.filter(book=entry.book_id, holder=0, kind=TRAYS[chip_set]).first()
    transfers = Transfer.objects.filter(entry__book=entry.book_id, entry__sequence__lte=entry.sequence)
    last = tray and transfers.filter(Q(debit=tray) | Q(credit=tray)).order_by("-entry__sequence", "-id").first()
    if not tray or not last:
        return 0
    return last.debit_balance_minor if last.debit_id == tray.pk else last.credit_balance_minor


def _short_or_over(minor: int) -> Sentence:
    if not minor:
        return Sentence("right")
    return Sentence("{amount} short" if minor < 0 else "{amount} over", amount=money(abs(minor)))


def check_tray_counts(table: Table, scope: Scope) -> Iterator[Finding]:
    """Check each count of the tray against the tray's account, and each opener against the closer before it."""
    standing, sets = table.tray_counts.standing().in_order(), sets_at(table.pk)
    in_scope = Q(box__day__range=(scope.first, scope.last)) | (Q(box=None) & scope.entries("entry__"))
    for count in standing.filter(in_scope).select_related("entry__signature", "box"):
        day = count.box.day if count.box else count.entry.gaming_day
        text = "The {purpose} of {total} on {day} (count {id})"
        name = Sentence(text, purpose=count.get_purpose_display(), total=money(count.total_minor), day=day, id=count.pk)
        if not count.entry.corrects_id and any(count.found[each] != _tray_after(count.entry, each) for each in sets):
            yield fault("count_wrong", "{count} is not what it left in the tray's account.", count.pk, count=name)
        if count.purpose == TrayCount.Purpose.OPENER and (closer := standing.before(count.entry.original_id).last()):
            changes = {each: count.found[each] - closer.found[each] for each in sets}
            change, place = sum(changes.values()), count.entry.original_id
            if any(changes[each] != posted_to_tray([count], each)[place] for each in sets):
                text = "{count} follows a change to the tray while the table was closed."
                yield fault("count_wrong", text, count.pk, facts=("while_closed",), count=name)
            if rolling := changes.get(ChipSet.ROLLING):
                text = "{count} is {rolling} in rolling chips and {cash} in cash chips, against the last closer."
                apart = {"rolling": _short_or_over(rolling), "cash": _short_or_over(change - rolling)}
                yield warning("opener_differs", text, day, count.pk, facts=(change, rolling), count=name, **apart)
            elif change:
                text, by = "{count} is {difference} against the last closer.", _short_or_over(change)
                yield warning("opener_differs", text, day, count.pk, facts=(change,), count=name, difference=by)
        if not hasattr(count.entry, "signature"):
            yield warning("count_unsigned", "{count} has no second signature.", day, count.pk, count=name)


def check_restatements(table: Table, scope: Scope) -> Iterator[Finding]:
    """Check that, in each box that has had a correction, every count's over/short was worked out and posted again."""
    if not (boxes := boxes_in(scope)):
        return
    corrections = Entry.objects.filter(corrects__isnull=False, book=table.pk, period__among=boxes)
    corrected = set(corrections.values_list("period", flat=True).distinct())
    for box in (box for box in boxes.values() if box.pk in corrected):
        for count, _, unposted in unposted_differences(box):
            if unposted:
                text = "Count {entry_id} has {amount} of over/short that is not posted."
                yield fault("count_wrong", text, count.pk, facts=("restated", unposted), amount=money(abs(unposted)))
        cash = Account.objects.filter(book=table.pk, holder=box.pk, kind=AccountKind.DROP_BOX).exclude(balance_minor=0)
        if cash.exists() and box.counts.standing().exists():
            yield fault("count_wrong", "Box {box} was counted, but its account is not empty.", box.pk, box=box.number)


@once_per_snapshot
def boxes_in(scope: Scope) -> dict[int, Box]:
    """Return a table's standing boxes of these days by id, in order."""
    boxes = Box.objects.standing().filter(scope.on_table("table"), day__range=(scope.first, scope.last))
    return {box.pk: box for box in boxes.order_by("number")}


def check_boxes(table: Table, scope: Scope) -> Iterator[Finding]:
    """Check that each drop box was taken off, was counted by the cage, and came out within the tolerance."""
    if not (boxes := boxes_in(scope)):
        return
    settings, today = SettingsHistory(), Days().today().day
    closed = set(TrayCount.objects.standing().filter(box__among=boxes, closes_box=True).values_list("box", flat=True))
    counts = BoxCount.objects.standing().filter(box__among=boxes).select_related("entry__actor", "entry__signature")
    standing = {count.box_id: count for count in counts.order_by("attempt")}
    over, in_box = _over_short_by_box(boxes)
    rolling = _rolling_over_short_by_box(table, boxes)
    for box in boxes.values():
        number, count = box.number, standing.get(box.pk)
        if box.awaits_count != (box.pk in closed and count is None):
            text = "Box {box} of {day} is wrongly marked as to whether it awaits its count."
            yield fault("state_wrong", text, box.pk, box=number, day=box.day)
        if box.pk not in closed and box.day < today:
            text = "Box {box} of {day} is still on the table, so its day has no closing count."
            yield warning("count_missing", text, box.day, box.pk, facts=("on_table",), box=number)
        elif box.pk in closed and count is None:
            yield warning("count_missing", "Box {box} of {day} has not been counted.", box.day, box.pk, box=number)
        counter = count and count.entry.actor
        if count and counter and counter.role != Role.CAGE and not hasattr(count.entry, "signature"):
            text = "Box {box} of {day} was counted by {counter}, who is not of the cage, and nobody has signed for it."
            yield warning("box_counted_by_pit", text, box.day, count.pk, box=number, counter=counter)
        tolerance_minor = settings.on(box.day).over_short_tolerance_minor
        is_out, cash_minor = abs(over[box.pk]) > tolerance_minor, over[box.pk] - rolling[box.pk]
        if rolling[box.pk] and max(abs(rolling[box.pk]), abs(cash_minor)) > tolerance_minor:
            text = "Under box {box} of {day}, rolling chips are {rolling}, and cash chips and the box are {cash}."
            apart = {"rolling": _short_or_over(rolling[box.pk]), "cash": _short_or_over(cash_minor)}
            facts = (rolling[box.pk], cash_minor)
            yield warning("rolling_over_short", text, box.day, box.pk, facts=facts, box=number, **apart)
        if is_out and box.is_rated:
            text = "Box {box} of {day} is {total} of the cash that its buy-ins, ratings and marker payments record."
            if twice := booked_twice_minor(box):
                text += " {twice} of it may be recorded twice, as a rating's cash in and as a buy-in, one with no card."
            facts = (over[box.pk], over[box.pk])
            yield warning(
                "over_short",
                text,
                box.day,
                box.pk,
                facts=facts,
                box=number,
                total=_short_or_over(facts[0]),
                **{"twice": money(twice)} if twice else {},
            )
        elif is_out:
            yield warning(
                "over_short",
                "Box {box} of {day} is {total}: the tray is {tray}, and the box is {cash}.",
                box.day,
                box.pk,
                facts=(over[box.pk], in_box[box.pk] if count else None),
                box=number,
                total=_short_or_over(over[box.pk]),
                tray=_short_or_over(over[box.pk] - in_box[box.pk]),
                cash=_short_or_over(in_box[box.pk]) if count else Sentence("not counted yet"),
            )


def check_days_without_a_box(table: Table, scope: Scope) -> Iterator[Finding]:
    """Warn of each gaming day through which an earlier day's box stayed on the table."""
    days, recent = Days(), (scope.first - timedelta(days=31), scope.last)
    today = days.today().day
    closers = table.tray_counts.standing().filter(closes_box=True, box__day__range=recent)
    for box_id, number, first, off_at in closers.values_list("box", "box__number", "box__day", "entry__occurred_at"):
        for day in (first + timedelta(days=n) for n in range(1, (min(days.at(off_at).day, today) - first).days)):
            text = "Box {box} stayed on through {day}, so that day's drop and counted win are in {first}'s."
            yield warning("box_not_changed", text, day, box_id, facts=(str(day),), box=number, first=first)


def _over_short_by_box(boxes: Collection[int]) -> tuple[Counter[int | None], Counter[int | None]]:
    """Return each box's net over/short, and the part of it that is the box's own rather than the tray's."""
    net: Counter[int | None] = Counter()
    in_box: Counter[int | None] = Counter()
    for side, sign in (("credit", 1), ("debit", -1)):
        transfers = Transfer.objects.filter(entry__period__among=boxes, **{f"{side}__kind": AccountKind.OVER_SHORT})
        of_entry = Coalesce("entry__corrects__kind", "entry__kind")
        for box, entry_kind, amount in transfers.values_list("entry__period", of_entry, "amount_minor"):
            net[box] += sign * amount
            if entry_kind == EntryKind.BOX_COUNTED:
                in_box[box] += sign * amount
    # In 0.1.0, a buy-in voided after its box was counted made no transfer, but cleared the box at the tray's expense.
    voids = BuyInVoid.objects.filter(entry__period__among=boxes)
    for box, amount in voids.exclude(Exists(Transfer.objects.filter(entry=OuterRef("pk")))).values_list(
        "entry__period", "buy_in__amount_minor"
    ):
        in_box[box] += amount
    return net, in_box


def _rolling_over_short_by_box(table: Table, boxes: Collection[int]) -> Counter[int]:
    """Return the part of each keyed box's over/short that is rolling chips."""
    net = Counter[int]()
    if ChipSet.ROLLING in sets_at(table.pk):
        counts = list(table.tray_counts.standing().filter(box__among=boxes).select_related("entry", "box"))
        posted = posted_to_tray(counts, ChipSet.ROLLING)
        for count in counts:
            if count.box and not count.box.is_rated:
                net[count.box.pk] += posted[count.entry.original_id]
    return net


def check_counted_win(scope: Scope) -> Iterator[Finding]:
    """Check that the ledger explains every difference between the win by the counts and the win by the bets."""
    if not Box.objects.filter(scope.on_table("table")).exists():
        return
    flows = flows_in(scope)
    counts = CountsInScope(scope, flows)
    explained: Counter[object] = Counter()
    bets = Bet.objects.filter(scope.entries("hand__entry__"), hand__void__hand=None)
    paid = Sum("net_minor") + Sum("coupon_net_minor")
    for day, paid_out in bets.values_list("hand__entry__gaming_day").annotate(total=paid):
        explained[day] -= paid_out
    for flow in flows:
        if flow.figure in ("commission_collected", "adjustments"):
            explained[flow.cell.day] += flow.amount_minor
        elif flow.figure == "rated_win" and flow.box_id:
            explained[counts.box(flow.box_id).cell.day] += flow.amount_minor
        elif flow.figure == "imported_win":
            explained[flow.cell.day] -= flow.amount_minor
    for row, amounts in counts.rows(Cut.TABLE).items():
        figures = counted_figures(amounts)
        gap = figures["counted_win"] - explained[row.day] - figures["cut_off"] - figures["over_short"]
        if is_counted(amounts) and gap:
            text = "On {day}, {amount} of the counted win is unexplained."
            yield fault("bridge_open", text, facts=(str(row.day), gap), day=row.day, amount=money(gap))


def check_late_entries(scope: Scope) -> Iterator[Finding]:
    """Warn of each count whose over/short was changed by late entries, since they could hide a shortage."""
    by_count: defaultdict[tuple[int, date], list[tuple[int, str]]] = defaultdict(list)
    fields = (original_id("counted_by__entry__"), "entry__gaming_day", "pk", "entry__actor__username")
    for records in entered_after_their_count(scope.entries("entry__")):
        for count, day, pk, name in records.values_list(*fields):
            by_count[count, day].append((pk, name or "the server"))
    for (count, day), entries in sorted(by_count.items()):
        first, n, names = min(entries)[0], len(entries), ", ".join(sorted({name for _, name in entries}))
        text = (
            "Count {entry_id} was restated for what {names} entered after it was taken: "
            "{n} in all, from entry {first} on."
        )
        yield warning("entered_after_count", text, day, count, facts=(first, n), names=names, n=n, first=first)


def check_clock(table: Table, scope: Scope) -> Iterator[Finding]:
    """Warn of each count that is dated in the future, or after the count which followed it, on its box's day."""
    now, local, boxes = timezone.now(), Days().local, boxes_in(scope)
    openers = [box.opener_id for box in boxes.values()]
    near = Q(box__among=boxes) | Q(pk__among=openers) | Q(entry__corrects__among=openers)
    counts = list(table.tray_counts.standing().filter(near).in_order().select_related("entry", "box"))
    for count, following in zip(counts, [*counts[1:], None], strict=False):
        if count.occurred_at > now + CLOCK_SLACK:
            problem = Sentence("which has not come yet")
        elif following and count.occurred_at > following.occurred_at + CLOCK_SLACK:
            problem = Sentence("after count {count}, which followed it", count=following.pk)
        else:
            continue
        entry, dated = count.entry, f"{local(count.occurred_at):%Y-%m-%d %H:%M}"
        day = count.box.day if count.box else min(entry.gaming_day, Box.objects.get(opener=entry.original_id).day)
        text = (
            "Count {entry_id} is dated {time}, {problem}. "
            "The server's clock was wrong; correct the time of each entry made under it."
        )
        yield warning("clock_wrong", text, day, count.pk, time=dated, problem=problem)


def check_slips(table: Table, scope: Scope, attached: AttachedRecords) -> Iterator[Finding]:
    """Check the status of each fill and credit against its steps, and warn of any that was never received."""
    if Slip not in attached:
        return
    last_step = SlipStep.objects.filter(slip=OuterRef("pk")).order_by("-pk").values("status")[:1]
    slips = table.slips.filter(scope.entries("entry__")).annotate(step=Subquery(last_step)).select_related("entry")
    for slip in slips.order_by("pk"):
        params = {"slip": slip, "status": slip.status}
        if slip.status != (slip.step or Slip.Status.REQUESTED):
            text = "{slip} is marked {status}, which its steps do not bear out."
            yield fault("state_wrong", text, slip.pk, facts=(slip.status,), **params)
        elif slip.status in (Slip.Status.REQUESTED, Slip.Status.ISSUED):
            text = "{slip}, for {amount}, was {status} but never received."
            params["amount"] = money(slip.total_minor)
            yield warning("slip_unfinished", text, slip.entry.gaming_day, slip.pk, facts=(slip.status,), **params)
