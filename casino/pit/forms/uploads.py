"""`UploadForm`, the base of every form that imports a file, with the options that say how to read it."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import fields
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote, unquote

from django import forms
from django.utils.functional import Promise
from django.utils.translation import gettext_lazy as _

from casino.pit.access import PageRequest
from casino.pit.forms.fields import ParsedField, PlainForm
from casino.pit.uploads import wording
from casino.pit.uploads.reading import Column
from tables.files.sheets.findings import BadRow
from tables.files.sheets.headers import Vocabulary
from tables.files.sheets.options import ReadOptions, parse_encoding

# A column's choice is sent under its title, so that it stays with the column if the header turns out to be elsewhere.
_COLUMN = "column:"
_IGNORE = "-"


class Stored(NamedTuple):
    summary: str
    # The address of the page that shows what was stored.
    onward: str


class Checked(NamedTuple):
    """What the check of a file found, and the means to store it."""

    facts: dict[str, str]
    notes: Sequence[str]
    bad_rows: Iterable[BadRow]
    bad_row_count: int
    has_news: bool
    # It takes the file's name.
    store: Callable[[str], Stored]
    # The words of the button that leaves the bad rows out, if that would help.
    skip_offer: str = ""
    # What the user must tick before the file is stored.
    to_tick: str = ""
    warnings: Sequence[str] = ()


def choice_field(label: Any, *choices: tuple[Any, Any], coerce: Any = str, hint: Any = "") -> forms.TypedChoiceField:
    return forms.TypedChoiceField(
        label=label, help_text=hint, choices=[("", "–"), *choices], coerce=coerce, required=False, empty_value=None
    )


def text_field(label: Any, parse: Any = str, *, hint: Any = "") -> ParsedField:
    return ParsedField(parse, label=label, help_text=hint, required=False)


class UploadForm(PlainForm):
    """A file and how to read it. A subclass sets the attributes below, adds its own options, and overrides `check`."""

    title: str | Promise
    vocabulary: Vocabulary
    largest: int
    # The command that takes a larger file.
    command: str

    file = forms.FileField(label=_("The file, CSV or XLSX"), required=False)

    encoding = text_field(_("Encoding"), parse_encoding)
    sheet = forms.CharField(label=_("Sheet"), required=False, strip=False, empty_value=None)
    date_order = choice_field(
        _("Date order"),
        ("dmy", _("Day first")),
        ("mdy", _("Month first")),
        ("ymd", _("Year first")),
        hint=_("With the day first, 01/02/2026 is 1 February."),
    )
    decimal = choice_field(
        _("Decimal mark"), ("point", _("Point")), ("comma", _("Comma")), hint=_("With a point, 1,250 is 1250.")
    )
    time_zone = text_field(_("Time zone of the file"), hint=_("If it is not the casino's. Like UTC or Asia/Macau."))
    repeated_hour = choice_field(
        _("When the clocks went back"), ("first", _("The first time")), ("second", _("The second time"))
    )

    def __init__(self, request: PageRequest) -> None:
        data = request.POST.copy()
        if request.FILES:
            # A file that was saved again as UTF-8 would be garbled by the last one's encoding.
            data["encoding"] = data["sheet"] = ""
        super().__init__(*((data, request.FILES) if request.method == "POST" else ()))
        self.user = request.user
        # By each column's title, the field that the user chose for it.
        self.chosen = {
            unquote(name.removeprefix(_COLUMN)): str(data[name])
            for name in data
            if name.startswith(_COLUMN) and data[name] in (_IGNORE, *self.vocabulary.fields)
        }

    def check(self, path: Path, *, skip_bad: bool) -> AbstractContextManager[Checked]:
        """Check the whole file. One that cannot be read at all raises `DomainError`."""
        raise NotImplementedError

    def likely_questions(self, columns: Sequence[Column]) -> set[str]:
        """Return the options that a file with these columns is sure to need."""
        return set()

    def keep_choices_for(self, columns: Sequence[Column]) -> None:
        """Forget what was chosen for columns that this file or sheet does not have, and refuse a field chosen twice."""
        titles = {column.title for column in columns}
        self.chosen = {title: field for title, field in self.chosen.items() if title in titles}
        for field, times in Counter(self.chosen.values()).items():
            if times > 1 and field != _IGNORE:
                self.add_error(None, _("Only one column can be read as “%s”.") % wording.field_label(field))

    def options(self) -> dict[str, Any]:
        """Return the keywords of the kind's options."""
        given = {name: value for name, value in self.cleaned_data.items() if name != "file" and value is not None}
        return given | {
            "columns": {field: title for title, field in self.chosen.items() if field != _IGNORE},
            "ignore": tuple(title for title, field in self.chosen.items() if field == _IGNORE),
        }

    def read_options(self) -> ReadOptions:
        known = {field.name for field in fields(ReadOptions)}
        return ReadOptions(**{name: value for name, value in self.options().items() if name in known})

    def reworded(self, message: str) -> str:
        return wording.reworded(message, self.fields, self.vocabulary.fields)

    def questions(self, asked: set[str]) -> tuple[list[forms.BoundField], list[forms.BoundField]]:
        """Return the options that are asked about or answered, and then the others."""
        options = [field for field in self if field.name not in ("file", "encoding", "sheet")]
        forward = [field for field in options if field.name in asked or field.data or field.errors]
        return forward, [field for field in options if field not in forward]

    def column_choice(self, column: Column) -> str:
        """Return the list from which a column's field is chosen. Its first choice leaves that to the header."""
        labels = {field: wording.field_label(field) for field in self.vocabulary.fields}
        chosen = self.chosen.get(column.title, "")
        by_header = _("Go by its header") if chosen else labels.pop(column.field, _("Not read"))
        attrs = {"aria-label": _("Read %s as") % column.title} | ({"aria-invalid": "true"} if column.doubt else {})
        widget = forms.Select(attrs, choices=[("", by_header), (_IGNORE, wording.IGNORED), *labels.items()])
        return widget.render(f"{_COLUMN}{quote(column.title, safe='')}", chosen)
