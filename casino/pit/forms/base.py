"""`Action`, the base of every form that calls a service.

An action that moves money is first rehearsed: run in a transaction that is rolled back, to show what it will do. The
user's confirmation carries a digest of what was shown, and the action is committed only if it still does just that.
"""

import hashlib
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from functools import wraps
from typing import Any, ClassVar, NamedTuple
from uuid import uuid4

from django import forms
from django.contrib import messages
from django.db import transaction
from django.db.models import Max
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.functional import Promise
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from casino.core.errors import DomainError
from casino.pit.access import PageRequest, View, page
from casino.pit.forms import drafts
from casino.pit.forms.fields import PlainForm
from casino.pit.labels import account_names
from casino.staff import idempotency
from casino.staff.roles import May
from ledger.models import Account, Entry, Transfer
from tables.kinds import TRAYS, AccountKind
from tables.models import Table
from tables.transaction import TableTransaction, find_table, table_transaction

# The ledger holds these as credits, but people read a gain in them as a plus.
_CREDITS = (
    *(AccountKind.GAME_WIN, AccountKind.RATED_WIN, AccountKind.COMMISSION_INCOME, AccountKind.OVER_SHORT),
    AccountKind.FRONT_MONEY,
)
_PROTOCOL_FIELDS = ("csrfmiddlewaretoken", "promised")
_TRIES, _SECONDS_BETWEEN_TRIES = 50, 0.1


class Section(NamedTuple):
    title: str
    fields: list[forms.BoundField]
    style: str = ""
    folded: bool = False


class AccountChange(NamedTuple):
    account: str
    change_minor: int
    after_minor: int | None  # None for a rated table's tray, which is unknown between counts.


class Rehearsal(NamedTuple):
    summary: str
    changes: list[AccountChange]
    warnings: list[str]


class Action(PlainForm):
    """A form that calls one service. A subclass sets `title` and `needs`, and overrides `prepare` and `perform`."""

    title: ClassVar[str | Promise]
    # A user with any one of these permissions may open the form.
    needs: ClassVar[tuple[May, ...]]
    # Whether to say what it will do, and wait for a second press.
    confirms: ClassVar[bool] = True
    # False where the ledger's figures would give away what a blind count should find, or would mislead.
    shows_ledger = True
    button: ClassVar[str | Promise] = gettext_lazy("Confirm")
    # Values to rehearse with before any are typed, so that nobody counts a tray only to learn of an obstacle.
    trial: ClassVar[dict[str, Any] | None] = None
    # What the next page says, around the summary.
    outcome: str | Promise = gettext_lazy("Done. %s")
    page_template: ClassVar[str] = "pit/action.html"
    # The names and titles of the forms that are alternatives to each other, this one among them.
    tabs: ClassVar[tuple[tuple[str, str | Promise], ...]] = ()

    # What the action is about, for its heading, and where to go when it is done.
    subject = ""
    back: str
    # `perform` may set these. With a warning, even a form that acts at the first press waits for a second.
    warnings: Sequence[str] = ()
    # It is shown with the rehearsal but is not part of what is confirmed, so it may change with the clock.
    estimate = ""

    def __init__(self, request: PageRequest, **route: Any) -> None:
        super().__init__(request.POST if request.method == "POST" else drafts.pop(request))
        self.request, self.user, self.back = request, request.user, reverse("home")
        self.prepare(**route)
        self.initial.update({name: request.GET[name] for name in self.fields.keys() & request.GET.keys() - {"seen"}})

    def prepare(self, **route: Any) -> None:
        """Find what the action is about, and add any fields that depend on it."""

    def perform(self, **values: Any) -> str:
        """Call the service, and return a sentence in the present tense that says what happens."""
        raise NotImplementedError

    def require_ready(self) -> None:
        """Refuse, as the form opens, an action that would be refused whatever was typed."""
        if self.trial is not None:
            _rehearse(self, self.trial)

    def sections(self) -> Iterator[Section]:
        yield Section("", self.visible_fields())

    @classmethod
    def as_view(cls) -> View:
        guarded = page(*cls.needs, writes=True)(lambda request, **route: _respond(cls(request, **route)))

        @wraps(guarded)
        def view(request: PageRequest, **route: Any) -> HttpResponseBase:
            if request.method == "POST" and not request.user.is_authenticated:
                drafts.save(request)
            return guarded(request, **route)

        return view


class TableAction(Action):
    """An action at one table, which the address names by its code."""

    table: Table

    def prepare(self, **route: Any) -> None:
        self.at_table(find_table(route["code"]))

    def at_table(self, table: Table) -> None:
        self.table, self.subject = table, table.code
        if May.SEE_BOOKS.allows(self.user):
            self.back = reverse("table", args=[table.code])

    def tx(self) -> AbstractContextManager[TableTransaction]:
        return table_transaction(self.table, self.user)


def _perform(action: Action, values: dict[str, Any]) -> Rehearsal:
    """Perform the action, and return its summary with the change in each account that it moved."""
    before = Entry.objects.aggregate(last=Max("pk", default=0))["last"]
    summary = action.perform(**values)
    moved: dict[int, tuple[int, int]] = {}
    transfers = Transfer.objects.filter(entry__gt=before, entry__actor=action.user).order_by("id")
    for transfer in transfers if action.shows_ledger else ():
        for account, change, after in (
            (transfer.debit_id, transfer.amount_minor, transfer.debit_balance_minor),
            (transfer.credit_id, -transfer.amount_minor, transfer.credit_balance_minor),
        ):
            moved[account] = moved.get(account, (0, 0))[0] + change, after
    names = account_names(moved)
    for account in Account.objects.filter(pk__in=moved, kind__in=_CREDITS).values_list("pk", flat=True):
        moved[account] = -moved[account][0], -moved[account][1]
    rated_trays = Account.objects.filter(pk__in=moved, kind__in=TRAYS.values(), book__table__rated=True)
    unknown = set(rated_trays.values_list("pk", flat=True))
    changes = [
        AccountChange(names[account], change, None if account in unknown else after)
        for account, (change, after) in moved.items()
        if change
    ]
    return Rehearsal(summary, changes, list(action.warnings))


def _rehearse(action: Action, values: dict[str, Any]) -> Rehearsal:
    """Perform the action and roll it back, so that what is promised is what the service really does."""
    try:
        with transaction.atomic():
            rehearsal = _perform(action, values)
            transaction.set_rollback(True)
    except DomainError as refusal:
        if refusal.afterwards and action.request.method == "POST":
            refusal.afterwards()
        raise
    return rehearsal


def _digest(action: Action, rehearsal: Rehearsal) -> str:
    """Hash what the user typed and was shown. Balances are left out, because any hand dealt meanwhile moves them."""
    typed = [field.data for field in action]
    shown = [rehearsal.summary, [change[:2] for change in rehearsal.changes], *rehearsal.warnings]
    return hashlib.sha256(repr([typed, *shown]).encode()).hexdigest()


class _NeedsAnotherLook(Exception):
    """The form is invalid, or the action would no longer do what its rehearsal showed the user."""


def _commit(action: Action, key: str) -> list[str]:
    """Perform the action once, and return its message and the next address. A second press gets the same answer."""

    def act() -> idempotency.Answer:
        # Checked only now: what the first press did may have changed what the form asks for.
        if not action.is_valid():
            raise _NeedsAnotherLook
        done = _perform(action, action.cleaned_data)
        if (action.confirms or done.warnings) and _digest(action, done) != action.data.get("promised"):
            raise _NeedsAnotherLook
        return idempotency.Answer([str(action.outcome) % done.summary, action.back])

    def once() -> list[str]:
        request = [
            action.request.path,
            sorted(pair for pair in sent if pair[0] not in _PROTOCOL_FIELDS and any(pair[1])),
        ]
        return list(idempotency.once(user=action.user, key=idempotency.require_key(key), request=request, act=act).body)

    sent = list(action.request.POST.lists())
    # The browser shows the answer to the second press, so that one waits for the first.
    for _try in range(_TRIES):
        try:
            return once()
        except DomainError as error:
            if error.code != "request_in_flight":
                raise
            time.sleep(_SECONDS_BETWEEN_TRIES)
    return once()


def _respond(action: Action) -> HttpResponseBase:
    """Commit the action if it is confirmed. Otherwise show its form, with a rehearsal if the form is valid."""
    request, wanted = action.request, action.request.GET.get("next", "")
    back = wanted if url_has_allowed_host_and_scheme(wanted, allowed_hosts=None) and wanted.startswith("/") else None
    key = action.data.get("key") or uuid4().hex
    context: dict[str, Any] = {"form": action, "back": back or action.back, "key": key}
    context["is_draft"] = action.is_bound and request.method != "POST"
    try:
        if request.method == "POST" and (not action.confirms or "promised" in action.data):
            try:
                message, onward = _commit(action, key)
            except _NeedsAnotherLook:
                context["changed"] = "promised" in action.data
            else:
                messages.success(request, message)
                return redirect(back or onward)
        if (action.confirms or action.warnings) and (action.is_valid() or not action.fields):
            rehearsal = _rehearse(action, action.cleaned_data if action.is_bound else {})
            context.update(rehearsal=rehearsal, promised=_digest(action, rehearsal))
        elif not action.is_bound:
            action.require_ready()
    except DomainError as error:
        context["refusal"] = error.message
        if error.code == "idempotency_key_reused":
            again = _("This form has been carried out already, with other values. Go on only if you mean a second one.")
            context.update(refusal=again, key=uuid4().hex)
    return render(request, action.page_template, context)
