"""What a hand log's columns mean."""

import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from operator import itemgetter
from typing import NamedTuple

from casino.core.typed_numbers import readings_of
from tables.baccarat import MAIN_BETS, SIDE_BETS, BaccaratError, parse_wager
from tables.files.logs import values
from tables.files.sheets.headers import TOTALS, Vocabulary, squeezed
from tables.files.sheets.values import are_round_sums


class Cells(NamedTuple):
    """The text of one hand and one bet. The fields before `seat` describe the hand."""

    time: str = ""
    date: str = ""
    day: str = ""
    table: str = ""
    shoe: str = ""
    hand: str = ""
    dealer: str = ""
    player_cards: str = ""
    banker_cards: str = ""
    cards: str = ""
    winner: str = ""
    player_total: str = ""
    banker_total: str = ""
    seat: str = ""
    patron: str = ""
    bet: str = ""
    amount: str = ""
    currency: str = ""
    ticket: str = ""
    status: str = ""
    void: str = ""

    @property
    def ticketed_bet(self) -> tuple[str, ...]:
        return self.table, self.shoe, self.hand, self.ticket, self.bet, self.amount


HAND_FIELDS = Cells._fields.index("seat")

# `bet` is the amount only beside a `side`.
_SYNONYMS = {
    "time": "time timestamp datetime dateandtime dealtat handtime gametime playedat timeofday localtime starttime when "
    "时间 時間",
    "date": "date handdate gamedate calendardate 日期",
    "day": "gamingday gamingdate businessday businessdate tradingday day 营业日 營業日",
    "table": "table tablecode tableid tableno tablenumber tablename tbl 台号 台號 枱號 桌号 桌號",
    "shoe": "shoe shoeno shoenumber shoenum shoeid shoelabel 靴 靴号 靴號",
    "hand": "hand handno handnumber handnum round roundno roundnumber coup coupno gameno gamenumber handid roundid "
    "局 局号 局號 局数 局數",
    "dealer": "dealer dealername dealerid croupier 荷官",
    "player_cards": "playercards playerscards playerhand pcards puntocards 闲牌 閒牌 闲家牌 閒家牌 player punto",
    "banker_cards": "bankercards bankerscards bankerhand bcards bankcards bancocards 庄牌 莊牌 庄家牌 莊家牌 "
    "banker banco",
    "cards": "cards cardsdealt dealtcards 牌",
    "winner": "winner winningside winninghand handresult whowon wonby result outcome "
    "results outcomes winners 赢家 贏家 结果 結果",
    "player_total": "playertotal playerscore playerpoints ptotal 闲点 閒點",
    "banker_total": "bankertotal bankerscore bankerpoints btotal 庄点 莊點",
    "seat": "seat seatno seatnumber seatid spot position 座位 座号 座號",
    "patron": "patron patronid patroncard patronno patronnumber patronname cardnumber cardno playerid member memberid "
    "memberno customer customerid guest playername player 会员 會員 客人",
    "bet": "bettype beton betside wagertype side on bet wager 投注 下注",
    "amount": "amount betamount stake wageramount stakeamount betsize amt wagered wager bet 金额 金額 投注额 投注額",
    "currency": "currency ccy 币种 幣種",
    "ticket": "ticket ticketno ticketnumber ticketid betid betno betnumber betref wagerid transactionid txnid "
    "注单号 注單號",
    "status": "status betstatus wagerstatus ticketstatus handstatus roundstatus 状态 狀態",
    "void": "void voided isvoid cancelled canceled iscancelled",
}
# The columns that hold a card each, by the field that they make up.
CARD_FIELDS = {
    "player_cards": [f"player_card_{place}" for place in (1, 2, 3)],
    "banker_cards": [f"banker_card_{place}" for place in (1, 2, 3)],
    "cards": [f"card_{place}" for place in range(1, 7)],
}
# The columns that hold the stake on one wager each.
STAKE_FIELDS = {f"{wager}_stake": wager for wager in (*MAIN_BETS, *SIDE_BETS)}

# What a log may have if each line is a whole shoe, since nothing among these places a single hand.
WHOLE_SHOE_FIELDS = {"winner", "shoe", "table", "date", "day", "dealer"}

_ORDINALS = ("first", "1st"), ("second", "2nd"), ("third", "3rd")
_STAKE_WORDS = "{0}stake {0}bet {0}wager {0}amount {0}betamount bet{0} beton{0} stake{0} stakeon{0}"
_SIDE_NAMES = {"player": ("player", "p", "punto", "闲", "閒"), "banker": ("banker", "b", "bank", "banco", "庄", "莊")}
_STAKE_HEADER = re.compile(
    "stake|wager|^bet|bets?$|amount|amt|^units?$|einsatz|^mise|apuesta|monto|注$|注[额額]|金[额額]"
)
_SIDE_BET_HEADER = re.compile("side|pair|bonus|insurance|dragon|panda|lucky|tiger|super")
_NOT_MONEY_HEADER = re.compile(
    "(time|date|(?<!pa)(?<!val)id|no|number|seq|count|left|type|duration|seconds|decks|limit|pct)$"
)
# The standing of a patron or a table says nothing of a bet's.
_TIER_HEADER = re.compile("(patron|member|customer|vip|tier|table)status")
# What follows from a hand or a bet, which Pitbook works out for itself.
_RESULT_HEADER = re.compile("pay|paid|win|won|loss|lost|net|commission|profit|balance|bankroll|total|result|min|max")
_TALLY_HEADER = re.compile(
    "^(wins|total|hands|times|freq|tally|pct|share|run|qty)$|count$|numberof|noof|occurr|frequency|percent|probab|"
    "streak|length|quantity|次[数數]"
)
_FLAGS = frozenset(("0", "1", "y", "n", "yes", "no", "true", "false", "x"))


def _card_words(side: str, place: int) -> str:
    cards = (f"card{place}", f"c{place}", f"{place}", *(f"{word}card" for word in _ORDINALS[place - 1]))
    return " ".join(f"{name}{card}" for name in _SIDE_NAMES[side] for card in (*cards, *_ORDINALS[place - 1]))


def _stake_words(wager: str) -> str:
    names = _SIDE_NAMES.get(wager) or (("tie", "t", "和") if wager == "tie" else (squeezed(wager),))
    return " ".join([*(f"{_STAKE_WORDS.format(name)} {name}注" for name in names), f"on{names[0]}"])


class _LogVocabulary(Vocabulary):
    needs = "player_cards and banker_cards, or cards, or winner, or player_total and banker_total"

    def words_for(self, field: str, names: Sequence[str]) -> Sequence[str]:
        words = super().words_for(field, names)
        # With no Banker beside it, `player` is the patron.
        is_patron = "banker" not in names or (field == "patron" and any(bet in names for bet in self._words["bet"]))
        return words if is_patron == (field == "patron") else [word for word in words if word != "player"]

    def name_and_unit(self, header: str) -> tuple[str, str]:
        name, unit = super().name_and_unit(header)
        # `Player ($)` is neither a patron nor cards.
        return f"{name}stake" if unit and readings_of(f"{unit}1")[1] and _is_wager(name) else name, unit

    def is_complete(self, fields: Collection[str]) -> bool:
        ways = (
            ("cards",),
            ("winner",),
            ("card_1",),
            *((f"player_{what}", f"banker_{what}") for what in ("cards", "total", "card_1")),
        )
        return any(all(field in fields for field in way) for way in ways)

    def implied_header(self, cells: Sequence[str]) -> list[str] | None:
        text = " ".join(cells)
        return ["winner"] if values.run_of_winners(text) or values.is_winner(text) else None

    def is_plainly_a_record(self, first: str, cells: Sequence[str]) -> bool:
        return first[0].isdigit() and any(_play_among(cells))

    def is_remark(self, cells: Mapping[str, str], texts: Sequence[str]) -> bool:
        first = next(filter(None, texts))
        has = {field for field, text in cells.items() if text}
        if TOTALS.match(first) or first.startswith("```"):
            is_a_patron = first == cells["patron"] and "seat" not in has and not has.isdisjoint(_BET_FIELDS)
            return not is_a_patron and not shows_a_hand(cells)
        if not has.isdisjoint(_PLAY_FIELDS):
            is_sentence = len(texts) > 1 and first == texts[0] and len(first) > 12 and not any(texts[1:])
            return is_sentence and not first[0].isdigit() and not shows_a_hand(cells) and not values.names_a_side(first)
        placed = (cells[field] for field in ("time", "date", "day", "shoe", "hand", "seat"))
        is_placed = any(text[:1].isdigit() for text in placed) and not first.endswith(":")
        is_a_bet = cells["patron"] and readings_of(cells["amount"])[0]
        return not is_placed and not is_a_bet and not any(map(values.is_winner, texts))

    def doubt(self, name: str, samples: Collection[str], fields: Collection[str]) -> str:
        if why := super().doubt("" if _TIER_HEADER.match(name) else name, samples, fields):
            return why
        if not any("card" in field for field in fields) and _may_be_cards(name, samples):
            return "it seems to hold cards"
        if {*fields} <= WHOLE_SHOE_FIELDS and _may_be_a_tally(name, samples):
            return "the file may be a tally of wins, and not a row for each hand"
        has_bets = any(field in fields for field in _BET_FIELDS)
        return "it may hold stakes" if _may_be_stakes(name, samples, has_bets=has_bets) else ""


LOG = _LogVocabulary(
    "hands",
    _SYNONYMS
    | {f"{side}_card_{place}": _card_words(side, place) for side in ("player", "banker") for place in (1, 2, 3)}
    | {field: field.replace("card_", "c") for field in CARD_FIELDS["cards"]}
    | {field: _stake_words(wager) for field, wager in STAKE_FIELDS.items()},
)
_play_among = itemgetter(*map(LOG.fields.index, ("winner", "player_cards", "cards", "bet")))
_BET_FIELDS = {"bet", *STAKE_FIELDS}
_PLAY_FIELDS = {"winner", "player_total", "banker_total", *_BET_FIELDS, *(f for f in LOG.fields if "card" in f)}


def shows_a_hand(cells: Mapping[str, str]) -> bool:
    cards = " ".join(text for field, text in cells.items() if "card" in field)
    return values.is_winner(cells["winner"]) or (values.are_cards(cards) and len(values.cards_in(cards)) > 3)


def _may_be_cards(name: str, samples: Collection[str]) -> bool:
    if not all(map(values.are_cards, samples)):
        return False
    lettered = [text for text in samples if not readings_of(text)[0]]
    has_several = any(len(values.cards_in(text)) > 1 for text in lettered)
    return "card" in name or has_several or (bool(lettered) and len(samples) > 3)


def _may_be_a_tally(name: str, samples: Collection[str]) -> bool:
    if not all(text[0].isdigit() for text in samples):
        return False
    # A tally has a number for each of the three sides, and they do not run on as the numbers of rows would.
    counts = [int(text) for text in samples if re.fullmatch("[0-9]{1,3}", text)]
    is_one_for_each_side = 1 < len(counts) == len(samples) <= 3 and max(counts) - min(counts) >= len(counts)
    return is_one_for_each_side or bool(_TALLY_HEADER.search(name)) or all("%" in text for text in samples)


def _may_be_stakes(name: str, samples: Collection[str], *, has_bets: bool) -> bool:
    if {*map(str.casefold, samples)} <= _FLAGS and not _STAKE_HEADER.search(name):
        return False
    if _NOT_MONEY_HEADER.search(name) or (has_bets and _RESULT_HEADER.search(name)):
        return False
    if _STAKE_HEADER.search(name) or _is_wager(name):
        return any(re.search("[0-9#]", text) for text in samples)
    if has_bets or _SIDE_BET_HEADER.search(name):
        return bool(_SIDE_BET_HEADER.search(name)) and are_round_sums(samples)
    has_cents_or_signs = all(readings_of(text)[0] and re.search(r"[.,][0-9]{2}$|[^-0-9.,]", text) for text in samples)
    return has_cents_or_signs or (are_round_sums(samples) and not _RESULT_HEADER.search(name))


def _is_wager(name: str) -> bool:
    with suppress(BaccaratError):
        return bool(parse_wager(name))
    return False
