"""Files of patrons, with their names, credit limits and identities."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence

from django.db.models import QuerySet
from django.utils.translation import gettext_lazy as _

from casino.core.text import counted, lookup_key
from casino.staff.models import User
from casino.staff.roles import May
from ledger.journal import Journal, house_journal
from ledger.models import Seal
from ledger.seals import seal_of
from tables.approvals.requests import waiting, withdraw_if_waiting
from tables.corrections.base import named
from tables.files.imports.kinds import Dependent, entries_of
from tables.files.imports.register import OpenPart
from tables.files.imports.withdrawing import approved_in, created_by, seals_made_in, uses_of_patrons
from tables.files.records.fields import Amount, Day, Field, Row
from tables.files.records.kind import Kind, Match
from tables.models import Import, ImportPart, Marker, Patron, person_of
from tables.patrons import identity, limits
from tables.patrons.cards import clean_card, store_changes
from tables.patrons.details import clean_name
from tables.patrons.people import locked_cards
from tables.patrons.restating import restating_breaches

CARD_HEADERS = (
    "card cardno cardnumber cardid patronid patronno patronnumber patroncard playerid playerno playernumber playercard "
    "memberid memberno membernumber membershipno membershipnumber customerid customerno accountno accountnumber "
    "acctno 卡号 卡號 会员号 會員號 patron account acct member player customer"
)
# Each detail's name on a `Patron`, by its field.
_DETAILS = {"name": "name", "date_of_birth": "born_on", "document": "document"}
# Details match if these forms of them do.
_COMPARED = {"name": identity.name_words, "document": identity.document_key}
# The most that one entry seals, so that an entry stays quick to check and to show.
PER_ENTRY = 1000
DETAIL_FIELDS = (
    Field(
        "name",
        "fullname patronname playername membername customername 姓名 patron member player customer",
        _("Their name, unless it is split into first_name and last_name."),
        "Mei Chan",
        # A name may have been wrapped within its cell.
        clean=lambda name: clean_name(" ".join(name.split())),
    ),
    Day(
        "date_of_birth",
        "dob birthdate bornon born birthday 出生日期",
        _("Their date of birth."),
        "1975-04-30",
        is_birth=True,
        clean=identity.clean_birth_date,
    ),
    Field(
        "document",
        "documentno documentnumber iddocument passport passportno passportnumber dlnumber dlno driverslicense "
        "driverslicence drivinglicence nationalid 证件号码 證件號碼",
        _("The number of their passport or other identity document."),
        "K1234567",
        clean=identity.clean_document,
    ),
    Field("first_name", "givenname forename first", _("Their given name, where the name is split.")),
    Field("last_name", "surname familyname last", _("Their family name, where the name is split.")),
)


def card_field(*, required: bool, other_headers: str = "") -> Field:
    headers = f"{CARD_HEADERS} {other_headers}"
    return Field("patron", headers, _("The patron's card number."), "P1001", required=required, clean=clean_card)


def _keys(rows: Iterable[Row]) -> set[str]:
    return {lookup_key(row["patron"]) for row in rows if "patron" in row}


def stored_patrons(rows: Iterable[Row]) -> dict[str, Patron]:
    """Return the stored patrons whom these rows name, by the keys of their cards."""
    return Patron.objects.select_related("merged_into").in_bulk(_keys(rows), field_name="key")


def patron_of(row: Row, stored: Mapping[str, Patron]) -> Patron | None:
    return stored.get(lookup_key(row.get("patron", "")))


def note_if_new(row: Row, stored: Mapping[str, Patron], found: Match) -> None:
    if "patron" in row and not patron_of(row, stored):
        found.notes.add("A card that is not yet stored becomes a new patron, with no name or limit", row.line)


def lock_with_main_cards(cards: Iterable[Patron]) -> None:
    list(locked_cards({pk for patron in cards for pk in (patron.pk, patron.person_id)}).values_list("pk"))


def add_patron(card: str, journal: Journal, details: Row | None = None) -> Patron:
    """Add a patron to the journal's batch. Its next entry seals them."""
    patron = Patron(pk=journal.rows.new_id(Patron), card=card, key=lookup_key(card))
    if details:
        set_blank_details(patron, details)
    journal.rows.add_instance(patron)
    journal.seal(seal_of(patron))
    return patron


def ids_of(rows: Sequence[Row], journal: Journal) -> Iterator[int | None]:
    """Yield the id of each row's patron, if it names one. A new card makes a new patron."""
    stored = stored_patrons(rows)
    for row in rows:
        if "patron" in row and not patron_of(row, stored):
            stored[lookup_key(row["patron"])] = add_patron(row["patron"], journal)
        yield patron.pk if (patron := patron_of(row, stored)) else None


def set_blank_details(person: Patron, row: Row) -> list[str]:
    """Give a patron the details that they lack, and return the fields to store."""
    lacking = {detail: row[name] for name, detail in _DETAILS.items() if name in row and not getattr(person, detail)}
    return [field for detail, value in lacking.items() for field in identity.set_detail(person, detail, value)]


def join_name(row: Row) -> None:
    """Make one name of a row's first and last names."""
    first, last, name = row.pop("first_name", ""), row.pop("last_name", ""), row.get("name", "")
    # Beside a column of surnames, `name` may hold only the given name.
    lacking = [part if lookup_key(part) not in lookup_key(name).split() else "" for part in (first, last)]
    if (first or last) and not (name and first and last):
        row["name"] = clean_name(" ".join(filter(None, (lacking[0], name, lacking[1]))))


class Patrons(Kind):
    name = "patrons"
    title = _("Patrons")
    noun, total = "patron", "credit limits"
    permission = May.EDIT_PATRONS
    most_rows = 200_000
    fields = (
        card_field(required=True, other_headers="id"),
        DETAIL_FIELDS[0],
        Amount(
            "credit_limit",
            "limit creditline markerlimit credit 信用额度 信用額度",
            _("The most that they may owe on markers. Empty or 0 gives no credit."),
            "5000",
            total=total,
            allow_zero=True,
        ),
        *DETAIL_FIELDS[1:],
    )
    doubts = {"exclu|barred|banned|blacklist|blocked|suspend|^(in|is)?active$": "it may say that some may not play"}
    warning_words = ("excluded", "exclusion", "barred", "banned", "blacklisted", "trespassed")

    def finish_row(self, row: Row) -> None:
        join_name(row)

    def identity(self, row: Row) -> Hashable:
        return lookup_key(row["patron"])

    def match(self, rows: Sequence[Row], found: Match, actor: User | None) -> None:
        stored, people = stored_patrons(rows), dict[int, Patron]()
        raises = (each for request in waiting() for each in limits.raises_in(request))
        asked_for = {each.patron_id: each.limit_minor for each in raises} if actor else {}
        for row in rows:
            if (patron := patron_of(row, stored)) is None:
                found.new.append(row)
                continue
            # Two cards of one person share a row, so the second is checked against what the first fills in.
            person = people.setdefault(patron.person_id, patron.person)
            known = {name: getattr(person, detail) or None for name, detail in _DETAILS.items()}
            for name, form in _COMPARED.items():
                if form(known[name] or "") == form(row.get(name, "")):
                    known[name] = row.get(name)
            has_limit = person.limit_set_by or person.credit_limit_minor
            known["credit_limit"] = person.credit_limit_minor if has_limit else asked_for.get(person.pk)
            if self.contradicts(row, known, found, f"Patron {patron.card}"):
                continue
            if gives_limit := known["credit_limit"] is None and row.get("credit_limit"):
                person.credit_limit_minor = row["credit_limit"]
            if set_blank_details(person, row) or gives_limit:
                found.filling.append(row)

    def store(self, found: Match, part: OpenPart, actor: User | None) -> Iterator[str]:
        stored, limits_minor = stored_patrons(found.filling), dict[int, int]()
        with restating_breaches([each.pk for each in stored.values()], actor), house_journal() as journal:
            for rows, done in ((found.new, "added"), (found.filling, "given details")):
                for start in range(0, len(rows), PER_ENTRY):
                    for row in (batch := rows[start : start + PER_ENTRY]):
                        known = patron_of(row, stored)
                        person = (
                            fill_in(known.person, row, journal) if known else add_patron(row["patron"], journal, row)
                        )
                        limits_minor |= {person.pk: row["credit_limit"]} if row.get("credit_limit") else {}
                    if journal.has_seals_waiting:
                        memo = f"From a file: {counted(len(batch), 'patron')} {done}."
                        journal.log("patron_changed", memo, actor_id=actor.pk if actor else None)
            limits_set = limits.set_limits(journal, limits_minor, actor=actor)
        if limits_set.approval:
            yield (
                f"Waiting for another pit boss or cage clerk to approve request {limits_set.approval.pk}: "
                f"{counted(limits_set.waiting, 'credit limit')}."
            )

    def dependents(self, record: Import) -> Iterator[Dependent]:
        parts = record.parts.all()
        created, given_limits = created_by(parts, Patron), _last_set_by(parts).get("limit_set_by", set())
        lock_with_main_cards(Patron.objects.filter(pk__among={*created, *given_limits}).only("merged_into"))
        uses = uses_of_patrons(created, record)
        lent = Marker.objects.standing().filter(pk__gt=record.pk, entry__period__isnull=False)
        for marker in lent.annotate(person=person_of()).filter(person__among=given_limits).select_related("entry"):
            uses.setdefault(marker.person, Dependent(named(marker.entry), marker.pk))
        for patron in Patron.objects.filter(pk__among=uses).order_by("pk").iterator():
            yield uses[patron.pk]._replace(name=f"{uses[patron.pk].name} of patron {patron}")

    def undo_part(self, part: ImportPart, actor: User | None, reason: str) -> None:
        take_back_details(part, actor, reason)


def take_back_details(part: ImportPart, actor: User | None, reason: str) -> None:
    """Blank what was filled in for patrons who were stored before, unless it has been set again since."""
    parts, blank = ImportPart.objects.filter(pk=part.pk), Patron()
    created, last_set = set(created_by(parts, Patron)), _last_set_by(parts)
    identified = set().union(*(last_set.get(detail, ()) for detail in _DETAILS.values())) - created
    with restating_breaches(identified, actor), house_journal() as journal:
        for request_id in waiting().filter(pk__in=entries_of(part).values("pk")).values_list("pk", flat=True):
            withdraw_if_waiting(journal, request_id, actor, reason=reason)
        for person in locked_cards(set().union(*last_set.values()) - created).filter(removed=""):
            theirs, changed = {field for field, ids in last_set.items() if person.pk in ids}, []
            for detail in theirs.intersection(_DETAILS.values()):
                changed += identity.set_detail(person, detail, getattr(blank, detail))
            if "limit_set_by" in theirs:
                person.credit_limit_minor = person.limit_set_by = 0
                changed += limits.FIELDS
            store_changes(person, changed, journal)
        if journal.has_seals_waiting:
            journal.log("patron_changed", reason, actor_id=actor.pk if actor else None)


def fill_in(person: Patron, row: Row, journal: Journal) -> Patron:
    if changed := set_blank_details(person, row):
        journal.rows.update(Patron, ("id", *changed), [(person.pk, *(getattr(person, name) for name in changed))])
        journal.seal(seal_of(person, *changed))
    return person


def _last_set_by(parts: QuerySet[ImportPart]) -> dict[str, set[int]]:
    """Return, by field, the ids of the patrons for whom these parts of an import were the last to set it."""
    seals = Seal.objects.filter(subject=Patron._meta.label_lower)
    # In one query, PostgreSQL would test every patron's seals against every other's.
    own = dict(seals_made_in(parts, Patron).values_list("pk", "subject_id"))
    own.update(seals.filter(entry__among=approved_in(parts)).values_list("pk", "subject_id"))
    of_theirs = seals.filter(subject_id__among=set(own.values())).order_by("entry", "pk")
    found = defaultdict[str, set[int]](set)
    for seal_id, pk, values in of_theirs.values_list("pk", "subject_id", "values").iterator():
        for field in values.keys() & {*_DETAILS.values(), "limit_set_by"}:
            (found[field].add if seal_id in own else found[field].discard)(pk)
    return found
