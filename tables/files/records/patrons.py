"""Files of patrons, with their names, credit limits and identities."""

from collections.abc import Hashable, Iterable, Iterator, Sequence

from django.utils.translation import gettext_lazy as _

from casino.core.db.queries import columns
from casino.core.text import counted, lookup_key
from casino.staff.models import User
from casino.staff.roles import May
from ledger.journal import Journal
from ledger.seals import seal_of
from tables.approvals.requests import waiting
from tables.files.records.fields import Amount, Day, Field, Row
from tables.files.records.kind import Kind, Match
from tables.models import Patron
from tables.patrons import identity, limits
from tables.patrons.cards import clean_card
from tables.patrons.details import clean_name
from tables.transaction import BookTransaction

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
_PER_ENTRY = 1000


def card_field(*, required: bool, other_headers: str = "") -> Field:
    headers = f"{CARD_HEADERS} {other_headers}"
    return Field("patron", headers, _("The patron's card number."), "P1001", required=required, clean=clean_card)


def _keys(rows: Iterable[Row]) -> set[str]:
    return {lookup_key(row["patron"]) for row in rows if "patron" in row}


def stored_patrons(rows: Iterable[Row]) -> dict[str, Patron]:
    """Return the stored patrons whom these rows name, by the keys of their cards."""
    return Patron.objects.select_related("merged_into").in_bulk(_keys(rows), field_name="key")


def lock_patrons(rows: Iterable[Row]) -> None:
    ids = {pk for patron in stored_patrons(rows).values() for pk in (patron.pk, patron.person_id)}
    list(Patron.objects.select_for_update(no_key=True).filter(pk__among=ids).order_by("pk").values_list("pk"))


def new_patron(card: str, journal: Journal) -> Patron:
    return Patron(pk=journal.rows.new_id(Patron), card=card, key=lookup_key(card))


def save_new_patron(patron: Patron, journal: Journal) -> None:
    """Add a patron to the journal's batch. Its next entry seals them."""
    journal.rows.add(Patron, columns(Patron), [[getattr(patron, name) for name in columns(Patron)]])
    journal.seal(seal_of(patron))


def _set_blank_details(person: Patron, row: Row) -> list[str]:
    """Give a patron the details that they lack, and return the fields to store."""
    lacking = {detail: row[name] for name, detail in _DETAILS.items() if name in row and not getattr(person, detail)}
    return [field for detail, value in lacking.items() for field in identity.set_detail(person, detail, value)]


class Patrons(Kind):
    name = "patrons"
    title = _("Patrons")
    noun = ("patron", "patrons")
    permission = May.EDIT_PATRONS
    most_rows = 200_000
    fields = (
        card_field(required=True, other_headers="id"),
        Field(
            "name",
            "fullname patronname playername membername customername 姓名 patron member player customer",
            _("Their name, unless it is split into first_name and last_name."),
            "Mei Chan",
            clean=clean_name,
        ),
        Amount(
            "credit_limit",
            "limit creditline markerlimit credit 信用额度 信用額度",
            _("The most that they may owe on markers. Empty or 0 gives no credit."),
            "5000",
            total="credit limits",
            allow_zero=True,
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
            "documentno documentnumber iddocument passport passportno passportnumber 证件号码 證件號碼",
            _("The number of their passport or other identity document."),
            "K1234567",
            clean=identity.clean_document,
        ),
        Field("first_name", "givenname forename first", _("Their given name, where the name is split.")),
        Field("last_name", "surname familyname last", _("Their family name, where the name is split.")),
    )
    doubts = {"exclu|barred|banned|blacklist|blocked|suspend|^(in|is)?active$": "it may say that some may not play"}

    def finish_row(self, row: Row) -> None:
        first, last, name = row.pop("first_name", ""), row.pop("last_name", ""), row.get("name", "")
        # Beside a column of surnames, `name` may hold only the given name.
        lacking = [part if lookup_key(part) not in lookup_key(name).split() else "" for part in (first, last)]
        if (first or last) and not (name and first and last):
            row["name"] = clean_name(" ".join(filter(None, (lacking[0], name, lacking[1]))))

    def identity(self, row: Row) -> Hashable:
        return lookup_key(row["patron"])

    def lock(self, rows: Sequence[Row]) -> None:
        lock_patrons(rows)

    def match(self, rows: Sequence[Row], found: Match, actor: User | None) -> None:
        stored, people = stored_patrons(rows), dict[int, Patron]()
        raises = (each for request in waiting() for each in limits.raises_in(request))
        asked_for = {each.patron_id: each.limit_minor for each in raises} if actor else {}
        for row in rows:
            if (patron := stored.get(lookup_key(row["patron"]))) is None:
                found.new.append(row)
                continue
            # Two cards of one person share a row, so the second is checked against what the first fills in.
            person = people.setdefault(patron.person_id, patron.person)
            known = {name: getattr(person, detail) or None for name, detail in _DETAILS.items()}
            for name, form in _COMPARED.items():
                if known[name] and form(known[name]) == form(row.get(name, "")):
                    known[name] = row.get(name)
            has_limit = person.limit_set_by or person.credit_limit_minor
            known["credit_limit"] = person.credit_limit_minor if has_limit else asked_for.get(person.pk)
            if self.contradicts(row, known, found, f"Patron {patron.card}"):
                continue
            if gives_limit := known["credit_limit"] is None and row.get("credit_limit"):
                person.credit_limit_minor = row["credit_limit"]
            if _set_blank_details(person, row) or gives_limit:
                found.filling.append(row)

    def store(self, found: Match, tx: BookTransaction) -> Iterator[str]:
        journal, stored, limits_minor = tx.journal, stored_patrons(found.filling), {}
        for rows, done in ((found.new, "added"), (found.filling, "given details")):
            for start in range(0, len(rows), _PER_ENTRY):
                for row in (batch := rows[start : start + _PER_ENTRY]):
                    person = self._save(row, stored, journal)
                    if row.get("credit_limit"):
                        limits_minor[person.pk] = row["credit_limit"]
                if journal.has_seals_waiting:
                    memo = f"From a file: {counted(len(batch), 'patron')} {done}."
                    journal.log("patron_changed", memo, actor_id=tx.actor.pk if tx.actor else None)
        limits_set = limits.set_limits(journal, limits_minor, actor=tx.actor)
        if limits_set.approval:
            yield (
                f"Waiting for another pit boss or cage clerk to approve request {limits_set.approval.pk}: "
                f"{counted(limits_set.waiting, 'credit limit')}."
            )

    def _save(self, row: Row, stored: dict[str, Patron], journal: Journal) -> Patron:
        if known := stored.get(lookup_key(row["patron"])):
            person = known.person
            if changed := _set_blank_details(person, row):
                person.save(update_fields=changed)
                journal.seal(seal_of(person, *changed))
            return person
        patron = new_patron(row["patron"], journal)
        _set_blank_details(patron, row)
        save_new_patron(patron, journal)
        return patron
