"""The list of imports, with what each stored and what has become of it."""

from dataclasses import dataclass
from datetime import datetime

from django.db.models import QuerySet, Sum

from casino.core.house import currency
from casino.core.text import counted
from tables.files.imports.undoing import KINDS
from tables.models import Import, ImportPart, ImportStep

UNFINISHED = "unfinished"
STATES = (UNFINISHED, *ImportStep.State.values)


@dataclass(frozen=True)
class ListedImport:
    """An import. `by` is None for a command run on the server, and `total_minor` for a kind with no control total."""

    id: int
    kind: str
    file: str
    sha256: str
    by: str | None
    at: datetime
    count: int
    total_minor: int | None
    state: str
    undone_by: str | None
    undone_at: datetime | None
    reason: str | None

    @property
    def stored(self) -> str:
        """Its count and control total, in words."""
        kind = KINDS[self.kind]
        total = "" if self.total_minor is None else f", {kind.total} {currency().grouped(self.total_minor)}"
        return counted(self.count, kind.noun, kind.plural) + total

    @property
    def can_be_undone(self) -> bool:
        return self.undone_at is None


def stored_imports() -> QuerySet[Import]:
    """Select the imports that stored something, newest first."""
    parts = ImportPart.objects.values("of_import")
    return Import.objects.filter(pk__in=parts).select_related("entry__actor").order_by("-pk")


def list_imports(records: list[Import] | None = None) -> list[ListedImport]:
    """Describe these imports, or all of them."""
    records = list(stored_imports()) if records is None else records
    ids = [record.pk for record in records]
    parts = ImportPart.objects.filter(of_import__among=ids).values_list("of_import")
    sums = {pk: (count, total) for pk, count, total in parts.annotate(Sum("count"), Sum("total_minor"))}
    steps = list(ImportStep.objects.filter(of_import__among=ids).select_related("entry__actor").order_by("pk"))
    states = {step.of_import_id: step.state for step in steps}
    decisions = {step.of_import_id: step.entry for step in steps if step.state == ImportStep.State.UNDOING}
    listed = []
    for record in records:
        (count, total_minor), decision = sums[record.pk], decisions.get(record.pk)
        listed.append(
            ListedImport(
                id=record.pk,
                kind=record.kind,
                file=record.file,
                sha256=record.sha256,
                by=record.entry.actor.username if record.entry.actor else None,
                at=record.entry.recorded_at,
                count=int(count),
                total_minor=int(total_minor) if KINDS[record.kind].total else None,
                state=states.get(record.pk, UNFINISHED),
                undone_by=decision.actor.username if decision and decision.actor else None,
                undone_at=decision.recorded_at if decision else None,
                reason=decision.memo if decision else None,
            )
        )
    return listed
