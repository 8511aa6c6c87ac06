"""The records of what needs a second person: the request, and the decision on it."""

from django.db import models
from django.utils.translation import gettext_lazy as _

from ledger.models import Record
from tables.kinds import EntryKind
from tables.models.patrons import Patron


class ApprovalRequest(Record):
    """Something that waits for a second person. Its entry names who asked, and its memo says what they asked for."""

    WAITING = "waiting"

    entry_kinds = (EntryKind.APPROVAL_ASKED,)
    sealed = ("kind", "terms", "amount_minor", "patron_id", "reason")

    # An `ApprovalKind`.
    kind = models.CharField(max_length=32)
    # The arguments with which it is carried out. They name a patron only by id, since they can never be erased.
    terms = models.JSONField()
    # None when the casino's own limit is to be removed.
    amount_minor = models.BigIntegerField(null=True)
    patron = models.ForeignKey(Patron, models.PROTECT, null=True, related_name="+")
    reason = models.TextField(blank=True)

    @property
    def state(self) -> str:
        return self.decision.outcome if hasattr(self, "decision") else self.WAITING


class ApprovalDecision(Record):
    """What became of a request. Its entry names who decided, and its memo has their reason."""

    class Outcome(models.TextChoices):
        APPROVED = "approved", _("approved")
        DECLINED = "declined", _("declined")
        WITHDRAWN = "withdrawn", _("withdrawn")

    entry_kinds = (EntryKind.APPROVAL_GIVEN, EntryKind.APPROVAL_DECLINED, EntryKind.APPROVAL_WITHDRAWN)
    sealed = ("request_id", "outcome", "entry_ids")

    request = models.OneToOneField(ApprovalRequest, models.PROTECT, related_name="decision")
    outcome = models.CharField(max_length=9, choices=Outcome)
    # The entries that carried the request out, in the name of the person who asked.
    entry_ids = models.JSONField(default=list)
