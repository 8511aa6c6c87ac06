"""Describing a held entry for the pages: what the dealer keyed, and what the pit boss decided."""

from collections.abc import Callable
from typing import Any

from django.utils.translation import gettext as _

from casino.pit.tags import money, stake_in_words, word
from tables.api.held_requests import HeldRequest
from tables.baccarat import format_cards
from tables.models import BuyIn, CommissionPayment, Hand, HeldDecision, HeldEntry


def title_of(held: HeldEntry, decision: HeldDecision | None = None) -> str:
    """Name a held entry. With its `decision`, it has the shoe, number or amount with which it was booked."""
    request = HeldRequest(held)
    values = request.values() or {}
    if decision and decision.result_id and request.action == "hands":
        for shoe, number in Hand.objects.filter(pk=decision.result_id).values_list("shoe__number", "number"):
            values |= {"shoe": shoe, "number": number}
    amount_minor = values.get("amount")
    if amount_minor and decision and decision.result_id:
        amount_minor = _booked_minor(request.action, decision.result_id) or amount_minor
    facts = {"seat": request.seat, "shoe": values.get("shoe", "?"), "number": values.get("number", "?")}
    titles = {
        "hands": _("hand %(number)s of shoe %(shoe)s"),
        "lock": _("the bets on hand %(number)s of shoe %(shoe)s"),
        "wrong-result": _("the correction of hand %(number)s of shoe %(shoe)s"),
        "buy-ins": _("buy-in of %(amount)s"),
        "sit": _("a patron at seat %(seat)s"),
        "move": _("change of seat (seat %(seat)s)"),
        "buy-in": _("buy-in of %(amount)s (seat %(seat)s)"),
        "commission": _("commission of %(amount)s (seat %(seat)s)"),
        "leave": _("leaving (seat %(seat)s)"),
        "start": _("start of the shoe"),
        "burn": _("burn"),
        "misdeal": _("misdeal"),
        "cut-card": _("cut card"),
        "pass": _("passing the shoe"),
        "end": _("end of the shoe"),
    }
    return titles[request.action] % (facts | {"amount": money(amount_minor)})


def _booked_minor(action: str, entry_id: int) -> int | None:
    if action == "commission":
        return CommissionPayment.objects.filter(pk=entry_id).values_list("paid_minor", flat=True).first()
    return BuyIn.objects.filter(pk=entry_id).values_list("amount_minor", flat=True).first()


def _lines(values: dict[str, Any]) -> list[str]:
    sentences: dict[str, tuple[str, Callable[[Any], str]]] = {
        "player_cards": (_("Player %s."), format_cards),
        "banker_cards": (_("Banker %s."), format_cards),
        "winner": (_("Result: %s."), lambda winner: word(winner.value, "WAGERS")),
        "patron": (_("Card number %s."), str),
        "card": (_("Card number %s."), str),
        "to": (_("To seat %s."), str),
        "buy_in_minor": (_("Buy-in %s."), money),
        "chips_in_minor": (_("Chips brought %s."), money),
        "paid_minor": (_("Commission paid %s."), money),
        "chips_out_minor": (_("Chips taken away %s."), money),
        "turned_card": (_("Card turned %s."), str),
        "cards": (_("Cards seen %s."), format_cards),
        "unseen": (_("Cards face down %s."), str),
        "reason": (_("Reason: %s"), str),
    }
    lines = [text % show(values[name]) for name, (text, show) in sentences.items() if values.get(name)]
    for bet in values.get("bets", ()):
        stake = stake_in_words(bet.stake_minor, bet.chip_set, bet.coupon_minor)
        facts = {"seat": bet.seat, "amount": stake, "wager": word(bet.wager, "WAGERS")}
        lines.append(_("Seat %(seat)s: %(amount)s on %(wager)s.") % facts)
    for row in values.get("paid", ()):
        lines.append(_("Seat %(seat)s paid %(amount)s.") % {"seat": row["seat"], "amount": money(row["amount"])})
    if values.get("cut_card_first") or values.get("first"):
        return [*lines, _("The cut card came first.")]
    return lines + [_("The cut card showed.")] * bool(values.get("cut_card"))


def details_of(held: HeldEntry) -> str:
    """Describe what was keyed. A request that its route cannot read is shown as it was sent."""
    values = HeldRequest(held).values()
    if (
        values is not None
        and held.route == "wrong-result"
        and not values.keys() & {"winner", "player_cards", "banker_cards"}
    ):
        return _("The hand is to be voided.")
    return held.request if values is None else " ".join(_lines(values))


def outcome_of(decision: HeldDecision) -> str:
    sentences = {
        HeldDecision.Outcome.BOOKED.value: _("%(name)s booked %(what)s: %(reason)s"),
        HeldDecision.Outcome.ALREADY_BOOKED.value: _("%(name)s found %(what)s already in the books: %(reason)s"),
        HeldDecision.Outcome.DISMISSED.value: _("%(name)s dismissed %(what)s, so it is not in the books: %(reason)s"),
    }
    facts = {"name": decision.entry.actor, "what": title_of(decision.held, decision), "reason": decision.entry.memo}
    return sentences[decision.outcome] % facts
