"""The page that imports a hand log. It checks the file, shows what is wrong, and stores it only when told to."""

import hashlib
import re
import secrets
import time
from itertools import islice
from pathlib import Path
from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.core.files.uploadedfile import UploadedFile
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy as _

from casino.core.errors import DomainError, Malformed, quoted
from casino.ops.middleware import LARGEST_UPLOAD
from casino.pit.access import PageRequest, page
from casino.pit.forms.fields import DayField, ParsedField, PlainForm, WholeNumberField
from casino.staff.roles import May
from tables.files.logs import CheckedLog, Options, check_log, store_log
from tables.files.logs.columns import LOG
from tables.files.sheets.options import parse_encoding
from tables.rules import MOST_DECKS

_KEPT_FOR_SECONDS = 3600
_BAD_ROWS_SHOWN = 200
# An option of `import_hands`, and the word after it.
_OPTION = re.compile(r"(?<!\S)--([a-z]+(?:-[a-z]+)*)( [\w=-]+)?")


def _parse_columns(text: str) -> dict[str, str]:
    pairs = [part.partition("=") for part in text.split(",")]
    for part, equals, _header in pairs:
        if not equals:
            raise Malformed("invalid_column", "{part} is not FIELD=HEADER, like shoe=shoe_id.", part=quoted(part))
    return {LOG.parse_field(field.strip()): header.strip() for field, _equals, header in pairs}


def _choice(label: Any, *choices: tuple[Any, Any], coerce: Any = str, hint: Any = "") -> forms.TypedChoiceField:
    return forms.TypedChoiceField(
        label=label, help_text=hint, choices=[("", "–"), *choices], coerce=coerce, required=False, empty_value=None
    )


def _text(label: Any, parse: Any = str, *, hint: Any = "") -> ParsedField:
    return ParsedField(parse, label=label, help_text=hint, required=False)


class UploadForm(PlainForm):
    file = forms.FileField(label=_("Hand log, CSV or XLSX"), required=False)
    kept = forms.RegexField(re.compile("^[0-9a-f]{32}$"), required=False, widget=forms.HiddenInput)
    kept_name = forms.CharField(required=False, widget=forms.HiddenInput)

    table = _text(_("Table"), hint=_("If the log names none."))
    day = DayField(label=_("Gaming day"), help_text=_("If the log has no dates."), required=False)
    card_order = _choice(
        _("Card order"),
        ("deal", _("As dealt")),
        ("sides", _("Player's, then Banker's")),
        hint=_("If one column has all the cards."),
    )
    columns = _text(_("Columns"), _parse_columns, hint=_("Like shoe=shoe_id, hand=seq."))
    date_order = _choice(
        _("Date order"),
        ("dmy", _("1 February")),
        ("mdy", _("2 January")),
        ("ymd", _("Year first")),
        hint=_("What 01/02/2026 is."),
    )
    decimal = _choice(_("Decimal mark"), ("point", _("Point")), ("comma", _("Comma")))
    encoding = _text(_("Encoding"), parse_encoding)
    sheet = _text(_("Sheet"))
    time_zone = _text(_("Time zone of the log"))
    repeated_hour = _choice(
        _("When the clocks went back"), ("first", _("The first time")), ("second", _("The second time"))
    )
    decks = WholeNumberField(
        label=_("Decks"), help_text=_("For a new table."), required=False, min_value=1, max_value=MOST_DECKS
    )
    tie_pays = _choice(_("Tie pays"), (8, "8:1"), (9, "9:1"), coerce=int, hint=_("For a new table."))

    def reworded(self, message: str) -> str:
        """Reword a message about the log so that it names this form's fields, and not the command's options."""

        def field_for(match: re.Match[str]) -> str:
            name, value = {"column": "columns"}.get(match[1], match[1].replace("-", "_")), match[2] or ""
            if name not in self.option_names():
                return match[0]
            field = self.fields[name]
            if choice := dict(getattr(field, "choices", ())).get(value.strip()):
                return f"“{field.label}: {choice}”"
            if "=" in value or (name == "encoding" and re.search("[0-9]", value)):
                return f"“{field.label}: {value.strip()}”"
            return f"“{field.label}”{value}"

        message = message.replace("Run it without --skip-bad", str(_("Press Check again")))
        return _OPTION.sub(field_for, message)

    def options(self, *, skip_bad: bool) -> Options:
        given = {
            name: value
            for name, value in self.cleaned_data.items()
            if name in self.option_names() and value is not None
        }
        return Options(skip_bad=skip_bad, **given)

    def option_names(self) -> list[str]:
        return [name for name in self.fields if name not in ("file", "kept", "kept_name")]

    def option_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in self.option_names()]


def _kept_path(request: PageRequest, token: str) -> Path:
    return Path(settings.PITBOOK_HOME) / "uploads" / f"{request.user.pk}-{token}"


def _keep(request: PageRequest, upload: UploadedFile) -> str:
    """Save the file between its check and its import, so that it is sent only once, and return its token."""
    if (upload.size or 0) > LARGEST_UPLOAD:
        raise Malformed(
            "upload_too_large", "This page takes logs of up to 5 MB. Import a larger one with `pitbook import_hands`."
        )
    token = secrets.token_hex(16)
    path = _kept_path(request, token)
    path.parent.mkdir(exist_ok=True)
    for old in path.parent.iterdir():
        if abs(time.time() - old.stat().st_mtime) > _KEPT_FOR_SECONDS:
            old.unlink(missing_ok=True)
    path.write_bytes(upload.read())
    return token


def _preview(form: UploadForm, log: CheckedLog) -> str:
    """Hash the file's token, its options and what they would add, so that only what was previewed is stored."""
    shown = form.cleaned_data["kept"], form.options(skip_bad=False), log.tally, log.bad_row_count
    return hashlib.sha256(repr(shown).encode()).hexdigest()


@page(May.IMPORT_FILES, writes=True)
def import_log(request: PageRequest) -> HttpResponse:
    form = UploadForm(request.POST, request.FILES) if request.method == "POST" else UploadForm()
    context: dict[str, Any] = {"form": form}
    try:
        form.is_valid()
        values = getattr(form, "cleaned_data", {})
        if upload := values.get("file"):
            values |= {"kept": _keep(request, upload), "kept_name": upload.name}
        path = _kept_path(request, values.get("kept", ""))
        if path.is_file():
            context |= {"kept": values["kept"], "kept_name": values.get("kept_name")}
            form["file"].label = _("Another file instead")
        elif form.is_bound and "file" not in form.errors:
            form.add_error("file", _("Choose a file."))
        if form.is_valid():
            storing = request.POST.get("store", "") if not upload else ""
            with check_log(path, form.options(skip_bad=storing == "good")) as log:
                preview = _preview(form, log)
                context["changed"] = storing and preview != request.POST.get("previewed")
                if storing and not context["changed"] and (storing == "good" or not log.bad_row_count):
                    added = store_log(log, actor=request.user)
                    messages.success(
                        request,
                        _("Hands imported: %(hands)s, with %(bets)s bets.")
                        % {"hands": f"{added.hands:,}", "bets": f"{added.bets:,}"},
                    )
                    path.unlink(missing_ok=True)
                    return redirect("reports")
                bad_rows = [(row.line, form.reworded(row.cause)) for row in islice(log.bad_rows(), _BAD_ROWS_SHOWN)]
                notes = [form.reworded(note) for note in log.notes]
                context |= {"log": log, "bad_rows": bad_rows, "notes": notes, "previewed": preview}
    except DomainError as error:
        context["refusal"] = form.reworded(error.message)
    return render(request, "pit/import.html", context)
