"""Which entries are void, and what took their place."""

from collections.abc import Sequence

from django.db.models import Exists, OuterRef, Q

from ledger.models import Entry, is_void
from tables.kinds import EntryKind
from tables.models import Hand, Slip, SlipStep, WriteOff

_VOIDED = Slip.Status.VOIDED


def voided() -> Q:
    """A condition on entries. A slip's void reverses only its receipt, if it had one, but voids every step."""
    request = Slip.objects.filter(pk=OuterRef("pk"), status=_VOIDED)
    step = SlipStep.objects.filter(pk=OuterRef("pk"), slip__status=_VOIDED).exclude(status=_VOIDED)
    return Q(is_void()) | Q(Exists(request)) | Q(Exists(step))


def void_of(entry: Entry) -> Entry | None:
    slip = Q(slip=entry.pk) | Q(slip__in=SlipStep.objects.filter(pk=entry.pk).exclude(status=_VOIDED).values("slip"))
    of_slip = SlipStep.objects.filter(slip, status=_VOIDED).values("pk")
    return Entry.objects.filter(Q(reverses=entry) | Q(pk__in=of_slip)).select_related("actor").first()


def replacements(void: Sequence[Entry]) -> dict[int, int]:
    """The id of the latest version of each of these void entries that has a later one."""
    later = Entry.objects.filter(corrects__in={entry.original_id for entry in void}, reverses=None)
    versions = later.exclude(Exists(WriteOff.objects.filter(pk=OuterRef("pk"), follows_correction=True)))
    latest = {(first, kind): pk for first, kind, pk in versions.order_by("pk").values_list("corrects", "kind", "pk")}
    found = {entry.pk: latest.get((entry.original_id, entry.kind), 0) for entry in void}
    # 0.1.0 tied a corrected hand to its replacement by their number alone.
    revisions = Hand.objects.filter(shoe=OuterRef("shoe"), number=OuterRef("number")).order_by("-revision")
    hands = Hand.objects.filter(pk__in=[entry.pk for entry in void if entry.kind == EntryKind.HAND])
    found.update(hands.annotate(latest=revisions.values("pk")[:1]).values_list("pk", "latest"))
    return {entry: replacement for entry, replacement in found.items() if replacement > entry}
