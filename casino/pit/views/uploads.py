"""Importing a hand log from the browser: check it, show what is wrong, and store it only when told to."""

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
from casino.pit.access import PageRequest, page
from casino.pit.fields import DayField, ParsedField, PlainForm
from casino.staff.api.access import PIT_BOSSES
from tables.handlog import Options, check_log, store_log
from tables.handlog.charsets import parse_encoding
from tables.handlog.columns import parse_field

# A larger log would outlast the request; `pitbook import_hands` takes it.
LARGEST_UPLOAD = 5 * 1024 * 1024
_KEPT_FOR_SECONDS = 3600
_BAD_ROWS_SHOWN = 200


def _parse_columns(text: str) -> dict[str, str]:
    pairs = [part.partition("=") for part in text.split(",")]
    for part, equals, _header in pairs:
        if not equals:
            raise Malformed("invalid_column", f"{quoted(part)} is not FIELD=HEADER, like shoe=shoe_id.")
    return {parse_field(field.strip()): header.strip() for field, _equals, header in pairs}


def _choice(label: Any, flag: str, *choices: tuple[Any, Any], coerce: Any = str) -> forms.TypedChoiceField:
    return forms.TypedChoiceField(
        label=label, help_text=flag, choices=[("", "–"), *choices], coerce=coerce, required=False, empty_value=None
    )


def _text(label: Any, flag: str, parse: Any = str) -> ParsedField:
    return ParsedField(parse, label=label, help_text=flag, required=False)


class UploadForm(PlainForm):
    """Each option shows the command's flag, since the checker's messages name that."""

    file = forms.FileField(label=_("Hand log, CSV or XLSX"), required=False)
    kept = forms.RegexField(re.compile("^[0-9a-f]{32}$"), required=False, widget=forms.HiddenInput)
    kept_name = forms.CharField(required=False, widget=forms.HiddenInput)

    table = _text(_("Table, if the log names none"), "--table")
    day = DayField(label=_("Gaming day, if it has no dates"), help_text="--day", required=False)
    card_order = _choice(
        _("Order of a single cards column"),
        "--card-order",
        ("deal", _("As dealt")),
        ("sides", _("Player's, then Banker's")),
    )
    columns = _text(_("Columns, like shoe=shoe_id, hand=seq"), "--column", _parse_columns)
    date_order = _choice(
        _("01/02/2026 is"), "--date-order", ("dmy", _("1 February")), ("mdy", _("2 January")), ("ymd", _("Year first"))
    )
    decimal = _choice(_("Decimal mark"), "--decimal", ("point", _("Point")), ("comma", _("Comma")))
    encoding = _text(_("Encoding"), "--encoding", parse_encoding)
    sheet = _text(_("Sheet"), "--sheet")
    time_zone = _text(_("Time zone of the log"), "--time-zone")
    repeated_hour = _choice(
        _("When the clocks went back"),
        "--repeated-hour",
        ("first", _("The first time")),
        ("second", _("The second time")),
    )
    decks = forms.IntegerField(label=_("Decks, for a new table"), help_text="--decks", required=False)
    tie_pays = _choice(_("Tie pays, for a new table"), "--tie-pays", (8, "8:1"), (9, "9:1"), coerce=int)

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
    """Hold the file between its check and its import, so that it is sent only once."""
    if (upload.size or 0) > LARGEST_UPLOAD:
        raise Malformed(
            "upload_too_large",
            str(_("This page takes logs of up to 5 MB. Import a larger one with `pitbook import_hands`.")),
        )
    token = secrets.token_hex(16)
    path = _kept_path(request, token)
    path.parent.mkdir(exist_ok=True)
    for old in path.parent.iterdir():
        if old.stat().st_mtime < time.time() - _KEPT_FOR_SECONDS:
            old.unlink(missing_ok=True)
    path.write_bytes(upload.read())
    return token


@page(PIT_BOSSES, writes=True)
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
                if storing and (storing == "good" or not log.bad_row_count):
                    added = store_log(log, actor=request.user)
                    messages.success(
                        request,
                        _("Hands imported: %(hands)s, with %(bets)s bets.")
                        % {"hands": f"{added.hands:,}", "bets": f"{added.bets:,}"},
                    )
                    path.unlink(missing_ok=True)
                    return redirect("reports")
                context |= {"log": log, "bad_rows": list(islice(log.bad_rows(), _BAD_ROWS_SHOWN))}
    except DomainError as error:
        context["refusal"] = error.message
    return render(request, "pit/import.html", context)
