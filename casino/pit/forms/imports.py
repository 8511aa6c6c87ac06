"""The forms that import a hand log or a file of records, and the one that undoes an import."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from django.db.models import Q
from django.urls import reverse
from django.utils.text import capfirst
from django.utils.translation import gettext_lazy as _

from casino.core.days import Days
from casino.core.house import house
from casino.core.text import counted
from casino.ops.middleware import LARGEST_UPLOAD
from casino.pit.access import PageRequest
from casino.pit.forms.approvals import may_wait
from casino.pit.forms.base import Action
from casino.pit.forms.fields import DayField, ReasonField, WholeNumberField
from casino.pit.forms.uploads import Checked, Stored, UploadForm, choice_field, text_field
from casino.pit.tags import figure, money
from casino.pit.uploads.reading import Column
from casino.pit.uploads.stored import days_in_words, days_of_import, days_url
from casino.staff.accounts import accounts_set_up
from casino.staff.models import User
from casino.staff.roles import May
from ledger.models import Entry
from tables.files.imports import undoing
from tables.files.imports.kinds import Dependent, import_as_dependent
from tables.files.imports.listing import list_imports, stored_imports
from tables.files.logs import CheckedLog, Options, check_log, store_log
from tables.files.logs.columns import LOG
from tables.files.records import CheckedRecords, Kind, check_records, store_records
from tables.files.records.fields import Amount, Day, Moment
from tables.files.sheets.limits import MEGABYTE
from tables.rules import MOST_DECKS


class HandLogForm(UploadForm):
    title = _("Import a hand log")
    vocabulary = LOG
    # A larger log would outlast the request.
    largest = 5 * MEGABYTE
    command = "import_hands"
    field_order = ["table", "day"]

    table = text_field(_("Table"), hint=_("Its code, if the log names none."))
    day = DayField(label=_("Gaming day"), help_text=_("If the log has no dates."), required=False)
    card_order = choice_field(
        _("Card order"),
        ("deal", _("As dealt")),
        ("sides", _("Player's, then Banker's")),
        hint=_("If one column has all the cards."),
    )
    decks = WholeNumberField(
        label=_("Decks"), help_text=_("For a new table."), required=False, min_value=1, max_value=MOST_DECKS
    )
    tie_pays = choice_field(_("Tie pays"), (8, "8:1"), (9, "9:1"), coerce=int, hint=_("For a new table."))

    def likely_questions(self, columns: Sequence[Column]) -> set[str]:
        read = {column.field for column in columns}
        lacks = {"table": "table" not in read, "day": read.isdisjoint(("time", "date", "day"))}
        return {option for option, is_lacking in lacks.items() if is_lacking and columns}

    @contextmanager
    def check(self, path: Path, *, skip_bad: bool) -> Iterator[Checked]:
        with check_log(path, Options(skip_bad=skip_bad, **self.options())) as log:
            tally = log.tally
            facts = {
                _("New hands"): figure(tally.hands),
                _("New bets"): figure(tally.bets),
                _("Total staked"): tally.bets and money(tally.stakes_minor),
                _("Banker, Player, Tie"): tally.hands
                and " · ".join(figure(tally.winners[side]) for side in ("banker", "player", "tie")),
                _("With a winner but no cards"): tally.without_cards and figure(tally.without_cards),
                _("Gaming days"): tally.days and days_in_words(tally.days[0], tally.days[-1]),
                _("Hands already stored"): tally.already_stored and figure(tally.already_stored),
                _("Stored hands that gain bets"): tally.completed and figure(tally.completed),
                _("New tables"): ", ".join(tally.new_tables),
            }
            skip_offer = _("Import only the %s with no bad row") % counted(tally.hands, "hand")
            yield Checked(
                facts={str(label): str(value) for label, value in facts.items() if value},
                notes=log.notes,
                bad_rows=log.bad_rows(),
                bad_row_count=log.bad_row_count,
                has_news=bool(tally.days),
                store=lambda file_name: self._store(log, file_name),
                skip_offer=skip_offer if log.is_worth_skipping else "",
            )

    def _store(self, log: CheckedLog, file_name: str) -> Stored:
        added = store_log(log, actor=self.user, file=file_name)
        counts = {"hands": counted(added.hands, "hand"), "bets": counted(added.bets, "bet")}
        return Stored(_("Imported %(hands)s and %(bets)s.") % counts, days_url(log.tally.days[0], log.tally.days[-1]))


class RecordsForm(UploadForm):
    largest = LARGEST_UPLOAD
    command = "import_records"

    def __init__(self, request: PageRequest, kind: Kind) -> None:
        self.kind, self.vocabulary = kind, kind.vocabulary
        self.rarer_fields = [field for field in kind.fields if field not in kind.usual_fields]
        self.title = _("Import %s") % str(kind.title).lower()
        super().__init__(request)
        needed_by: dict[str, Any] = {
            "decimal": Amount,
            "date_order": Day | Moment,
            "time_zone": Moment,
            "repeated_hour": Moment,
        }
        for option, kinds_of_field in needed_by.items():
            if not any(isinstance(field, kinds_of_field) for field in kind.fields):
                del self.fields[option]

    @contextmanager
    def check(self, path: Path, *, skip_bad: bool) -> Iterator[Checked]:
        checked = check_records(self.kind, path, self.read_options(), self.user)
        tally = checked.tally
        facts = {_("%s in the file") % capfirst(self.vocabulary.rows_are): figure(tally.count)}
        facts |= {_("Total %s") % name: money(total) for name, total in tally.totals_minor.items()}
        shares = {_("New"): tally.new, _("With details to fill in"): tally.filled_in}
        shares |= {_("Already stored"): tally.already_stored}
        facts |= {str(label): figure(count) for label, count in shares.items() if count}
        has_news = bool(tally.new or tally.filled_in)
        yield Checked(
            # The sum of only the good rows is no control total.
            facts={} if checked.bad_rows else facts,
            notes=checked.notes,
            bad_rows=checked.bad_rows,
            bad_row_count=len(checked.bad_rows),
            has_news=has_news,
            store=lambda file_name: self._store(checked, file_name),
            to_tick=str(_("These figures agree with the old system.")),
            warnings=self._approval_warnings(checked) if has_news else [],
        )

    def _approval_warnings(self, checked: CheckedRecords) -> list[str]:
        most_minor = house().approval_above_minor
        above = most_minor is not None and sum(row.get("credit_limit", 0) > most_minor for row in checked.file.rows)
        if not above:
            return []
        waits = _(
            "Credit limits above %(most)s wait for another pit boss or cage clerk to approve them, and this file has "
            "%(count)s. All else is stored at once."
        )
        warnings = [waits % {"most": money(most_minor), "count": figure(above)}]
        if not _has_an_approver(self.user):
            nobody = _(
                "Nobody could approve them yet, because that takes an account that you have not set up today. They "
                "wait until the next gaming day, when any other pit boss or cage clerk can."
            )
            warnings.append(str(nobody))
        return warnings

    def _store(self, checked: CheckedRecords, file_name: str) -> Stored:
        tally = store_records(checked, self.user, file_name=file_name)
        days = days_of_import(tally.import_id) if tally.import_id else None
        return Stored(
            self.reworded(" ".join(tally.sentences(stored=True))), days_url(*days) if days else reverse("move-in")
        )


def _has_an_approver(user: User) -> bool:
    not_separate = {user.pk, *accounts_set_up(since=Days().today().starts_at)[user.pk]}
    others = User.objects.filter(is_active=True, role__in=May.APPROVE.roles).exclude(pk__in=not_separate)
    # Giving someone a password now would make their account one that this user has set up.
    return others.exclude(password__startswith="!").exists()


def _link_to(dependent: Dependent) -> tuple[str, str]:
    """Return a dependent's name and address. One that a later import stored is given as that import."""
    entry = Entry.objects.filter(pk=dependent.entry_id).first() if dependent.entry_id else None
    if entry is None:
        return dependent.name, ""
    holds_it = Q(
        parts__book=entry.book_id, parts__first_sequence__lte=entry.sequence, parts__last_sequence__gte=entry.sequence
    )
    if later := stored_imports().filter(Q(pk=entry.pk) | holds_it).first():
        return import_as_dependent(later).name, reverse("stored-import", args=[later.pk])
    return dependent.name, reverse("entry", args=[entry.pk])


class UndoImport(Action):
    needs = (May.IMPORT_FILES,)
    title = _("Undo an import")
    button = _("Undo the import")
    page_template = "pit/undo_import.html"
    # It may move thousands of accounts.
    shows_ledger = False
    trial = {"reason": "Trial"}

    reason = ReasonField()

    def prepare(self, **route: Any) -> None:
        record = undoing.find_import(route["id"])
        undoing.KINDS[record.kind].require(self.user)
        (self.listed,) = list_imports([record])
        self.subject, self.back = record.file, reverse("stored-import", args=[record.pk])
        found = undoing.dependents(record) if self.listed.can_be_undone else []
        self.dependents = list(dict.fromkeys(map(_link_to, found)))

    def require_ready(self) -> None:
        # A trial that would succeed takes as long as the undoing itself.
        if not self.listed.can_be_undone:
            super().require_ready()

    @may_wait
    def perform(self, **values: Any) -> str:
        is_finished = undoing.undo_import(self.listed.id, self.user, reason=values["reason"])
        summary = _("The import of %(file)s is undone, with all that it stored: %(stored)s.")
        then = (
            _("The file can then be imported again.")
            if is_finished
            else _("It is large, so its entries are voided over the next few minutes.")
        )
        return f"{summary % {'file': self.listed.file, 'stored': self.listed.stored}} {then}"
