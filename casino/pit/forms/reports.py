"""The forms with which an auditor reviews a nightly report, signs it, or asks for a revision."""

from collections.abc import Iterator
from typing import Any

from django import forms
from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext

from casino.core.days import parse_day
from casino.core.errors import DomainError, WrongState
from casino.pit.forms.base import Action, Section
from casino.pit.forms.fields import ReasonField
from casino.staff.roles import May
from reports.hold.scope import Scope, scope_of
from reports.models import Review
from reports.nightly import review, sign_off
from reports.schema import AlertText, Finding, Month, NightlyReport


def cleaned_scope(values: dict[str, Any]) -> Scope:
    """Check the `first`, `last` and `table` fields of a form together."""
    try:
        return scope_of(values["first"], values["last"], values["table"] and values["table"].pk)
    except DomainError as error:
        raise forms.ValidationError(error.message) from error


def _label(item: Finding | AlertText | Month) -> str:
    if isinstance(item, Month):
        return _("Hold on drop in %s, against its base period") % item.key
    return f"{item['table'] or _('House')}: {item['message']}" if "level" in item else str(item["message"])


def review_facts(entry_id: int) -> dict[str, Any] | None:
    """Return the context for `parts/review_facts.html`, if this entry is a review."""
    record = Review.objects.filter(pk=entry_id).first()
    if record is None:
        return None
    revision, item = review.item_reviewed(record)
    return {"day": str(record.day), "revision": revision, "item": _label(item), "verdict": record.get_verdict_display()}


def reviewable(report: NightlyReport) -> dict[str, str]:
    """Return the label of each item that an auditor is offered to explain or clear, by its id."""

    def is_offered(month: Month) -> bool:
        # An explanation stands for good, so a month gets none until it is over.
        return month.complete and (month.beyond_limit or month.key == f"{report.last:%Y-%m}")

    items = report.items().items()
    return {item_id: _label(item) for item_id, item in items if not isinstance(item, Month) or is_offered(item)}


class ReviewItems(Action):
    needs = (May.SIGN_OFF,)
    title = _("Explain or clear")
    confirms = False
    button = _("Save")
    items = forms.MultipleChoiceField(
        label=_("What this is about"),
        widget=forms.CheckboxSelectMultiple({"class": "one-a-line"}),
        error_messages={"required": _("Tick at least one.")},
    )
    verdict = forms.ChoiceField(
        label=_("Verdict"),
        widget=forms.RadioSelect,
        choices=Review.Verdict.choices,
        help_text=_("Explained: it is real, and this is why. Cleared: it has been put right, or was nothing."),
    )
    note = ReasonField(label=_("Note"))

    def prepare(self, **route: Any) -> None:
        self.report = sign_off.find_report(parse_day(route["day"]))
        self.subject, self.back = str(self.report.day), reverse("night", args=[self.report.day])
        report = NightlyReport.from_json(self.report.body)
        chosen = {*self.request.GET.getlist("items"), *self.request.POST.getlist("items")}
        done = review.reviews_of(report).keys() - chosen
        items: Any = self.fields["items"]
        items.choices = [(item, label) for item, label in reviewable(report).items() if item not in done]
        self.findings_left = sum(each["id"] not in done for each in report.findings)
        if not items.choices and not self.is_bound:
            self.fields.clear()

    def require_ready(self) -> None:
        if not self.fields:
            raise WrongState("nothing_to_review", "Nothing is left to review.")

    def sections(self) -> Iterator[Section]:
        yield Section("", [self["items"]], "many-findings" if self.findings_left > 1 else "")
        yield Section("", [self["verdict"], self["note"]])

    def perform(self, **values: Any) -> str:
        review.review(report=self.report, actor=self.user, **values | {"verdict": Review.Verdict(values["verdict"])})
        left = len(review.still_open(self.report))
        if not left:
            return str(_("Nothing is left to review."))
        return ngettext("%s item is left to review.", "%s items are left to review.", left) % left


class RevisionAction(Action):
    def prepare(self, **route: Any) -> None:
        self.report = sign_off.find_report(parse_day(route["day"]), route["revision"])
        self.subject = _("%(day)s, revision %(revision)s") % {"day": self.report.day, "revision": self.report.revision}
        self.back = reverse("night", args=[self.report.day])


class RequestRevision(RevisionAction):
    needs = (May.REVISE_REPORT,)
    title = _("Ask for a revision")
    button = _("Ask")

    def perform(self, **values: Any) -> str:
        sign_off.request_revision(day=self.report.day, revision=self.report.revision)
        return _("A new revision of %s is stored within a minute or two, and needs signing.") % self.report.day


class SignOffDay(RevisionAction):
    needs = (May.SIGN_OFF,)
    title = _("Sign the day off")
    button = _("Sign")
    trial = {}
    note = ReasonField(label=_("Note"), required=False, help_text=_("Optional. It goes into the audit trail."))

    def perform(self, **values: Any) -> str:
        sign_off.sign_off(day=self.report.day, revision=self.report.revision, actor=self.user, **values)
        return _("%s is signed off. From now on only a pit boss can post into it.") % self.report.day
