"""A period's records as plain files in one ZIP, for reading without Pitbook."""

import csv
import hashlib
import io
import json
import zipfile
from collections.abc import Callable, Collection, Iterator, Mapping
from datetime import datetime
from importlib import resources
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import Any

from django.db.models import Model, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce
from django.utils import timezone

from casino.core.days import Days
from casino.core.db.database import snapshot
from casino.core.house import currency, house
from ledger.models import Account, Entry, Record, Transfer
from reports import formats
from reports.formats.delimited import inert
from reports.hold.report import read_hold_report
from reports.hold.scope import By, Scope
from reports.models import ClosedMonth, StoredReport
from reports.months import files as month_files
from reports.months.closed import Month
from reports.months.report import read_month
from reports.nightly import files
from reports.reconciliation.records import record_models
from tables.models import Bet, BuyIn, Patron, Position, Rating, Table, Trip
from tables.patrons.mentions import json_with_cards, with_cards

FORMAT_VERSION = 1

# Each column's heading, and the lookup that gives its value.
Columns = dict[str, str]

OF_AN_ENTRY = {
    "entry": "id",
    "table": "book__table__code",
    "gaming_day": "gaming_day",
    "time": "occurred_at",
    "by": "actor__username",
    "note": "memo",
}
# These references are written as a card, name or number. Any other stays an id, which is that record's `entry`.
_NAMED = {
    "table_id": {},
    "patron_id": {"patron": "patron__card"},
    "dealer_id": {"dealer": "dealer__username"},
    "keyed_by_id": {"keyed_by": "keyed_by__username"},
    "sent_by_id": {"sent_by": "sent_by__username"},
    "trip_id": {"trip": "trip_id", "patron": "trip__patron__card"},
    "shoe_id": {"shoe": "shoe__number"},
    "box_id": {"box": "box__number"},
    "slip_id": {"slip": "slip_id", "slip_kind": "slip__kind", "slip_number": "slip__number"},
    "position_id": {"position": "position_id", "seat": "position__seat", "patron": "position__patron__card"},
}


def _through(prefix: str, columns: Columns) -> Columns:
    return {heading: prefix + lookup for heading, lookup in columns.items()}


TRANSFER_COLUMNS = _through("entry__", OF_AN_ENTRY | {"kind": "kind"}) | {
    "amount": "amount_minor",
    "debit": "debit__kind",
    "debit_account": "debit",
    "debit_balance": "debit_balance_minor",
    "credit": "credit__kind",
    "credit_account": "credit",
    "credit_balance": "credit_balance_minor",
}
BET_COLUMNS = {
    **_through("hand__entry__", OF_AN_ENTRY),
    **_through("hand__", {"shoe": "shoe__number", "hand": "number", "voided_by": "void"}),
    **_through("hand__", {name: name for name in ("player_cards", "banker_cards", "winner")}),
    **_NAMED["position_id"],
    "bet": "wager",
    "amount": "stake_minor",
    "result": "result",
    "won": "net_minor",
    "commission": "commission_minor",
    "outside_limits": "outside_limits",
    "chip_set": "chip_set",
    "coupon": "coupon_minor",
    "coupon_won": "coupon_net_minor",
    "coupon_commission": "coupon_commission_minor",
}


def _record_columns(model: type[Record]) -> Columns:
    columns = _through("entry__", OF_AN_ENTRY)
    for field in (*model.sealed, *model.sealed_if_set):
        columns = columns | _NAMED.get(field, {field.removesuffix("_minor").removesuffix("_id"): field})
    columns |= {"patron": "patron__card"} if "patron_id" in model.sealed else {}
    columns |= {"patron": "buyer_card"} if model is BuyIn else {}
    return columns | {"corrects": "entry__corrects", "voided_by": "voided_by"}


def sheet_name(model: type[Model]) -> str:
    return str(model._meta.verbose_name_plural).replace(" ", "_")


def sheet_of_records(records: QuerySet[Any]) -> tuple[str, QuerySet[Any], Columns]:
    """Return the name, rows and columns of the CSV file for some records of one kind."""
    records = records.annotate(voided_by=Subquery(Entry.objects.filter(reverses=OuterRef("pk")).values("pk")))
    if records.model is BuyIn:
        records = records.annotate(buyer_card=Coalesce("position__patron__card", "patron__card"))
    return sheet_name(records.model), records, _record_columns(records.model)


def _sheets(scope: Scope) -> Iterator[tuple[str, QuerySet[Any], Columns]]:
    """Yield each CSV file's name, rows and columns."""
    entry = OF_AN_ENTRY | {"kind": "kind", "shift": "shift", "dealer": "custodian__username"}
    entry |= {"recorded": "recorded_at", "reverses": "reverses", "sequence": "sequence", "hash": "hash"}
    entry |= {"corrects": "corrects"}
    yield "entries", Entry.objects.filter(scope.entries("")), entry

    yield "transfers", Transfer.objects.filter(scope.entries("entry__")), TRANSFER_COLUMNS
    yield "bets", Bet.objects.filter(scope.entries("hand__entry__")), BET_COLUMNS
    for model in dict.fromkeys(record_models().values()):
        if model not in (StoredReport, ClosedMonth):
            yield sheet_of_records(model.objects.filter(scope.entries("entry__")))
    table = {"table": "code"} | {name: name for name in ("kind", "seats", "game", "pit")}
    yield "tables", Table.objects.filter(scope.on_table("pk")), table
    moved = Transfer.objects.filter(scope.entries("entry__"))
    accounts = Account.objects.filter(Q(pk__in=moved.values("debit")) | Q(pk__in=moved.values("credit")))
    card = Subquery(Patron.objects.filter(pk=OuterRef("party")).values("card"))
    account = {"account": "id", "table": "book__table__code", "kind": "kind", "opened_by": "holder", "patron": "card"}
    yield "accounts", accounts.annotate(card=card), account
    seated = Position.objects.filter(scope.on_table("table"), entry__gaming_day__lte=scope.last).values("patron")
    rated, bought = (model.objects.filter(scope.entries("entry__")).values("patron") for model in (Rating, BuyIn))
    on_trips = Trip.objects.filter(scope.on_table("entry__book"), entry__gaming_day__lte=scope.last).values("patron")
    known = Patron.objects.filter(
        Q(pk__in=seated) | Q(pk__in=accounts.values("party")) | Q(pk__in=rated) | Q(pk__in=bought) | Q(pk__in=on_trips)
    )
    yield "patrons", known, {"patron": "card", "name": "name"}
    yield "merged_cards", known.exclude(merged_into=None), {"patron": "card", "main_card": "merged_into__card"}


def _writer_for(lookup: str, days: Days, only: Collection[int] | None) -> Callable[[Any], Any]:
    """Return the function that writes the cells of one column."""
    money = currency().text

    def write(value: Any) -> Any:
        match value:
            case None:
                return ""
            case int() if lookup.endswith("_minor"):
                return money(value)
            case list() if lookup in ("chips", "rolling_chips"):
                return "; ".join(f"{how_many} x {money(denomination)}" for denomination, how_many in value)
            case list() if lookup == "bet_changes":
                return "; ".join(f"{write(datetime.fromisoformat(at))} {money(bet)}" for at, bet in value)
            case str() if lookup.endswith("memo"):
                return inert(with_cards(value, only=only))
            case str() if lookup == "text":
                return inert(json_with_cards(value))
            case datetime():
                return days.local(value).isoformat(sep=" ", timespec="seconds")
            case bytes() | memoryview():
                return value.hex()
            case list() | dict():
                return inert(json.dumps(value, ensure_ascii=False, sort_keys=True))
        return inert(value) if isinstance(value, str) else value

    return write


def add_sheet(
    archive: zipfile.ZipFile, name: str, rows: QuerySet[Any], columns: Columns, *, only: Collection[int] | None = None
) -> int:
    """Write one CSV file, and count its rows. With `only`, any other patron whom a note mentions stays an id."""
    days, count = Days(), 0
    writers = [_writer_for(lookup, days, only) for lookup in columns.values()]
    with io.TextIOWrapper(archive.open(f"{name}.csv", "w", force_zip64=True), "utf-8-sig", newline="") as text:
        sheet = csv.writer(text)
        sheet.writerow(columns)
        for row in rows.order_by("pk").values_list(*columns.values()).iterator(5000):
            sheet.writerow([write(value) for write, value in zip(writers, row, strict=True)])
            count += 1
    return count


def _checksums(archive: zipfile.ZipFile) -> Iterator[str]:
    for name in archive.namelist():
        with archive.open(name) as member:
            yield f"{hashlib.file_digest(member, 'sha256').hexdigest()}  {name}\n"  # type: ignore[call-overload]


def finish(archive: zipfile.ZipFile, about: Mapping[str, object], guide: Traversable) -> None:
    """Add the README, which has these facts and then the guide, and the checksums."""
    facts = "".join(f"{label}: {value}\n" for label, value in about.items() if value)
    archive.writestr("README.txt", f"{facts}\n{guide.read_text('utf-8')}")
    archive.writestr("SHA256SUMS", "".join(_checksums(archive)))


def export(scope: Scope, path: Path) -> dict[str, int]:
    """Write the ZIP, and return how many rows each of its CSV files has."""
    with snapshot(), zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        counts = {name: add_sheet(archive, name, rows, columns) for name, rows, columns in _sheets(scope)}
        hold = read_hold_report(scope, By.DAY)
        archive.writestr("hold_by_day.csv", formats.as_file(hold, "csv").content)
        nights = StoredReport.objects.filter(day__range=(scope.first, scope.last)).order_by("day", "revision")
        for report in nights.iterator(10) if scope.table_ids is None else ():
            for form in ("json", "text"):
                file = files.file_of(report, form)
                archive.writestr(f"nightly/{file.name}", file.content)
        closes = ClosedMonth.objects.filter(last_day__range=(scope.first, Month.of(scope.last).last))
        for last_day in closes.order_by("pk").values_list("last_day", flat=True) if scope.table_ids is None else ():
            month = read_month(Month.of(last_day))
            for file in (month_files.file_of(month, form) for form in ("json", "text")):
                archive.writestr(f"months/{file.name}", file.content)
        about = {
            "Casino": house().name,
            "Gaming days": f"{scope.first} to {scope.last}" + (f", at {hold.table}" if hold.table else ""),
            "Currency": currency().code,
            "Exported": f"{timezone.now():%Y-%m-%d %H:%M} UTC",
            "Format version": FORMAT_VERSION,
            "Play": "SIMULATED, in part or whole" if hold.simulated else "",
        }
        finish(archive, about, resources.files("reports").joinpath("templates/reports/export.txt"))
    return counts
