"""Erasing a person: their names, cards and documents go, and their money stays in the books under a stand-in."""

import json
from functools import partial
from typing import NamedTuple

from django.db import connection, transaction

from casino.core.errors import WrongState
from casino.core.text import clean_reason, counted
from casino.staff.models import IdempotencyKey, User
from casino.staff.roles import May
from ledger.journal import house_journal
from reports.models import BookDay, StoredReport
from reports.nightly.files import withdraw_files
from reports.nightly.patron_ids import finding_with_ids
from reports.patrons.records import mentioning
from reports.patrons.retention import obstacles_to_erasing
from reports.patrons.traces import Identity, NotReached, not_reached
from tables.models import Patron
from tables.patrons.cards import mention
from tables.patrons.people import locked_cards
from tables.patrons.removal import remove_identities


class Erasure(NamedTuple):
    """What an erasure did. It holds nothing of the person, since it is itself stored as a request's answer."""

    entry_id: int
    # The stand-in under which their records now appear.
    patron: str
    cards: int
    reports_rewritten: int
    not_reached: NotReached

    def in_words(self) -> str:
        cards, reports = counted(self.cards, "card"), counted(self.reports_rewritten, "report")
        files = f" The files of {reports} are written again without them." if self.reports_rewritten else ""
        return f"Their name, details and {cards} are erased. Their records stay, under {self.patron}.{files}"


def require_erasable(patron: Patron) -> None:
    if patron.removed:
        raise WrongState("already_erased", "This patron's details have been removed already.")
    if obstacles := obstacles_to_erasing(patron.card_ids()):
        why = " ".join(each.message for each in obstacles)
        refusal = WrongState(obstacles[0].code, "This patron cannot be erased. {why}", why=why)
        raise refusal.with_details(obstacles=[each.code for each in obstacles])


def _forget_answers(identity: Identity) -> None:
    """Drop the stored answers that name the person. A repeat of such a request is still not carried out again."""
    kept = IdempotencyKey.objects.filter(answer__isnull=False)
    ids = identity.ids_with(kept, "answer")
    # A form's answer is a sentence and an address, and a card may stand anywhere in that sentence.
    for pk, answer in kept.filter(answer__startswith="[").values_list("pk", "answer").iterator():
        if identity.may_be_in(str(json.loads(answer or "")[0])):
            ids.add(pk)
    kept.filter(pk__among=ids).update(answer=None)


def _put_ids_in_old_findings() -> None:
    """Take the cards out of the findings that release 0.1.0 kept for each day's next revision."""
    for check in BookDay.objects.filter(findings__icontains='"Patron ').only("findings").iterator():
        if (findings := list(map(finding_with_ids, check.findings))) != check.findings:
            BookDay.objects.filter(pk=check.pk).update(findings=findings)


def _empty_write_ahead_log() -> None:
    """Make SQLite drop the earlier versions of its pages. If a reader is using them, later writes replace them."""
    if connection.vendor == "sqlite" and not connection.in_atomic_block:
        with connection.cursor() as cursor:
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")


@transaction.atomic
def erase_patron(*, patron: Patron, actor: User | None, reason: str = "") -> Erasure:
    """Erase the person who holds a card, on all their cards. This cannot be undone."""
    May.ERASE_PATRONS.require(actor)
    require_erasable(patron)
    card_ids = patron.card_ids()
    identity = Identity(list(Patron.objects.filter(pk__in=card_ids)))
    if reason and identity.is_in(reason := clean_reason(reason)):
        raise WrongState("reason_names_patron", "The reason is kept for good, so leave their name and card out of it.")
    # These read a great deal, so they come before the locks.
    reports = list(StoredReport.objects.filter(mentioning("text", card_ids)).values_list("pk", flat=True))
    left = not_reached(identity, reports)
    _forget_answers(identity)
    _put_ids_in_old_findings()
    with house_journal() as journal:
        cards = locked_cards(card_ids).in_bulk()
        require_erasable(cards[patron.pk])
        if cards[patron.pk].card_ids() != card_ids:
            raise WrongState("patron_changed", "This patron's cards changed just now. Look at them again.")
        remove_identities(list(cards.values()), Patron.Removal.ERASED, journal)
        memo = f"{mention(card_ids[0])} was erased. {reason}".strip()
        entry_id = journal.log("patron_erased", memo, actor_id=actor.pk if actor else None)
    StoredReport.objects.filter(pk__among=reports).update(published=False)
    transaction.on_commit(partial(withdraw_files, reports), robust=True)
    transaction.on_commit(_empty_write_ahead_log, robust=True)
    return Erasure(entry_id, cards[card_ids[0]].card, len(card_ids), len(reports), left)
