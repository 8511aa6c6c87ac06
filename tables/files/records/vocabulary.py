"""What the columns of a file of records mean, which unread ones may matter, and which rows are not records."""

import re
from collections.abc import Collection, Mapping, Sequence

from tables.files.records.fields import Amount, Field
from tables.files.sheets.headers import TOTALS, VOID_WORDS, Vocabulary
from tables.files.sheets.values import are_round_sums

# Any file may say what its amounts are in.
CURRENCY = "currency"

_MONEY_HEADER = re.compile(
    "amount|amt$|balance|outstanding|owed|owing|paid|payment|limit|credit|deposit|money|cash|chips|marker|debt|"
    "drop|^(net)?win|loss|金额|金額|余额|餘額"
)
_MONEY_CELL = re.compile(r"[-(]?(?:[A-Z]{0,3}[$€£¥] ?[-(]?[0-9][0-9., ]*|[0-9][0-9., ]*(?:[.,][0-9]{2}| ?[$€£¥]))\)?")
_NUMBER_HEADER = re.compile("(id|no|number|age|points)$|zip|post|phone|mobile")
_LIKE_A_DATE = re.compile(r"[0-9]{1,2}\.[0-9]{1,2}\.[0-9]{2}")
_FOOTER = re.compile(
    r"(?i)\W*(?:(?:end of|printed|generated|exported|(?:prepared|checked|approved|run) (?:by|on)|internal use"
    r"|(?:strictly )?confidential|page [0-9]+|[0-9,]+ (?:rows?|records?))\b|$)"
)
# As a spreadsheet labels its subtotals.
_TOTAL_OF = re.compile(r"(?i).+\s(?:sub-?)?totals?:?")
_ONLY_WORDS = re.compile(r"[^0-9:]*")


class RecordVocabulary(Vocabulary):
    def __init__(
        self,
        rows_are: str,
        fields: Sequence[Field],
        doubts: Mapping[str, str],
        harmless: str,
        one_of: Sequence[str],
        warning_words: Sequence[str],
    ) -> None:
        self._one_of = one_of
        self.warning_words = re.compile(
            "|".join([VOID_WORDS.pattern, *(rf"\b{word}\b" for word in warning_words)]), re.IGNORECASE
        )
        self._fields, self._doubts, self._harmless = {field.name: field for field in fields}, doubts, harmless
        self.totalled = [field for field in fields if isinstance(field, Amount) and field.total]
        synonyms = {field.name: field.headers for field in fields}
        synonyms |= {CURRENCY: "ccy cur"} if any(isinstance(field, Amount) for field in fields) else {}
        super().__init__(rows_are, synonyms, [field.name for field in fields if field.required])

    def is_complete(self, fields: Collection[str]) -> bool:
        return any(name in fields for name in self._one_of) if self._one_of else super().is_complete(fields)

    @property
    def needs(self) -> str:
        return " or ".join(self._one_of) or super().needs

    def field(self, name: str) -> Field:
        return self._fields[name]

    def is_total(self, cells: Mapping[str, str]) -> bool:
        """Return whether a row says that it is a total, or holds nothing but the amounts that are added up."""
        key, summed = cells[self.key_field], [field.name for field in self.totalled]
        others = [text for name, text in cells.items() if text and name not in summed]
        if not others:
            return any(cells[name] for name in summed)
        if self.totalled and (
            (len(others) == 1 and _TOTAL_OF.fullmatch(others[0])) or TOTALS.fullmatch(cells.get("table", ""))
        ):
            return True
        said = TOTALS.match(key or others[0]) if self.totalled else None
        # A card or code such as TOTAL-1 is not a total.
        return said is not None and not re.match("[-_/]?[0-9A-Za-z]", said.string[said.end() :])

    def is_remark(self, cells: Mapping[str, str], texts: Sequence[str]) -> bool:
        first, *rest = filter(None, texts)
        if self.is_total(cells) or (_FOOTER.match(first) and (not rest or self._is_only_a_label(first, cells))):
            return True
        # A long name by itself is a row that lacks its other cells.
        is_a_name = first == cells.get("name") and _ONLY_WORDS.fullmatch(first)
        return not is_a_name and super().is_remark(cells, texts)

    def _is_only_a_label(self, first: str, cells: Mapping[str, str]) -> bool:
        """Say whether a row begins with words in place of its key, and has no amount."""
        has_amount = any(re.search("[0-9]", cells[field.name]) for field in self.totalled)
        return first == cells[self.key_field] and any(map(str.isalpha, first)) and not has_amount

    def doubt(self, name: str, samples: Collection[str], fields: Collection[str]) -> str:
        is_of_an_address = name == "state" and all(re.fullmatch("[A-Z]{2,3}", cell) for cell in samples)
        if is_of_an_address or re.search(self._harmless, name):
            return ""
        for pattern, why in self._doubts.items():
            if re.search(pattern, name):
                return why
        is_money = any(_MONEY_CELL.fullmatch(cell) and not _LIKE_A_DATE.fullmatch(cell) for cell in samples)
        is_money |= (
            are_round_sums(samples)
            and any(field.name not in fields for field in self.totalled)
            and not _NUMBER_HEADER.search(name)
        )
        if self.totalled and (is_money or (_MONEY_HEADER.search(name) and re.search("[1-9]", "".join(samples)))):
            return "it may hold money"
        return super().doubt(name, samples, fields)
