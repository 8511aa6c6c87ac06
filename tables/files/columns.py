"""Finding the header, and which column holds what."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from casino.core.errors import DomainError, quoted
from tables.files.findings import unreadable


class Cells(NamedTuple):
    """A row's text, by field. The fields before `seat` describe the hand, and the rest one bet."""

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


FIELDS = Cells._fields
HAND_FIELDS = FIELDS.index("seat")

# Best first. A header goes to the first field that wants it, so `bet` is the amount only beside a `side`.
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
    "winner": "winner winningside winninghand handresult result outcome 赢家 贏家 结果 結果",
    "player_total": "playertotal playerscore playerpoints ptotal 闲点 閒點",
    "banker_total": "bankertotal bankerscore bankerpoints btotal 庄点 莊點",
    "seat": "seat seatno seatnumber seatid spot position 座位 座号 座號",
    "patron": "patron patronid patroncard patronno patronnumber patronname cardnumber cardno playerid member memberid "
    "memberno customer customerid guest playername player 会员 會員 客人",
    "bet": "bettype beton betside wagertype side on bet wager 投注 下注",
    "amount": "amount betamount stake wageramount stakeamount betsize amt wagered wager bet 金额 金額 投注额 投注額",
    "currency": "currency ccy 币种 幣種",
}
HEADER_WORDS = frozenset(word for words in _SYNONYMS.values() for word in words.split())
_QUALIFIED = re.compile(r"(.+?)\s*(?:[(\[](.*)[)\]]|[\s_](?i:(utc|gmt))|[\s_]([A-Z]{3})|([$€£¥]))")


def _squeezed(header: str) -> str:
    return "".join(character for character in unicodedata.normalize("NFKC", header).casefold() if character.isalnum())


def _name_and_unit(header: str) -> tuple[str, str]:
    """Split a header such as `Amount (USD)` into its name and its unit."""
    match = _QUALIFIED.fullmatch(unicodedata.normalize("NFKC", header).strip())
    if not match or (match[4] and _squeezed(header) in HEADER_WORDS):
        return _squeezed(header), ""
    return _squeezed(match[1]), "".join(part or "" for part in match.groups()[1:]).strip()


@dataclass(frozen=True)
class Layout:
    """A log's header row, and the column in which each field is found."""

    headers: Sequence[str]
    # Column numbers, by field.
    columns: Mapping[str, int]

    @classmethod
    def read(cls, headers: Sequence[str], chosen: Mapping[str, str]) -> "Layout":
        columns: dict[str, int] = {}
        for field, wanted in chosen.items():
            exact = [i for i, header in enumerate(headers) if header.strip() == wanted.strip()]
            loose = [i for i, header in enumerate(headers) if _squeezed(header) == _squeezed(wanted) != ""]
            if wanted and (exact or loose):
                columns[field] = (exact or loose)[0]
        names = [_name_and_unit(header)[0] for header in headers]
        for field, synonyms in _SYNONYMS.items():
            words = [] if field in chosen else synonyms.split()
            # With no Banker beside it, `player` is the patron.
            if field == "player_cards" and "banker" not in names:
                words = [word for word in words if word != "player"]
            free = (i for word in words for i, name in enumerate(names) if name == word and i not in columns.values())
            if (column := next(free, None)) is not None:
                columns[field] = column
        return cls(headers, columns)

    @property
    def holds_hands(self) -> bool:
        found = self.columns.keys()
        return bool(found & {"cards", "winner"}) or found >= {"player_cards", "banker_cards"}

    @property
    def rank(self) -> tuple[bool, int]:
        """A score of how much this row looks like a log's header."""
        return self.holds_hands, len(self.columns)

    @property
    def ignored(self) -> list[str]:
        return [header.strip() for i, header in enumerate(self.headers) if i not in self.columns.values() and header]

    def unit(self, field: str) -> str:
        return _name_and_unit(self.headers[self.columns[field]])[1] if field in self.columns else ""

    def require_usable(self, chosen: Mapping[str, str], *, line: int) -> None:
        found = ", ".join(quoted(header) for header in self.headers[:20] if header)
        for field, wanted in chosen.items():
            if wanted and field not in self.columns:
                raise unreadable(
                    "line {line}: There is no column {header} for {field}; there are {found}.",
                    line=line,
                    header=quoted(wanted),
                    field=field,
                    found=found,
                )
        if not self.holds_hands:
            raise unreadable(
                "No header names the hands: a log needs player_cards and banker_cards, or cards, or winner. Line "
                "{line} has {found}. Name a column with --column FIELD=HEADER.",
                line=line,
                found=found,
            )
        names = [_squeezed(header) for header in self.headers]
        for field, column in self.columns.items():
            if field not in chosen and names.count(names[column]) > 1:
                raise unreadable(
                    "line {line}: Two columns are called {header}; rename one.",
                    line=line,
                    header=quoted(self.headers[column]),
                )
        for field, other in (("bet", "amount"), ("amount", "bet")):
            if field in self.columns and other not in self.columns:
                raise unreadable(
                    "line {line}: There is a column for {field} but none for {other}. Name it with --column "
                    "{other}=HEADER, or leave the bets out with --column {field}=.",
                    line=line,
                    field=field,
                    other=other,
                )


def best_header(rows: Iterable[tuple[int, Sequence[str]]], chosen: Mapping[str, str]) -> tuple[int, Layout] | None:
    """Return the line and layout of the row that names the most fields, or None if every row is blank."""
    layouts = ((line, Layout.read(cells, chosen)) for line, cells in rows if any(cell.strip() for cell in cells))
    return max(layouts, key=lambda found: found[1].rank, default=None)


def parse_field(text: str) -> str:
    for field in FIELDS:
        if _squeezed(field) == _squeezed(text):
            return field
    raise DomainError(
        "unknown_field", "{text} is not a field; the fields are {fields}.", text=quoted(text), fields=", ".join(FIELDS)
    )
