"""The list of imports, and undoing one."""

from typing import Any

from rest_framework import serializers

from casino.api.fields import Body, MomentField, MoneyField, Paging, newest_first
from casino.api.operations import Done, Routes, Waiting
from casino.staff.models import User
from casino.staff.roles import May
from tables.api.fields import ReasonField
from tables.approvals.requests import or_ask
from tables.files.imports import listing, undoing
from tables.models import ApprovalRequest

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
def undo_import(user: User, id: int, *, reason: str) -> Done | Waiting:
    """Void all that an import stored.

    A large hand log is answered with the state `undoing`, and the workers void it within the next minutes.
    """
    done = or_ask(user, lambda: undoing.undo_import(id, user, reason=reason))
    if isinstance(done, ApprovalRequest):
        return Waiting(done.pk)
    return Done(listing.list_imports([undoing.find_import(id)])[0], id)
