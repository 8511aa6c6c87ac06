"""Finding a file's header, and which column holds which field."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from django.utils.functional import cached_property
from openpyxl.utils import get_column_letter

from casino.core.errors import DomainError, quoted
from tables.files.sheets.delimited import RawRow
from tables.files.sheets.findings import unreadable
from tables.files.sheets.options import ReadOptions

# What a cell says when its row does not count.
VOID_WORDS = re.compile(
    r"\b(?:void(?:ed)?|cancel(?:l?ed)?|revers(?:ed|al)|deleted|rejected|refund(?:ed)?|invalid|mis-?deal|annulée?"
    r"|(?:anul|cancel)ad[ao]|storn(?:o|iert))\b|作[废廢]|取消|[无無]效",
    re.IGNORECASE,
)
TOTALS = re.compile(
    r"\W*(?:(?:grand |sub-? ?)?tota(?:ls?|le|al|ux)\b|sum(?:me)?\W*$|gesamt\b|[合总總小][计計])", re.IGNORECASE
)

_STATUS_HEADER = re.compile(
    "statu[st]|^(state|estado)$|void|cancel|delete|revers|refund|^(is|in)?(valid|active|settled|test)$|"
    "^(is)?(exclude|ignore)d?$|状态|狀態"
)
# A column that holds only these leaves every row standing.
_ALL_WELL = frozenset(("ok", "open", "active", "valid", "normal"))
_QUALIFIED = re.compile(r"(.+?)\s*(?:[(\[](.*)[)\]]|[\s_](?i:(utc|gmt))|[\s_]([A-Z]{3})|([$€£¥]))")
_HEADERS_NAMED = 20


@lru_cache(maxsize=4096)
def squeezed(header: str) -> str:
    """Return the form in which headers are compared, so that `Shoe No.` is `shoeno`."""
    return "".join(character for character in unicodedata.normalize("NFKC", header).casefold() if character.isalnum())


class Vocabulary:
    """What one kind of file's columns mean. A kind subclasses this where the defaults do not suit it.

    `synonyms` gives each field's other headers, squeezed and best first. The first field to want a header has it.
    `required` are the fields without which a row means nothing, and `rows_are` names the rows, such as "patrons".
    """

    # Words that, anywhere in an unread column, may say that their row does not count.
    warning_words = VOID_WORDS

    def __init__(self, rows_are: str, synonyms: Mapping[str, str], required: Sequence[str] = ()) -> None:
        self.rows_are, self.required = rows_are, required
        self.fields = tuple(synonyms)
        self._words = {field: words.split() for field, words in synonyms.items()}
        for field, words in self._words.items():
            if squeezed(field) not in words:
                words.insert(0, squeezed(field))
        self._known = {word for words in self._words.values() for word in words}

    def words_for(self, field: str, names: Sequence[str]) -> Sequence[str]:
        """Return the headers that stand for a field, in a file that has these."""
        return self._words[field]

    def is_complete(self, fields: Collection[str]) -> bool:
        return all(field in fields for field in self.required)

    @property
    def needs(self) -> str:
        """What a complete header has, in words."""
        return ", ".join(self.required)

    @property
    def key_field(self) -> str:
        """The field that says which record a row is."""
        return (self.required or self.fields)[0]

    def implied_header(self, cells: Sequence[str]) -> list[str] | None:
        """Return the header of a file that has none and begins with this row, if such a file can be read."""
        return None

    def is_plainly_a_record(self, first: str, cells: Sequence[str]) -> bool:
        """Spare a row from `is_remark`, by its first text and its cells in the order of `fields`."""
        return False

    def is_remark(self, cells: Mapping[str, str], texts: Sequence[str]) -> bool:
        """Return whether a row is a total or a footer. What might be a damaged row is kept, to be reported as bad."""
        first, *rest = filter(None, texts)
        if not rest and len(texts) > 1 and len(first.split()) > 3 and first == texts[0]:
            return True
        key = cells[self.key_field]
        return bool(TOTALS.fullmatch(first.rstrip(": "))) and key in ("", first)

    def doubt(self, name: str, samples: Collection[str], fields: Collection[str]) -> str:
        """Say why an unread column may change what a row means, or return nothing if it cannot.

        `name` is its squeezed header, `samples` are some of its cells, and `fields` are those that are being read.
        """
        for text in sorted(samples):
            if word := self.warning_words.search(text):
                return f"it says {quoted(word[0])}, and so may say that some rows do not count"
        is_status = _STATUS_HEADER.search(name) and not {*map(str.casefold, samples)} <= _ALL_WELL
        return "it may say that some rows do not count" if is_status else ""

    def parse_field(self, text: str) -> str:
        for field in self.fields:
            if squeezed(field) == squeezed(text):
                return field
        fields = ", ".join(self.fields)
        text = quoted(text)
        raise DomainError("unknown_field", "{text} is not a field; the fields are {fields}.", text=text, fields=fields)

    def name_and_unit(self, header: str) -> tuple[str, str]:
        """Split a header such as `Amount (USD)` into its squeezed name and its unit."""
        match = _QUALIFIED.fullmatch(unicodedata.normalize("NFKC", header).strip())
        has_a_sign = any(unicodedata.category(character) == "Sc" for character in header)
        if not match or (squeezed(header) in self._known and not has_a_sign):
            return squeezed(header), ""
        return squeezed(match[1]), "".join(part or "" for part in match.groups()[1:]).strip()


def column_name(column: int) -> str:
    """Return the name by which any column can be chosen, even one with no header or the same as another's."""
    return f"column {get_column_letter(column + 1)}"


@dataclass(frozen=True)
class Layout:
    """A file's header row, and the column in which each field is found."""

    vocabulary: Vocabulary
    options: ReadOptions
    headers: Sequence[str]

    @cached_property
    def _names(self) -> list[str]:
        return [self.vocabulary.name_and_unit(header)[0] for header in self.headers]

    def _called(self, wanted: str) -> list[int]:
        exact = [i for i, header in enumerate(self.headers) if header.strip() == wanted.strip() != ""]
        loose = [i for i, header in enumerate(self.headers) if squeezed(header) == squeezed(wanted) != ""]
        return exact or loose or [i for i in range(len(self.headers)) if column_name(i) == wanted]

    @cached_property
    def columns(self) -> dict[str, int]:
        """Column numbers, by field."""
        chosen = self.options.columns
        columns = {field: found[0] for field, wanted in chosen.items() if (found := self._called(wanted))}
        taken = {*columns.values(), *(i for header in self.options.ignore for i in self._called(header))}
        free = {name: i for i, name in reversed(list(enumerate(self._names))) if i not in taken}
        for field in self.vocabulary.fields:
            words = () if field in chosen else self.vocabulary.words_for(field, self._names)
            if word := next((word for word in words if word in free), None):
                columns[field] = free.pop(word)
        return columns

    @property
    def rank(self) -> tuple[bool, int, int]:
        """A score of how much this row looks like a header."""
        return self.vocabulary.is_complete(self.columns), len(self.columns), len(self.headers)

    def title(self, column: int) -> str:
        """Return a column's header, or its place if it has none or shares it."""
        header = self.headers[column].strip() if column < len(self.headers) else ""
        return header if header and self._called(header) == [column] else column_name(column)

    def name(self, column: int) -> str:
        return self._names[column] if column < len(self.headers) else ""

    def unit(self, field: str) -> str:
        return self.vocabulary.name_and_unit(self.headers[self.columns[field]])[1] if field in self.columns else ""

    def is_waved_through(self, column: int) -> bool:
        """Return whether the user has said to leave a column out, by its header or by its field."""
        left_out = [field for field, header in self.options.columns.items() if not header]
        return any(
            column in self._called(header) or header == column_name(column) for header in self.options.ignore
        ) or any(self.name(column) in self.vocabulary.words_for(field, self._names) for field in left_out)

    def require_usable(self, *, line: int) -> None:
        found = ", ".join(quoted(header) for header in self.headers[:_HEADERS_NAMED] if header)
        for field, wanted in self.options.columns.items():
            self.vocabulary.parse_field(field)
            if wanted and field not in self.columns:
                text = "line {line}: There is no column {header} for {field}; there are {found}."
                raise unreadable(text, line=line, header=quoted(wanted), field=field, found=found)
        if not self.rank[0]:
            raise unreadable(
                "No header names the {rows}: the file needs {needs}. Line {line} has {found}. Name a column with "
                "--column FIELD=HEADER.",
                rows=self.vocabulary.rows_are,
                needs=self.vocabulary.needs,
                line=line,
                found=found,
            )
        if twins := self.twins():
            text = "line {line}: Two columns are called {header}; rename one."
            raise unreadable(text, line=line, header=quoted(self.headers[twins[0]]))

    def twins(self) -> list[int]:
        """Return the unread columns that have the header of one that is read, unless that one was chosen."""
        names = {self._names[column] for field, column in self.columns.items() if field not in self.options.columns}
        alike = (i for i, name in enumerate(self._names) if name in names)
        return [i for i in alike if i not in self.columns.values() and not self.is_waved_through(i)]


def best_header(rows: Iterable[RawRow], vocabulary: Vocabulary, options: ReadOptions) -> tuple[int, Layout] | None:
    """Return the line and layout of the row that names the most fields, or None if every row is blank.

    A header that the file only implies is on line 0.
    """
    filled = [(line, cells) for line, cells in rows if any(cell.strip() for cell in cells)]
    layouts = [(line, Layout(vocabulary, options, cells)) for line, cells in filled]
    best = max(layouts, key=lambda found: found[1].rank[:2], default=None)
    if best and not best[1].rank[0] and (implied := vocabulary.implied_header(filled[0][1])):
        return 0, Layout(vocabulary, options, implied)
    if best and not best[1].columns:
        # With no word to go by, the fullest row is likelier to be the header than a title is.
        return max(layouts, key=lambda found: sum(bool(header.strip()) for header in found[1].headers))
    return best
