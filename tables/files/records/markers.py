"""Files of the markers that are still owed, with their own numbers and dates."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence

from django.db.models import F, Max
from django.utils.translation import gettext_lazy as _

from casino.core.days import Days
from casino.core.errors import quoted
from casino.core.house import currency
from casino.staff.models import User
from casino.staff.roles import May
from ledger.journal import Move
from ledger.models import Entry, Transfer, original_id
from tables.approvals.given_up import excess_of
from tables.approvals.requests import ApprovalKind, ApprovalNeeded, Draft
from tables.corrections.base import named, standing_entries
from tables.credit import marker_numbers, markers
from tables.credit.marker_history import markers_with_balances
from tables.files.imports.kinds import Dependent
from tables.files.imports.register import OpenPart
from tables.files.records import patrons
from tables.files.records.fields import Amount, Day, Field, Row
from tables.files.records.kind import Kind, Match, standing_in, voided_since_import
from tables.kinds import AccountKind, EntryKind
from tables.models import Import, ImportPart, Marker, Patron, person_of, undone_imports
from tables.patrons.mentions import whole_words
from tables.transaction import house_transaction


class Markers(Kind):
    name = "markers"
    title = _("Open markers")
    noun, total = "marker", "owed"
    permission = May.BRING_IN_BALANCE
    most_rows = 20_000
    fields = (
        Field(
            "number",
            "markerno markernumber markerid marker serialno serial documentno docno ref reference no id 编号 編號",
            _("Its number in the old system, which it keeps."),
            "M-1001",
            required=True,
            clean=marker_numbers.clean_old_number,
        ),
        patrons.card_field(required=True),
        Amount(
            "amount",
            "amt markeramount balance outstanding owed amountowed amountdue balancedue 金额 金額",
            _("What is still owed on it."),
            "1500",
            required=True,
            total=total,
        ),
        Day(
            "since",
            "issued issuedate dateissued dateofissue issuedon issuedat markerdate date dated gamingday gamingdate 日期",
            _("The day on which it was issued, from which it ages. Without one, it is dated today."),
            "2025-11-03",
        ),
    )
    doubts = {
        "paid|payment|redeem|settled|cleared|closed|written|writeoff|balance|outstanding|remain": (
            "it may say that some of them are no longer owed in full"
        )
    }
    warning_words = ("(?:re)?paid", "redeemed", "settled", "written.off")
    harmless = "limit$"

    def identity(self, row: Row) -> Hashable:
        return marker_numbers.old_key(row["number"])

    def match(self, rows: Sequence[Row], found: Match, actor: User | None) -> None:
        days, known = Days(), patrons.stored_patrons(rows)
        today, stored = days.today().day, marker_numbers.standing_with_old_numbers([row["number"] for row in rows])
        unnumbered = defaultdict(list)
        for marker in (
            Marker.objects.standing().filter(old_key="", entry__period=None).select_related("entry", "patron")
        ):
            unnumbered[marker.patron.person_id, marker.amount_minor].append(marker)
        voided = set(voided_since_import(Marker).values_list("old_key", person_of(), "amount_minor"))
        days.load_around(marker.occurred_at for marker in stored.values())
        has_patrons = Import.objects.filter(kind=patrons.Patrons.name).exclude(pk__in=undone_imports()).exists()
        for row in rows:
            patron, key = patrons.patron_of(row, known), marker_numbers.old_key(row["number"])
            if same := stored.get(key):
                is_theirs = patron and patron.person_id == same.patron.person_id
                values = {"patron": None if is_theirs else same.patron.card, "amount": same.amount_minor}
                self.contradicts(row, values | {"since": days.at(same.occurred_at).day}, found, f"Marker {same.label}")
            elif patron and (key, patron.person_id, row["amount"]) in voided:
                found.leave_void(row)
            elif has_patrons and not patron:
                text = "No patron has the card {card}. Correct it, or add that patron first."
                found.refuse(row, text, card=quoted(row["patron"]))
            elif row.get("since", today) > today:
                found.refuse(row, "{since} is in the future.", since=row["since"])
            elif patron and _take_alike(row, unnumbered[patron.person_id, row["amount"]], days):
                found.notes.add("A marker was entered by hand without its number, and is not added again", row.line)
            else:
                found.new.append(row)
                patrons.note_if_new(row, known, found)
                if "since" not in row:
                    found.notes.add("A marker with no date is dated today, and ages from then", row.line)

    def store(self, found: Match, part: OpenPart, actor: User | None) -> Sequence[str]:
        with house_transaction(actor) as tx:
            old_markers = [
                markers.OldMarker(patron_id, row["amount"], row.get("since"), row["number"], note="")
                for row, patron_id in zip(found.new, patrons.ids_of(found.new, tx.journal), strict=True)
                if patron_id
            ]
            markers.bring_in_markers(tx, old_markers)
        return ()

    def dependents(self, record: Import) -> Iterator[Dependent]:
        theirs = standing_in(record.parts.all(), Marker)
        patrons.lock_with_main_cards(Patron.objects.filter(pk__in=theirs.values("patron")))
        for marker in (
            markers_with_balances().filter(pk__in=theirs).exclude(owed_minor=F("amount_minor")).order_by("pk")
        ):
            paying = Transfer.objects.filter(credit=marker.account_id).values(first=original_id("entry__"))
            versions = standing_entries().alias(first=original_id()).filter(first__in=paying)
            entry = Entry.objects.get(pk=versions.aggregate(last=Max("pk"))["last"])
            yield Dependent(f"{named(entry)} on marker {marker.label}", entry.pk)

    def undo_part(self, part: ImportPart, actor: User | None, reason: str) -> None:
        with house_transaction(actor) as tx:
            theirs = list(standing_in([part], Marker).select_related("entry").order_by("pk"))
            tx.journal.load_accounts([marker.pk for marker in theirs])
            source, voids = tx.account(AccountKind.OPENING_BALANCES), []
            for marker in theirs:
                move = Move(source, tx.journal.account(AccountKind.MARKERS, marker.pk), marker.amount_minor)
                voids.append(tx.post(EntryKind.MARKER_VOIDED, None, [move], **tx.voiding(marker.entry, reason)))
            if excess := excess_of(voids, actor):
                import_id, total = part.of_import_id, currency().grouped(excess.amount_minor)
                summary = f"Undo import {import_id}, which voids markers of {total} in all. {excess.why}"
                draft = Draft(
                    ApprovalKind.UNDO_IMPORT, {"import": import_id}, summary, excess.amount_minor, None, reason
                )
                text = "Undoing this gives up more debt than one person may. {why}"
                raise ApprovalNeeded(text, why=excess.why, draft=draft)


def _take_alike(row: Row, alike: list[Marker], days: Days) -> bool:
    """Take from these markers, which have the row's patron and amount, one with its date or with its number noted."""
    for marker in alike:
        if days.at(marker.occurred_at).day == row.get("since") or whole_words([row["number"]]).search(
            marker.entry.memo
        ):
            alike.remove(marker)
            return True
    return False
