"""Lists of people who may not play, each known by a card, or by their identity if they have none yet."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from datetime import date

from django.utils.translation import gettext_lazy as _

from casino.core.days import Days
from casino.core.text import clean_reason, counted, lookup_key
from casino.staff.models import User
from casino.staff.roles import May
from ledger.journal import Journal, house_journal
from ledger.seals import seal_of
from tables.files.imports.kinds import entries_of
from tables.files.imports.register import OpenPart
from tables.files.records import patrons
from tables.files.records.fields import Day, Field, Row
from tables.files.records.kind import Kind, Match
from tables.files.sheets.findings import unreadable
from tables.models import NO_CARD, Exclusion, ImportPart, Patron
from tables.patrons import exclusions
from tables.patrons.identity import name_words
from tables.patrons.people import cards_of, identities, same_by_details
from tables.patrons.restating import restating_breaches

_NO_REASON = "On an imported list."


def _who(row: Row) -> Hashable:
    """Return the key of a row's card or, with none, all that identifies its person."""
    if "patron" in row:
        return lookup_key(row["patron"])
    patrons.set_blank_details(person := Patron(), row)
    return tuple(identities(person))


def _stored_people(rows: Sequence[Row]) -> dict[Hashable, Patron]:
    """Return, by `_who`, the rows' patrons and the people whom earlier lists named with no card."""
    listed = Patron.objects.filter(key__startswith=NO_CARD).select_related("merged_into")
    return {tuple(identities(each)): each for each in listed} | dict(patrons.stored_patrons(rows).items())


def _draft(row: Row, days: Days) -> Exclusion:
    reason, since, until = row.get("reason", _NO_REASON), row.get("since"), row.get("until")
    if since or not until or until >= days.today().day:
        return exclusions.draft_exclusion(reason=reason, since=since, until=until, days=days)
    # Nothing says when it began, so it covers no play.
    return Exclusion(reason=reason, since=until, starts_at=days.named(until).ends_at, until=until)


def _is_stored(row: Row, exclusion: Exclusion) -> bool:
    """Whether a row is this exclusion. One that was lifted is entered afresh, unless the row has its first day."""
    since: date | None = row.get("since")
    return exclusion.until == row.get("until") and (exclusion.since == since if since else not exclusion.lifted_at)


class Exclusions(Kind):
    name = "exclusions"
    title = _("Exclusions")
    noun = "exclusion"
    permission = May.EXCLUDE_PATRONS
    most_rows = 100_000
    fields = (
        patrons.card_field(required=False),
        *patrons.DETAIL_FIELDS,
        Field(
            "reason",
            "exclusionreason type exclusiontype category notes note 原因",
            _("Why they are excluded. Only pit bosses and the cage can read it."),
            "Self-excluded",
            clean=clean_reason,
        ),
        Day(
            "since",
            "from start startdate begins effectivedate excludedon exclusiondate dateexcluded 开始日期 開始日期",
            _("The first gaming day. Left empty, it starts when it is imported."),
            "2026-03-14",
        ),
        Day(
            "until",
            "to end enddate ends expires expiry expirydate expirationdate 结束日期 結束日期",
            _("The last gaming day. Left empty, it has no end."),
            "2031-03-13",
        ),
    )
    one_of = ("patron", "document", "date_of_birth")
    doubts = {"lifted|revoked|removed|reinstat|^(in|is)?active$": "it may say that some are no longer excluded"}

    def finish_row(self, row: Row) -> None:
        patrons.join_name(row)
        if not _who(row):
            raise unreadable("The row needs a card, a document, or a name with a date of birth.")

    def identity(self, row: Row) -> Hashable:
        return _who(row), row.get("since"), row.get("until")

    def match(self, rows: Sequence[Row], found: Match, actor: User | None) -> None:
        stored, days, theirs = _stored_people(rows), Days(), defaultdict(list)
        cards = {card.pk: card.person_id for card in cards_of([each.pk for each in stored.values()])}
        for exclusion in Exclusion.objects.filter(patron__among=cards, withdrawn=False):
            theirs[cards[exclusion.patron_id]].append(exclusion)
        for row in rows:
            person = known.person if (known := stored.get(_who(row))) else Patron()
            if self.contradicts(row, {"date_of_birth": person.born_on}, found, f"Patron {person}"):
                continue
            if same := [each for each in theirs.get(person.pk, ()) if _is_stored(row, each)]:
                if all(each.lifted_at for each in same):
                    found.notes.add("An exclusion that has been lifted stays lifted", row.line)
                continue
            with found.refusing(row):
                draft = _draft(row, days)
                found.new.append(row)
                if draft.state(days.today().day) == Exclusion.State.ENDED:
                    found.notes.add("An exclusion has already ended", row.line)
            if "patron" in row and not known:
                found.notes.add("A card that is not yet stored becomes a new patron", row.line)
            if person.name and "name" in row and set(name_words(person.name)).isdisjoint(name_words(row["name"])):
                found.notes.add("A card is stored under quite another name, so check its number", row.line)

    def store(self, found: Match, part: OpenPart, actor: User | None) -> Iterator[str]:
        stored, days = _stored_people(found.new), Days()
        ids = [stored[who].pk for who in map(_who, found.new) if who in stored]
        with restating_breaches(ids, actor), house_journal() as journal:
            for start in range(0, len(found.new), patrons.PER_ENTRY):
                for row in (batch := found.new[start : start + patrons.PER_ENTRY]):
                    exclusion = _draft(row, days)
                    exclusion.pk, exclusion.patron_id = journal.rows.new_id(Exclusion), _save(row, stored, journal).pk
                    exclusion.made_by = journal.next_entry_id()
                    journal.rows.add_instance(exclusion)
                    journal.seal(seal_of(exclusion))
                    ids.append(exclusion.patron_id)
                memo = f"From a file: {counted(len(batch), 'exclusion')}."
                journal.log("patron_excluded", memo, actor_id=actor.pk if actor else None)
        if alike := set[int]().union(*same_by_details(cards_of(ids)).values()):
            yield f"Refused too, for having the same identity: {counted(len(alike), 'other patron')}. See Duplicates."

    def undo_part(self, part: ImportPart, actor: User | None, reason: str) -> None:
        """Withdraw the exclusions, and take back the details that were filled in with them."""
        May.LIFT_EXCLUSION.require(actor)
        made = list(Exclusion.objects.filter(made_by__in=entries_of(part).values("pk"), withdrawn=False).order_by("pk"))
        with restating_breaches([each.patron_id for each in made], actor), house_journal() as journal:
            for start in range(0, len(made), patrons.PER_ENTRY):
                batch = made[start : start + patrons.PER_ENTRY]
                exclusions.store_lifting(batch, journal, actor, reason=reason, withdraw=True)
        patrons.take_back_details(part, actor, reason)


def _save(row: Row, stored: dict[Hashable, Patron], journal: Journal) -> Patron:
    """Return a row's patron, who is added if they are new, and otherwise given the details that they lack."""
    if known := stored.get(who := _who(row)):
        patrons.fill_in(known.person, row, journal)
    else:
        stored[who] = patrons.add_patron(row.get("patron") or exclusions.stand_in_for_card(), journal, row)
    return stored[who]
