"""The back office, which saves spreadsheets as files and brings them in."""

from io import BytesIO, StringIO
from textwrap import dedent

import pytest
from django.core.management import call_command
from django.core.management.base import CommandError

from casino.core.errors import DomainError
from ledger.models import Entry
from tables.files.imports.listing import list_imports
from tables.files.imports.undoing import undo_import
from tables.files.records import KINDS, check_records, store_records
from tables.files.sheets.options import ReadOptions


def _as_bytes(text):
    return text if isinstance(text, bytes) else (dedent(text).strip() + "\n").encode()


def check(kind, text, staff=None):
    return check_records(KINDS[kind], BytesIO(_as_bytes(text)), ReadOptions(), staff and staff.user)


def upload(kind, text, staff):
    return store_records(check(kind, text, staff), staff.user, file_name=f"{kind}.csv")


class Office:
    def __init__(self, folder):
        self._folder = folder

    def _run(self, kind, text, options, out):
        path = self._folder / f"{kind}.csv"
        path.write_bytes(_as_bytes(text))
        call_command("import_records", kind, str(path), *options, stdout=out, stderr=out)

    def imports(self, kind, text, *options):
        """All that the command prints."""
        self._run(kind, text, options, out := StringIO())
        return out.getvalue()

    def refused(self, kind, text, *options):
        """All that the command prints, having checked that it failed and stored nothing."""
        before = Entry.objects.count()
        with pytest.raises(CommandError) as refusal:
            self._run(kind, text, options, out := StringIO())
        assert Entry.objects.count() == before
        return f"{out.getvalue()}{refusal.value}"

    def adds_nothing(self, kind, text, *options):
        before, said = Entry.objects.count(), self.imports(kind, text, *options)
        assert Entry.objects.count() == before
        return said

    def undo(self, staff=None, *, newest=1):
        """Undo the newest import, or one before it."""
        undo_import(list_imports()[newest - 1].id, staff and staff.user, reason="The wrong file")

    def cannot_undo(self, staff=None, *, newest=1):
        before = Entry.objects.count()
        with pytest.raises(DomainError) as refusal:
            self.undo(staff, newest=newest)
        assert Entry.objects.count() == before
        return refusal.value.message
