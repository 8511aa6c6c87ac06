"""All that is held about one person, as CSV files in a ZIP. Rows are streamed, so memory does not grow with them."""

import zipfile
from collections.abc import Iterator, Sequence
from importlib import resources
from tempfile import TemporaryFile
from typing import IO, Any

from django.conf import settings
from django.db.models import Model, Q, QuerySet
from django.utils import timezone

from casino.core.db.database import snapshot
from casino.core.house import currency, house
from casino.staff.models import User
from casino.staff.roles import May
from ledger.journal import log_house_event
from ledger.models import Account, Record, Transfer
from reports import export
from reports.export import Columns
from reports.formats.statement import statement_file
from reports.models import Alert
from reports.patrons.play import ALL_DAYS
from reports.patrons.records import entries_about, rows_about
from reports.patrons.statement import statement_of, statement_range
from tables.models import Amendment, Bet, Occupancy, Patron
from tables.patrons.cards import mention

# A reference that staff know by a name is written as that name. Any other stays an id.
_NAMED: dict[object, str] = {Patron: "card", User: "username"}


def _columns_of(model: type[Model], actor: User | None) -> Columns:
    """Name the columns of a model that is not a record. Only `patron` becomes a card, as others may not be theirs."""
    hidden = () if May.SEE_IDENTITY.allows(actor) else getattr(model, "private_fields", ())
    columns = {}
    for field in (field for field in model._meta.fields if field.name not in hidden):
        shown = _NAMED.get(field.related_model) if field.name == "patron" or field.related_model is User else None
        shown = "code" if field.name == "table" else shown
        columns[field.name.removesuffix("_minor")] = f"{field.name}__{shown}" if shown else field.attname
    return columns


def _sheets(card_ids: Sequence[int], actor: User | None) -> Iterator[tuple[str, QuerySet[Any], Columns]]:
    details = {"patron": "card", "name": "name", "credit_limit": "credit_limit_minor", "main_card": "merged_into__card"}
    details |= {"born_on": "born_on", "document": "document"} if May.SEE_IDENTITY.allows(actor) else {}
    yield "cards", Patron.objects.filter(pk__in=card_ids), details

    for rows in rows_about(card_ids):
        if rows.model is Bet:
            yield "bets", rows, export.BET_COLUMNS
        elif issubclass(rows.model, Record):
            yield export.sheet_of_records(rows)
        elif rows.model is not Occupancy:
            yield export.sheet_name(rows.model), rows, _columns_of(rows.model, actor)
    entries = entries_about(card_ids)
    yield "entries", entries, export.OF_AN_ENTRY | {"kind": "kind", "reverses": "reverses", "corrects": "corrects"}
    yield export.sheet_of_records(Amendment.objects.filter(pk__in=entries.values("pk")))
    yield export.sheet_of_records(Alert.objects.filter(subject__in=[f"patron {pk}" for pk in card_ids]))

    accounts = Account.objects.filter(party__in=card_ids)
    account = {"account": "id", "table": "book__table__code", "kind": "kind", "opened_by": "holder"}
    yield "accounts", accounts, account | {"balance": "balance_minor"}
    # Without the running balances, since one side is the casino's own account.
    moved = {heading: lookup for heading, lookup in export.TRANSFER_COLUMNS.items() if "balance" not in heading}
    yield "transfers", Transfer.objects.filter(Q(debit__in=accounts) | Q(credit__in=accounts)), moved


def write_export(patron: Patron, actor: User | None, file: IO[bytes]) -> dict[str, int]:
    """Write the ZIP, put that in the audit trail, and return how many rows each of its CSV files has."""
    May.SEE_BOOKS.require(actor)
    with snapshot(), zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        card_ids = patron.card_ids()
        counts = {sheet[0]: export.add_sheet(archive, *sheet, only=card_ids) for sheet in _sheets(card_ids, actor)}
        statement = statement_of(patron, statement_range(ALL_DAYS.first, None))
        archive.writestr("statement.txt", statement_file(statement, "text").content)
        about = {
            "Casino": house().name,
            "Cards": ", ".join(statement.cards),
            "Currency": currency().code,
            "Exported": f"{timezone.now():%Y-%m-%d %H:%M} UTC",
            "Left out": ""
            if May.SEE_IDENTITY.allows(actor)
            else "the date of birth, the document, and exclusions' reasons",
            "Play": "SIMULATED, in part or whole" if statement.simulated else "",
        }
        export.finish(archive, about, resources.files("reports").joinpath("templates/reports/patron_export.txt"))
    memo = f"All that is held about {mention(card_ids[0])} was exported."
    log_house_event("patron_exported", memo, actor_id=actor.pk if actor else None)
    return counts


def export_to_send(patron: Patron, actor: User | None) -> tuple[str, IO[bytes]]:
    """Return the export's name, and an open file with it that is gone once it is closed."""
    # In the data folder, since the usual place for temporary files may be held in memory.
    file = TemporaryFile(dir=settings.PITBOOK_HOME)  # noqa: SIM115
    write_export(patron, actor, file)
    file.seek(0)
    return export_name(patron), file


def export_name(patron: Patron) -> str:
    return f"patron-{patron.person_id}.zip"
