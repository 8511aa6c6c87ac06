"""The pages that import a file. Each checks it, shows how it was read and what is wrong, and stores it when told to."""

import hashlib
from pathlib import Path
from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _

from casino.api.operations import attachment
from casino.core.errors import DomainError, NotFound
from casino.pit.access import PageRequest, page
from casino.pit.forms.imports import HandLogForm, RecordsForm
from casino.pit.forms.uploads import Checked, UploadForm
from casino.pit.hold_view import download
from casino.pit.uploads import kept, reading, wording
from casino.pit.uploads.blank_files import template_file
from casino.staff.roles import May
from tables.files.records import KINDS
from tables.files.sheets.encodings import Preview
from tables.files.sheets.findings import BadRowGroup, grouped
from tables.files.sheets.limits import MEGABYTE
from tables.models import Box

_CAUSES_SHOWN = 20


@page(May.IMPORT_FILES, writes=True)
def import_log(request: PageRequest) -> HttpResponse:
    return _respond(request, HandLogForm(request), "pit/upload/hands.html")


@page(May.IMPORT_FILES, writes=True)
def import_records(request: PageRequest, kind: str) -> HttpResponse:
    if kind not in KINDS:
        raise NotFound("unknown_kind", "There is no such kind of import.")
    KINDS[kind].require(request.user)
    if "download" in request.GET:
        return download(template_file(KINDS[kind], request.GET["download"]))
    return _respond(request, RecordsForm(request, KINDS[kind]), "pit/upload/records.html")


def _respond(request: PageRequest, form: UploadForm, template: str) -> HttpResponse:
    if "cancel" in request.POST:
        kept.forget(request.user, request.POST.get("kept", ""))
        return redirect("move-in")
    upload = _Upload(request, form)
    answer = upload.check_or_store() if form.is_bound else None
    return answer or render(request, template, upload.context)


class _Upload:
    """One press of a button on an import's page. `context` gathers what the page then shows."""

    def __init__(self, request: PageRequest, form: UploadForm) -> None:
        self._request, self._form, self._sent = request, form, request.POST
        self._token, self._name = request.POST.get("kept", ""), request.POST.get("kept_name", "")
        # A press that brings a new file only checks it.
        self._storing = "" if request.FILES else request.POST.get("store", "")
        self._asked: set[str] = set()
        self.context: dict[str, Any] = {"form": form, "megabytes": form.largest // MEGABYTE}

    def check_or_store(self) -> HttpResponse | None:
        """Return the answer, unless that is the page itself."""
        form = self._form
        form.is_valid()
        if not (path := self._file()):
            return None
        read = reading.read(path, form.vocabulary, form.read_options())
        form.keep_choices_for(read.columns)
        refusal = None
        try:
            if form.is_valid() and (answer := self._check(path, read.sheet)):
                return answer
        except DomainError as error:
            refusal = error
            self._asked |= wording.options_named([error.message])
            self.context["refusal"] = form.reworded(error.message)
        has_doubts = refusal is not None and refusal.code == "unread_column"
        self._describe(path, reading.read(path, form.vocabulary, form.read_options(), find_doubts=has_doubts))
        return None

    def _file(self) -> Path | None:
        """Return the file that has just been sent, or else the one that was kept."""
        form = self._form
        upload = form.cleaned_data.get("file")
        if upload and upload.size > form.largest:
            text = _(
                "This page takes files of up to %(most)s MB. Split the file, or ask whoever runs the server to import "
                "it with `pitbook %(command)s`."
            )
            form.add_error("file", text % {"most": form.largest // MEGABYTE, "command": form.command})
        elif upload:
            kept.forget(form.user, self._token)
            self._token, self._name = kept.keep(form.user, upload.read()), upload.name
        path = kept.find(form.user, self._token)
        if path:
            self.context |= {"kept": self._token, "kept_name": self._name}
            form["file"].label = _("Send a corrected or another file")
        elif "file" not in form.errors:
            gone = _("That file has been imported, or was sent over an hour ago. To check it again, choose it again.")
            form.add_error("file", gone if self._token else _("Choose a file."))
        return path

    def _check(self, path: Path, sheet: str) -> HttpResponse | None:
        form = self._form
        with form.check(path, skip_bad=self._storing == "good") as checked:
            previewed = self._digest(checked, sheet)
            can_store = not checked.bad_row_count or (self._storing == "good" and checked.skip_offer)
            if self._storing and previewed != self._sent.get("previewed"):
                self.context["changed"] = True
            elif self._storing and checked.to_tick and not self._sent.get("ticked"):
                self.context["unticked"] = True
            elif self._storing and can_store and checked.has_news:
                return self._store(checked)
            elif "list" in self._sent:
                lines = "".join(f"{form.reworded(str(row))}\r\n" for row in checked.bad_rows)
                return attachment("bad-rows.txt", lines.encode("utf-8-sig"), "text/plain; charset=utf-8")
            groups = grouped(checked.bad_rows)
        self._asked |= wording.options_named(row.cause for group in groups for row in group.first)
        self.context |= {
            "checked": checked,
            "ready": checked.has_news and not checked.bad_row_count,
            "previewed": previewed,
            "notes": [form.reworded(note) for note in checked.notes],
            "groups": [self._reworded(group) for group in groups[:_CAUSES_SHOWN]],
            "has_more_rows": groups[_CAUSES_SHOWN:] or any(group.more for group in groups),
            "rows_not_shown": sum(group.count for group in groups[_CAUSES_SHOWN:]),
        }
        return None

    def _store(self, checked: Checked) -> HttpResponse:
        stored = checked.store(self._name)
        kept.forget(self._form.user, self._token)
        messages.success(self._request, stored.summary)
        if stored.onward != reverse("move-in") and not Box.objects.exists():
            messages.success(self._request, _("For the next step, choose “Move in and import” under your name."))
        return redirect(stored.onward)

    def _reworded(self, group: BadRowGroup) -> BadRowGroup:
        return BadRowGroup(group.count, [row._replace(cause=self._form.reworded(row.cause)) for row in group.first])

    def _digest(self, checked: Checked, sheet: str) -> str:
        """Hash the file's token, its options and what they would add, so that only what was previewed is stored."""
        # The page comes back with the sheet that was read ticked, even if nobody chose it.
        options = sorted((self._form.options() | {"sheet": sheet}).items())
        shown = self._token, options, checked.facts, checked.bad_row_count, checked.warnings
        return hashlib.sha256(repr(shown).encode()).hexdigest()

    def _describe(self, path: Path, read: reading.Reading) -> None:
        form, context = self._form, self.context
        if "encoding" in self._asked or form["encoding"].data:
            context["previews"] = previews = reading.encoding_previews(path)
            context["chosen_preview"] = next((p for p in previews or () if p.encoding == form["encoding"].data), None)
            if "encoding" in self._asked:
                context["refusal"] = _encoding_refusal(previews)
        questions, other_options = form.questions(self._asked | form.likely_questions(read.columns))
        context |= {
            "read": read,
            "columns": [(column, form.column_choice(column)) for column in read.columns],
            "missing": [wording.field_label(field) for field in read.missing],
            "questions": questions,
            "other_options": other_options,
        }


def _encoding_refusal(previews: list[Preview] | None) -> str:
    if previews:
        return _(
            "The file does not say how its letters are written. Choose the encoding in which they look right, or save "
            "the file as “CSV UTF-8” and send it again."
        )
    return _("This is not a spreadsheet that Pitbook can read. Save it as XLSX or “CSV UTF-8”, and send it again.")
