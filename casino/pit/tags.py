"""The filters and tags that every template has. The lists' columns use them too."""

import re
from collections.abc import Iterable, Mapping
from datetime import date, datetime, timedelta
from fractions import Fraction
from typing import Any

from django import template
from django.http import HttpRequest
from django.template.context import Context
from django.urls import reverse
from django.utils import dateformat, timezone
from django.utils.html import conditional_escape, format_html, format_html_join
from django.utils.safestring import SafeString
from django.utils.translation import gettext as _

from casino.core.house import currency, house
from casino.pit import labels
from reports.formats.plain import shown
from tables import baccarat
from tables.kinds import ChipSet
from tables.models import BuyIn, Patron, Position, Slip
from tables.patrons.mentions import with_cards
from tables.ratings.play import RatedPlay
from tables.state import SeatedPatron

register = template.Library()

UNKNOWN = "–"
# A name of up to this length, such as BAC-1, never breaks across lines.
_LONGEST_UNBROKEN = 10
_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_DEBT_FINDINGS = {"commission_unpaid": "commission", "refund_owed": "commission", "adjustment_open": "adjustment"}
_SUITS = {"s": "♠", "h": "♥", "d": "♦", "c": "♣", "": ""}


@register.filter
def money(minor: int | None) -> str:
    return currency().grouped(minor).replace("-", "−") if isinstance(minor, int) else UNKNOWN


@register.filter
def signed(minor: int) -> str:
    return ("+" if minor > 0 else "") + money(minor)


@register.filter
def unsigned(minor: int) -> str:
    return money(abs(minor))


@register.filter
def round_money(minor: int | None) -> str:
    """Format a limit or a chip's value, leaving off decimals that are zero."""
    whole = isinstance(minor, int) and minor % currency().unit_minor == 0
    return money(minor).partition(".")[0] if whole else money(minor)


@register.filter
def figure(value: object) -> str:
    """Format a count, or a figure from a report's JSON."""
    return (
        UNKNOWN
        if value in (None, "")
        else shown(str(value) if not isinstance(value, int | float) else value).replace("-", "−")
    )


@register.filter
def rated_hands(play: RatedPlay) -> str:
    """Format the hands of rated play. Those from a table's pace are seldom whole, and get one decimal."""
    hands = Fraction(sum(part.hands for part in play.parts))
    return figure(play.hands) if hands.denominator == 1 else f"{float(hands):,.1f}"


@register.filter
def percent(rate: Fraction) -> str:
    """Format a rate as a percentage if that is exact, and otherwise as a fraction, such as 1/3."""
    return f"{float(rate * 100):g}%" if (rate * 10**6).denominator == 1 else str(rate)


@register.filter
def factor(number: Fraction) -> str:
    """Format a number in decimals if that is exact, and otherwise as a fraction."""
    return f"{float(number):.6f}".rstrip("0").rstrip(".") if (number * 10**6).denominator == 1 else str(number)


@register.filter
def moment(when: datetime | None) -> str:
    return dateformat.format(timezone.localtime(when), "Y-m-d H:i:s") if when else UNKNOWN


def day(when: date) -> SafeString:
    return format_html("<time>{}</time>", when.isoformat())


@register.filter
def duration(length: timedelta) -> str:
    hours, minutes = divmod(int(length.total_seconds()) // 60, 60)
    return _("%(hours)s h %(minutes)02d min") % {"hours": f"{hours:,}", "minutes": minutes}


@register.filter
def word(code: str, vocabulary: str) -> str:
    """Return the label of a stored code. `vocabulary` names one of the dictionaries in `casino.pit.labels`."""
    return str(getattr(labels, vocabulary.upper()).get(code, code))


@register.filter
def lookup(mapping: Mapping[Any, Any], key: Any) -> Any:
    return mapping.get(key)


@register.filter
def name(text: object) -> SafeString:
    """Isolate text that a user typed, so that right-to-left script cannot rearrange what is around it."""
    written = UNKNOWN if text in (None, "") else str(text)
    return format_html('<bdi class="short">{}</bdi>' if len(written) <= _LONGEST_UNBROKEN else "<bdi>{}</bdi>", written)


@register.filter
def memo(text: str) -> SafeString:
    """Show an entry's memo, with each patron's card in place of their id."""
    return name(with_cards(text))


@register.filter
def who(patron: SeatedPatron | Position) -> str:
    """Name a patron by seat and card. Several with no card may stand behind one seat, so those get a visit's id."""
    if isinstance(patron, Position):
        card, visit = patron.patron.card if patron.patron else None, patron.origin_id or patron.pk
    else:
        card, visit = patron.card, patron.holder
    place = (_("Behind seat %s") if patron.behind else _("Seat %s")) % patron.seat
    known_as = card or (patron.behind and _("visit %s") % visit)
    return f"{place} ({known_as})" if known_as else place


@register.filter
def card_and_name(patron: Patron | None) -> str:
    if patron is None:
        return _("Unknown patron")
    name = patron.person.name
    return f"{patron.card} ({name})" if name else patron.card


def slip_total(slip: Slip) -> str:
    """Write out a fill's or a credit's total, and say how much of it is in rolling chips."""
    amounts = {"cash": money(slip.total_minor - slip.rolling_minor), "rolling": money(slip.rolling_minor)}
    if not slip.rolling_minor:
        return amounts["cash"]
    if slip.rolling_minor == slip.total_minor:
        return _("%(rolling)s in rolling chips") % amounts
    return _("%(cash)s in cash chips and %(rolling)s in rolling chips") % amounts


@register.filter
def who_bought(buy_in: BuyIn) -> str:
    """Name a buy-in's patron: by seat and card or, at a rated table, by card alone."""
    if buy_in.position:
        return who(buy_in.position)
    return buy_in.patron.card if buy_in.patron else _("Unknown patron")


@register.filter
def whole_days(text: str) -> SafeString:
    """Mark up the dates in a text, which browsers would otherwise break at their hyphens."""
    return SafeString(_DAY.sub(r"<time>\g<0></time>", conditional_escape(text)))


@register.filter
def cards(dealt: str | Iterable[baccarat.Card]) -> SafeString:
    faces = (
        (card.suit or "none", "10" if card.rank == "T" else card.rank, _SUITS[card.suit])
        for card in (baccarat.parse_cards(dealt) if isinstance(dealt, str) else dealt)
    )
    return format_html(
        '<span class="cards">{}</span>', format_html_join(" ", '<span class="card suit-{}">{}{}</span>', faces)
    )


@register.filter
def side(wager: str) -> SafeString:
    """Mark up the name of a side or wager. Banker, Player and Tie each have a shape as well as a colour."""
    return format_html('<span class="side {}">{}</span>', wager, word(wager, "wagers"))


@register.filter
def debt_url(finding: Mapping[str, Any]) -> str:
    """Return the address of the debt that a finding is about, or an empty string."""
    kind = _DEBT_FINDINGS.get(finding["code"])
    return reverse("debt-of-entry", args=[finding["entry_id"], kind]) if kind and finding["entry_id"] else ""


def returning_url(request: HttpRequest, view: str, *route: object, **prefill: str) -> str:
    """Return the address of an action that comes back to this page when it is done."""
    return reverse(view, args=route, query={"next": request.get_full_path(), **prefill})


@register.simple_tag(takes_context=True)
def action_url(context: Context, view: str, *route: object, **prefill: str) -> str:
    return returning_url(context["request"], view, *route, **prefill)


@register.simple_tag(takes_context=True)
def page_url(context: Context, field: str, number: int) -> str:
    query = context["request"].GET.copy()
    query[field] = number
    return f"?{query.urlencode()}"


@register.simple_tag(takes_context=True)
def tab(context: Context, view: str, title: str, *subpages: str) -> SafeString:
    """Return a tab's link, marked as current on its own page and on its `subpages`."""
    is_current = context["request"].resolver_match.url_name in (view, *subpages)
    return format_html(
        '<a href="{}" aria-current="page">{}</a>' if is_current else '<a href="{}">{}</a>', reverse(view), title
    )


@register.inclusion_tag("pit/parts/masthead.html", takes_context=True)
def masthead(context: Context) -> dict[str, Any]:
    request = context["request"]
    may = getattr(request.user, "may", {})
    sections = [
        ("floor", _("Floor"), may.get("see_books")),
        ("rate", _("Rate"), may.get("rate_patrons")),
        # Whoever sees the floor opens a console from there.
        ("choose-table", _("Deal"), may.get("deal") and not may.get("see_books")),
        ("cage", _("Cage"), may.get("see_all_patrons")),
        ("hands", _("Hands"), may.get("see_books")),
        ("patrons", _("Patrons"), may.get("see_all_patrons")),
        ("reports", _("Reports"), may.get("see_books")),
        ("ledger", _("Ledger"), may.get("see_books")),
    ]
    links = [(reverse(view), title) for view, title, is_shown in sections if is_shown]
    return {
        "request": request,
        "csrf_token": context.get("csrf_token"),
        "casino": house().name,
        "links": [(url, title, request.path.startswith(url)) for url, title in links],
    }


def stake_in_words(stake_minor: int, chip_set: str, coupon_minor: int = 0) -> str:
    """Write out what a bet was made with, such as `500.00 in rolling chips`."""
    amounts = {"chips": money(stake_minor), "coupon": money(coupon_minor)}
    if chip_set == ChipSet.ROLLING:
        amounts["chips"] = _("%(chips)s in rolling chips") % amounts
    if not coupon_minor:
        return amounts["chips"]
    return (_("%(chips)s and a coupon of %(coupon)s") if stake_minor else _("a coupon of %(coupon)s")) % amounts
