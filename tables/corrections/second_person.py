"""Which voids and corrections need a second person: those that give up or pay a large sum, or lend past a limit."""

from collections import Counter
from collections.abc import Collection, Iterable
from datetime import date, datetime
from typing import Any

import msgspec
from django.db.models import QuerySet

from casino.core.days import Days
from casino.core.house import currency
from casino.core.text import clean_reason
from casino.staff.models import User
from ledger.models import Entry, Transfer
from tables.approvals.given_up import Excess, excess_of, total_given_up_minor
from tables.approvals.requests import ApprovalKind, ApprovalNeeded, Draft, limit_for, out_of_date
from tables.kinds import AccountKind
from tables.models import ApprovalRequest, Patron
from tables.patrons.cards import find_patron, mention
from tables.patrons.limits import overdrawn
from tables.premium.payouts import excess_paid, paying_more

# The details of a debt's entry that JSON has no type for.
_TYPES = {"occurred_at": datetime, "since": date}


class TooLargeAlone(ApprovalNeeded):
    """A correction that one person may not make. `effect` says what it does, and names no patron."""

    def __init__(self, excess: Excess, effect: str, extent: dict[str, Any]) -> None:
        super().__init__(
            "{effect} It needs a second person, and cannot wait for one in this form. Correct or void the marker or "
            "write-off from its own entry first.",
            effect=effect,
        )
        self.excess, self.effect, self.extent = excess, effect, extent


def _lent_in(entry_ids: Collection[int]) -> Counter[int]:
    """Return how much more of each patron's credit these entries put in use."""
    more: Counter[int] = Counter()
    # A write-off goes on using the limit, and no limit refuses a marker from before Pitbook.
    not_lending = (AccountKind.MARKER_WRITE_OFFS, AccountKind.OPENING_BALANCES)
    for side, other, sign in (("debit", "credit", 1), ("credit", "debit", -1)):
        moved = Transfer.objects.filter(entry__among=entry_ids, **{f"{side}__kind": AccountKind.MARKERS})
        lending = moved.exclude(**{f"{other}__kind__in": not_lending})
        for party, amount in lending.values_list(f"{side}__party", "amount_minor"):
            more[party] += sign * amount
    return +more


def _lent_past_a_limit(entry_ids: Collection[int], actor: User | None) -> Excess | None:
    for patron_id, more_minor in sorted(_lent_in(entry_ids).items()):
        if why := overdrawn(patron_id, actor):
            return Excess(more_minor, patron_id, why)
    return None


def _extent_of(entry_ids: Collection[int]) -> dict[str, Any]:
    """Measure what a correction's entries give up and lend, and say whom they pay."""
    paid = paying_more(entry_ids)
    return {
        "gives_up_minor": total_given_up_minor(entry_ids) + (paid.paid_minor if paid else 0),
        "lends_minor": _lent_in(entry_ids).total(),
        "pays": paid.trip.patron_id if paid else None,
    }


def require_small_enough(made: QuerySet[Entry], actor: User | None) -> None:
    """Refuse a correction whose entries, which have just been made, need a second person."""
    if limit_for(actor) is None:
        return
    entry_ids, money = list(made.values_list("pk", flat=True)), currency().grouped
    if excess := excess_of(entry_ids, actor):
        effect = f"It gives up {money(excess.amount_minor)} of what is owed. {excess.why}"
    elif excess := excess_paid(entry_ids, actor):
        effect = f"The trip then pays {money(excess.amount_minor)}. {excess.why}"
    elif excess := _lent_past_a_limit(entry_ids, actor):
        effect = f"It adds {money(excess.amount_minor)} to what was lent. {excess.why}"
    else:
        return
    raise TooLargeAlone(excess, effect, _extent_of(entry_ids))


def _change_in_words(name: str, value: Any) -> str:
    if name == "patron":
        value = mention(value)
    elif name == "occurred_at":
        name, value = "time", f"{Days().local(value):%Y-%m-%d %H:%M}"
    elif name.endswith("_minor"):
        name, value = name.removesuffix("_minor"), None if value is None else currency().grouped(value)
    return f"{name.replace('_', ' ')} to {value or 'none'}"


def draft_of(
    refusal: TooLargeAlone, entry: Entry, was: dict[str, Any], changes: dict[str, Any], *, reason: str, voids: bool
) -> Draft:
    """Describe the void or correction of a debt's entry, whose details are `was`, for a second person."""
    changes = changes | ({"patron": find_patron(changes["patron"]).pk} if "patron" in changes else {})
    target, (amount_minor, patron_id, _) = entry.reverses or entry, refusal.excess
    stated = f", {currency().grouped(was['amount_minor'])}" if "amount_minor" in was else ""
    what = f"entry {target.pk} ({target.kind.replace('_', ' ')}{stated})"
    what += f" of {mention(patron_id)}" if patron_id and "patron" not in changes else ""
    action = "Take back the void of" if entry.reverses else "Void" if voids else "Correct"
    told = f": {', '.join(_change_in_words(*change) for change in changes.items())}" if changes else ""
    terms = {"entry": entry.pk, "voids": voids, "changes": changes, **refusal.extent}
    summary = f"{action} {what}{told}. {refusal.effect}"
    return Draft(ApprovalKind.CORRECTION, terms, summary, amount_minor, patron_id, clean_reason(reason))


def changes_in(request: ApprovalRequest) -> dict[str, Any]:
    """Return the changes that a request asks for, as `correct_entry` takes them."""
    changes: dict[str, Any] = dict(request.terms["changes"])
    changes |= {name: msgspec.convert(changes[name], kind) for name, kind in _TYPES.items() if name in changes}
    if "patron" in changes:
        patron = Patron.objects.get(pk=changes["patron"])
        if patron.removed:
            raise out_of_date("The patron has been erased or removed.")
        changes["patron"] = patron.card
    return changes


def require_as_asked(request: ApprovalRequest, made: Iterable[Entry]) -> None:
    """Refuse a correction that does more than its request said, as when the debt has changed in between."""
    now = _extent_of([entry.pk for entry in made])
    for name, text in (
        ("gives_up_minor", "It would now give up {amount}."),
        ("lends_minor", "It would now lend {amount}."),
    ):
        if now[name] > request.terms[name]:
            raise out_of_date(text, amount=currency().grouped(now[name]))
    if now["pays"] not in (None, request.terms["pays"]):
        raise out_of_date("The trip has been moved to another patron.")
