"""Pricing an offer under a table's rules, for the command, the route and the page."""

from fractions import Fraction
from typing import NamedTuple

from casino.core.errors import AgainstRules, Malformed
from casino.core.house import currency
from casino.core.money import round_half_away
from casino.core.text import counted
from tables import baccarat
from tables.premium.terms import Terms
from tables.rules import TableRules
from tables.transaction import find_table

SIDES = ("banker", "player")
# For each kind of offer, the details that it needs and those that it can also take.
DETAILS = {
    "rolling_commission": (("turnover",), ("bet",)),
    "loss_rebate": (("hands", "bet"), ()),
    "match_play": ((), ("bet",)),
    "free_bet": ((), ()),
}
_DETAIL_WORDS = {"turnover": "turnover", "hands": "number of hands", "bet": "bet"}


def _rounded(minor: Fraction | float) -> int:
    return round_half_away(Fraction(minor))


class PricedOffer(NamedTuple):
    """An offer with its price. Each amount is rounded by itself, so the net can be one minor unit from the others'."""

    kind: str
    description: str
    price: baccarat.Price
    # The turnover, or the cash bet beside a coupon.
    staked_minor: int | None = None

    @property
    def theo_win_minor(self) -> int:
        return _rounded(self.price.theo_win_minor)

    @property
    def cost_minor(self) -> int:
        return _rounded(self.price.cost_minor)

    @property
    def net_minor(self) -> int:
        return _rounded(self.price.net_minor)

    @property
    def net_if_patron_stops_best_minor(self) -> int | None:
        net = self.price.net_if_patron_stops_best_minor
        return None if net is None else _rounded(net)

    @property
    def favours_patron(self) -> bool:
        return self.price.net_minor < 0

    @property
    def break_even_rate(self) -> str | None:
        rate = self.price.break_even_rate
        return None if rate is None else f"{float(rate):.6%}"


def _check_details(kind: str, **details: int | None) -> None:
    (needed, optional), offer = DETAILS[kind], kind.replace("_", " ")
    for name, value in details.items():
        if value is None and name in needed:
            raise Malformed("invalid_offer", "A {offer} needs a {detail}.", offer=offer, detail=_DETAIL_WORDS[name])
        if value is not None and name not in (*needed, *optional):
            raise Malformed("invalid_offer", "A {offer} takes no {detail}.", offer=offer, detail=_DETAIL_WORDS[name])


def _rules_of(code: str | None) -> tuple[TableRules, str]:
    """Return a table's latest rules or the usual ones, and the words that say which."""
    if not code:
        return TableRules(), "under the usual rules"
    table = find_table(code)
    if not table.is_baccarat:
        text = "{code} is a table of {game}, and only baccarat's offers can be priced."
        raise AgainstRules("not_baccarat", text, code=table.code, game=table.game)
    return table.rules.table_rules, f"at {table.code}"


def price_offer(
    *,
    on: str,
    table: str | None = None,
    rolling_commission: str | None = None,
    loss_rebate: str | None = None,
    match_play_minor: int | None = None,
    free_bet_minor: int | None = None,
    turnover_minor: int | None = None,
    hands: int | None = None,
    bet_minor: int | None = None,
) -> PricedOffer:
    """Price one offer to a patron who always bets `on` one side. A rate is written as in a trip's terms."""
    given = zip(DETAILS, (rolling_commission, loss_rebate, match_play_minor, free_bet_minor), strict=True)
    kinds = [kind for kind, value in given if value]
    if len(kinds) != 1:
        raise Malformed(
            "invalid_offer", "Give one offer: a rolling commission, a loss rebate, match play or a free bet."
        )
    (kind,), money = kinds, currency().grouped
    _check_details(kind, turnover=turnover_minor, hands=hands, bet=bet_minor)
    table_rules, where = _rules_of(table)
    wager, odds = table_rules.wager(on), table_rules.fresh_shoe_odds

    if face_minor := match_play_minor or free_bet_minor:
        cash_minor = bet_minor or match_play_minor or 0
        price = baccarat.price_coupon(wager, odds, face_minor=face_minor, cash_minor=cash_minor)
        offer = f"free bet of {money(face_minor)}"
        if cash_minor:
            offer = f"match-play coupon of {money(face_minor)}, beside {money(cash_minor)} in cash"
        return PricedOffer(kind, f"A {offer} on {wager.title}, {where}.", price, cash_minor)

    terms = Terms.parse(rolling_commission=rolling_commission, loss_rebate=loss_rebate)
    if terms.loss_rebate:
        assert hands is not None
        assert bet_minor is not None
        price = baccarat.price_rebate(terms.loss_rebate, wager, odds, bet_minor=bet_minor, hands=hands)
        play = f"{counted(hands, 'hand')} of {money(bet_minor)}"
    else:
        assert terms.rolling_commission is not None
        assert turnover_minor is not None
        price = baccarat.price_rolling(
            terms.rolling_commission, wager, odds, turnover_minor=turnover_minor, bet_minor=bet_minor
        )
        play = f"a turnover of {money(turnover_minor)}" + (f" in bets of {money(bet_minor)}" if bet_minor else "")
    return PricedOffer(kind, f"A {terms.in_words()}, for {play} on {wager.title}, {where}.", price, turnover_minor)
