"""The list of imports, and undoing one."""

from typing import Any

from rest_framework import serializers

from casino.api.fields import Body, MomentField, MoneyField, Paging, newest_first
from casino.api.operations import Done, Routes
from casino.staff.models import User
from casino.staff.roles import May
from tables.api.approvals import or_wait
from tables.api.fields import ReasonField
from tables.files.imports import listing, undoing

routes = Routes("Imports")


class Import(serializers.Serializer):
    id = serializers.IntegerField(help_text="Also the id of the entry that began it.")
    kind = serializers.CharField(help_text="`hands`, or a kind of `import_records`.")
    file = serializers.CharField()
    sha256 = serializers.CharField()
    by = serializers.CharField(allow_null=True, help_text="Null for a command run on the server.")
    at = MomentField()
    count = serializers.IntegerField()
    total = MoneyField(source="total_minor", allow_null=True, help_text="The control total; of a log, its stakes.")
    state = serializers.CharField(help_text=f"One of {', '.join(listing.STATES)}.")
    undone_by = serializers.CharField(allow_null=True)
    undone_at = MomentField(allow_null=True)
    reason = serializers.CharField(allow_null=True, help_text="Why it was undone.")


class ImportList(serializers.Serializer):
    imports = Import(many=True, help_text="Newest first.")


@routes.get("imports", may=May.SEE_BOOKS, takes=Paging, answers=ImportList)
def list_imports(user: User, **paging: Any) -> dict[str, Any]:
    """The files that have been imported, with what each stored."""
    return {"imports": listing.list_imports(newest_first(listing.stored_imports(), **paging))}


class Undoing(Body):
    reason = ReasonField()


@routes.post("imports/<id:id>/undo", may=May.IMPORT_FILES, takes=Undoing, answers=Import, may_wait=True)
@or_wait
def undo_import(user: User, id: int, *, reason: str) -> Done:
    """Void all that an import stored.

    A large hand log is answered with the state `undoing`, and the workers void it within the next minutes.
    """
    undoing.undo_import(id, user, reason=reason)
    return Done(listing.list_imports([undoing.find_import(id)])[0], id)
