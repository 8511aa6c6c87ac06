"""The dealer's console. The page reads the table from here, and writes through the API."""

import re
from collections.abc import Iterator
from typing import Any

from django.contrib.messages import get_messages
from django.db.models import Exists, Max, OuterRef, Q
from django.http import HttpResponse, JsonResponse
from django.middleware.csrf import get_token
from django.shortcuts import render
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _

from casino.core.house import currency, denominations_minor, house
from casino.core.text import lookup_key
from casino.core.typed_numbers import amount_patterns
from casino.pit import console_held
from casino.pit.access import PageRequest, page
from casino.pit.rule_charts import drawing_chart, rules_chart
from casino.pit.tags import money
from casino.staff.models import User
from casino.staff.roles import May
from tables import baccarat
from tables.api.hands import Hand as HandAnswer
from tables.api.tables import TableState, table_state
from tables.credit.debts import open_debts_of
from tables.custody import slips
from tables.custody.rolling import casino_has_premium_play
from tables.dealer_scope import sees_table
from tables.devices import has_device
from tables.kinds import ChipSet
from tables.models import Bet, HandInProgress, Occupancy, Patron, Position, Slip, Table
from tables.play import history
from tables.premium.turnover import last_rolls
from tables.rules import TableRules
from tables.state import SeatedPatron
from tables.transaction import find_table

_CHIP_BUTTONS = 6
# How long a form waits for its answer, before it closes and leaves its entry in the outbox.
FORM_WAIT_MS = 1200
# How long a rated table's hand waits before it is sent, during which the dealer can take it back.
TAKE_BACK_MS = 3000
_MOST_WATCHED = 200
# How many of each patron's latest bets the console takes their amounts from.
_RECENT_BETS = 40
# A bet's wager, stake, chip set and hand.
_RecentBet = tuple[str, int, str, int]


@page(May.DEAL)
def choose_table(request: PageRequest) -> HttpResponse:
    tables = Table.objects.exclude(box=None).select_related("dealer", "rules", "shoe__rules").order_by("key")
    return render(request, "pit/choose_table.html", {"tables": [(table, _table_rules(table)) for table in tables]})


@page(May.DEAL)
def console(request: PageRequest, code: str) -> HttpResponse:
    """Show a table's console or, with `?format=json`, return the state that the page fetches every few seconds.

    With `?card=`, say only whether that card would make a new patron.
    """
    table = find_table(code)
    if card := request.GET.get("card"):
        return JsonResponse({"is_new": card.isprintable() and not Patron.objects.filter(key=lookup_key(card)).exists()})
    if not table.is_baccarat:
        errands = list(_errands(table, request.user, back=request.path))
        context = {"table": table, "may_deal": _may_deal(request.user, table), "errands": errands}
        return render(request, "pit/console_other_game.html", context)
    state = _state(request, table)
    if request.GET.get("format") == "json":
        return JsonResponse(state)
    setup = {
        # Two installations may be served from one address, as the demo is, and must not share unsent hands.
        "identity": f"{table.pk}@{table.rule_versions.get(version=1).occurred_at.timestamp()}",
        "code": table.code,
        "digits": currency().digits,
        "amount_patterns": amount_patterns(currency()),
        "drawing": drawing_chart(),
        "form_wait_ms": FORM_WAIT_MS,
        "take_back_ms": TAKE_BACK_MS,
        "state": state,
        "messages": [str(message) for message in get_messages(request)],
    }
    ranks = [(rank, "10" if rank == "T" else rank) for rank in baccarat.RANKS]
    suits = zip(baccarat.SUITS, "♠♥♦♣", (_("Spades"), _("Hearts"), _("Diamonds"), _("Clubs")), strict=True)
    return render(request, "pit/console.html", {"table": table, "setup": setup, "ranks": ranks, "suits": list(suits)})


def _table_rules(table: Table) -> TableRules:
    return (table.shoe or table).rules.table_rules


def _may_deal(user: User, table: Table) -> bool:
    return table.is_open and (May.SUPERVISE_DEALERS.allows(user) or table.dealer_id == user.pk)


def _state(request: PageRequest, table: Table) -> dict[str, Any]:
    """Return what the console shows. A console stays open through an upgrade, so these keys must not be renamed."""
    user, table_rules, seen = request.user, _table_rules(table), sees_table(request.user, table)
    visits = _visits(table) if seen else []
    recent, state, has_premium_play = _recent_bets(visits), table_state(table, user), casino_has_premium_play()
    seated_patrons = [seat.seated for seat in state["seats"]]
    watched = [int(id) for id in re.findall(r"\b[0-9]{1,18}\b", request.GET.get("held", ""))[:_MOST_WATCHED]]
    return {
        "now": int(timezone.now().timestamp() * 1000),
        "csrf": get_token(request),
        "user": {"id": user.pk, "name": str(user), "may_override": May.OVERRIDE_RULES.allows(user)},
        "may_deal": _may_deal(user, table),
        "has_device": has_device(table),
        "in_progress": _in_progress(table) if seen else None,
        "recent_stakes": {position: [bet[:2] for bet in bets] for position, bets in recent.items()},
        "has_premium_play": has_premium_play,
        "trips": _trips(seated_patrons, recent) if has_premium_play else {},
        "adjustments": _adjustments(table, seated_patrons),
        "rolling": {position: _rolling_mark(bets) for position, bets in recent.items()},
        "scanner_codes": house().scanner_codes,
        "table": TableState(state).data,
        "seats_hidden": table.is_open and not seen,
        "terms": rules_chart(table_rules),
        "chips": _chips(table, table_rules),
        "last_hand": _last_hand(table, Q()) if seen else None,
        "last_bets": _last_hand(table, Q(Exists(Bet.objects.filter(hand=OuterRef("pk"))))) if seen else None,
        "shoes_last_hand": table.shoe and table.shoe.last_hand,
        "next_shoe": table.shoes.aggregate(last=Max("number", default=0))["last"] + 1,
        "earlier_positions": {positions[-1]: positions[:-1] for positions in visits},
        "provisional_positions": console_held.provisional_positions(table, [pk for each in visits for pk in each]),
        **console_held.state(table, user, back=request.path),
        "decided": console_held.decided(table, user, watched),
        "errands": list(_errands(table, user, back=request.path)),
    }


def _chips(table: Table, table_rules: TableRules) -> list[int]:
    """Return the values of the console's chip buttons: the minimum bet, and the largest chips within the limits."""
    counted = table.tray_counts.standing().recent().in_order().values_list("chips", flat=True).last() or []
    known = {*dict(counted), *denominations_minor()}
    highest = max((table_rules.limits_for(name).max_minor or 0 for name in table_rules.wagers), default=0)
    chips = [chip for chip in sorted(known, reverse=True) if not highest or chip <= highest]
    wanted = dict.fromkeys(filter(None, [table_rules.min_bet_minor, *chips]))
    return sorted(list(wanted)[:_CHIP_BUTTONS])


def _visits(table: Table) -> list[list[int]]:
    """Return the positions that each patron at the table has had, ending with the present one."""
    holders = list(Occupancy.objects.filter(table=table).values_list("holder", flat=True))
    visits = {holder: [holder] for holder in holders}
    for origin, position in Position.objects.filter(origin__in=holders).order_by("pk").values_list("origin", "pk"):
        visits[origin].append(position)
    return list(visits.values())


def _recent_bets(visits: list[list[int]]) -> dict[int, list[_RecentBet]]:
    """Return each patron's latest bets, newest first, by their present position."""
    staked = Bet.objects.filter(hand__void__hand=None, stake_minor__gt=0)
    standing = staked.order_by("-pk").values_list("wager", "stake_minor", "chip_set", "hand")
    return {positions[-1]: list(standing.filter(position__in=positions)[:_RECENT_BETS]) for positions in visits}


def _trips(seated_patrons: list[SeatedPatron], recent: dict[int, list[_RecentBet]]) -> dict[int, int]:
    """Return the position of each patron who is on a trip, with the id of any roll since their last bet here, or 0."""
    rolls = last_rolls([seated.person_id for seated in seated_patrons if seated.person_id])
    trips = {}
    for seated in seated_patrons:
        if (roll_id := rolls.get(seated.person_id or 0)) is not None:
            has_bet_since = any(hand_id > roll_id for *_bet, hand_id in recent.get(seated.position_id, ()))
            trips[seated.position_id] = 0 if has_bet_since else roll_id
    return trips


def _adjustments(table: Table, seated_patrons: list[SeatedPatron]) -> dict[int, int]:
    """Return the chips that corrections leave each patron owing, or owed if negative, by position."""
    positions = {seated.holder: seated.position_id for seated in seated_patrons}
    debts = open_debts_of(kind="adjustment", table=table).filter(holder__in=positions)
    return {positions[holder]: owed_minor for holder, owed_minor in debts.values_list("holder", "balance_minor")}


def _rolling_mark(bets: list[_RecentBet]) -> str:
    """Say which of a patron's bets are in rolling chips, going by their latest on Banker or Player and on the rest."""
    is_rolling = {wager in ("banker", "player"): chip_set == ChipSet.ROLLING for wager, _, chip_set, _ in bets[::-1]}
    if not is_rolling.get(True, is_rolling.get(False)):
        return "none"
    return "all" if is_rolling.get(False, True) else "main"


def _in_progress(table: Table) -> dict[str, Any] | None:
    """Return the locked bets and the cards so far, if a hand is being entered in steps."""
    hand = HandInProgress.objects.filter(table=table).first()
    if hand is None:
        return None
    text = currency().text
    # Bets that were locked before an upgrade have no chip set or coupon.
    locked: list[list[Any]] = [[*bet, ChipSet.CASH, 0][:5] for bet in hand.bets]
    bets = [
        {"position": position, "on": on, "amount": text(stake), "chip_set": chip_set, "coupon": text(coupon)}
        for position, on, stake, chip_set, coupon in locked
    ]
    return {"bets": bets, "cards": hand.cards.split()}


def _last_hand(table: Table, wanted: Q) -> dict[str, Any] | None:
    hands = history.full_hands().filter(wanted, shoe=table.shoe_id, void__hand=None)
    hand = hands.order_by("number").last() if table.shoe_id else None
    return HandAnswer({"settled": history.as_settled([hand])[0]}).data if hand else None


def _errands(table: Table, user: User, *, back: str) -> Iterator[dict[str, str]]:
    """Yield a notice for each slip to check and each count to sign at this table."""

    def errand(text: str, button: str, view: str, record_id: int) -> dict[str, str]:
        return {"text": text, "button": button, "url": reverse(view, args=[record_id], query={"next": back})}

    issued = slips.unfinished_slips().filter(table=table, status=Slip.Status.ISSUED).order_by("pk")
    for slip in issued if sees_table(user, table) else ():
        text = _("%(slip)s, for %(total)s, has been issued.") % {"slip": slip, "total": money(slip.total_minor)}
        yield errand(text, _("Check the chips"), "receive-slip", slip.pk)
    count = table.tray_counts.standing().recent().select_related("entry").in_order().last()
    unsigned = table.tray_counts.standing().filter(entry__signature__count=None)
    # Closing a table relieves its dealer, who has still to sign the closer.
    may_sign = count and (_may_deal(user, table) or count.entry.custodian_id == user.pk)
    if count and may_sign and count.entry.actor_id != user.pk and unsigned.filter(pk=count.pk).exists():
        facts = {"count": count.get_purpose_display(), "total": money(count.total_minor)}
        text = _("The %(count)s, %(total)s, needs a second signature.") % facts
        yield errand(text, _("Sign the count"), "sign-count", count.pk)
