"""With the guards dropped, every kind of row is changed, deleted and forged. `reconcile` must name each."""

import json
import re
from contextlib import contextmanager
from datetime import UTC, date, datetime, timedelta

import pytest
from django.core.management.base import CommandError
from django.db import IntegrityError, connection, transaction
from django.db.models import F

from ledger.chain import EntryRow, SealRow, TransferRow, entry_hash, record_digest
from ledger.findings import Result
from ledger.models import Account, Book, Entry, Seal, Transfer
from reports.models import StoredReport
from reports.reconciliation.books import reconcile, reconcile_book, reconcile_orphans
from reports.reconciliation.records import bets_of, record_models
from tables.models import Amendment, Bet, BetRow, Box, BuyIn, DayTotals, Hand, Marker, OpeningIou, Rating, Table
from tables.transaction import TableTransaction
from tests.support.cast import BANKER_WINS, findings, run
from tests.support.full_day import play_a_full_day, play_a_rated_day
from tests.support.tampering import drop_guards, tamper

RECORDS = list(dict.fromkeys(record_models().values()))
UNUSED = 10**6


@pytest.fixture
def floor(clock, db):
    return play_a_full_day(clock)


@contextmanager
def undone():
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


def another(field, value):
    """A different value that the column can hold. A reference is left dangling, as a dropped key would allow."""
    if value is None and field.get_internal_type() == "DateTimeField":
        return datetime(2026, 1, 1, tzinfo=UTC)
    if value is None and field.get_internal_type() == "DateField":
        return date(2026, 1, 1)
    if field.is_relation or value is None:
        return UNUSED
    match value:
        case bool():
            return not value
        case int():
            return value - 1 if field.name == "paid_minor" and value else value + 1000
        case datetime() | date():
            return value - timedelta(days=1)
        case str():
            return value[:-1] + "x"
        case bytes() | memoryview():
            return bytes(32)
    return [*value, value[0] if value else 1] if isinstance(value, list) else value | {"decks": 6}


def delete(row):
    with connection.cursor() as cursor:
        cursor.execute(f"DELETE FROM {row._meta.db_table} WHERE {row._meta.pk.column} = %s", [row.pk])


def missed(what, table, entry_id, damage):
    """Nothing if a fault names this table and record."""
    with undone():
        damage()
        result = Result()
        reconcile_book(Book.objects.get(name=f"table {table.lower()}" if table else "house"), None, result)
        reconcile_orphans(result)
        faults = [f for f in result.findings if f.level == "fault" and f.code != "guard_missing"]
    named = [f for f in faults if f.entry_id == entry_id or re.search(rf"\b{entry_id}\b", f.message)]
    return [] if table in {fault.table for fault in named} else [(what, faults)]


def table_of(entry):
    return Table.objects.filter(pk=entry.book_id).values_list("code", flat=True).first()


def changes(row, names, table, entry_id):
    for name in names:
        field = row._meta.get_field(name)
        new = {name: another(field, getattr(row, name))}
        yield f"{row._meta.label}.{name}", table, entry_id, lambda new=new: rows_like(row).update(**new)
    yield f"{row._meta.label} deleted", table, entry_id, lambda: delete(row)


def rows_like(row):
    return type(row).objects.filter(pk=row.pk)


def forged(row, **values):
    """A copy of a row. Whatever must be unique is made so."""
    copy = rows_like(row).get()
    for name, value in values.items():
        setattr(copy, name, value)
    for field in [None, *(field for field in row._meta.fields if not field.primary_key and field.name != "table")]:
        if field:
            setattr(copy, field.attname, another(field, getattr(copy, field.attname)))
        try:
            with transaction.atomic():
                return type(row).objects.bulk_create([copy])
        except IntegrityError:
            continue
    raise AssertionError(f"{row._meta.label} could not be forged.")


@pytest.mark.exhaustive
def test_every_sealed_field_of_every_kind_of_record_is_watched(floor, clock):
    rated = play_a_rated_day(clock, floor.boss, floor.cage)
    assert findings(level="fault") == []
    drop_guards()
    trials = []
    rows = [model.objects.order_by("pk").first() for model in RECORDS]
    assert all(rows), [model for model, row in zip(RECORDS, rows, strict=True) if not row]
    # Rated play has its own forms of these records.
    at_nine = {"entry__book__table__code": rated.nine.code}
    rows += [
        model.objects.filter(**at_nine).earliest("pk") for model in (Amendment, Box, BuyIn, Hand, Marker, OpeningIou)
    ]
    rows += [BuyIn.objects.filter(rating=rated.rating).earliest("pk"), Rating.objects.exclude(moved_from=None).get()]
    for row in rows:
        model = type(row)
        host = Entry.objects.filter(book=row.entry.book).exclude(kind__in=model.entry_kinds).order_by("pk").last()
        table = table_of(row.entry)
        trials += changes(row, [*model.sealed, *model.sealed_if_set], table, row.pk)
        trials.append((f"{model.__name__} forged", table, host.pk, lambda row=row, host=host: forged(row, pk=host.pk)))

    assert [miss for trial in trials for miss in missed(*trial)] == []
    print(f"{len(trials)} trials on {len(RECORDS)} kinds of record")


@pytest.mark.exhaustive
def test_every_field_of_a_bet_a_transfer_an_entry_and_an_account_is_watched(floor):
    drop_guards()
    bet = Bet.objects.order_by("pk").first()
    entry = bet.hand.entry
    transfer, iou = entry.transfers.first(), Account.objects.get(kind="commission_due", holder=bet.position_id)
    here = ("BAC-1", entry.pk)
    trials = [
        *changes(bet, BetRow._fields, *here),
        *changes(transfer, TransferRow._fields, *here),
        *changes(entry, [*(name for name in EntryRow._fields if name != "id"), "hash"], *here),
        *changes(iou, ["book_id", "kind", "holder"], *here),
        *list(changes(iou, ["party", "balance_minor"], "BAC-1", iou.pk))[:-1],
        ("Bet forged", *here, lambda: forged(bet, pk=None)),
        ("Transfer forged", *here, lambda: forged(transfer, pk=None)),
        ("Account forged", "BAC-1", UNUSED, lambda: forged(iou, pk=UNUSED, holder=UNUSED, balance_minor=500)),
        ("Entry forged", "BAC-1", UNUSED, lambda: forged(entry, pk=UNUSED, sequence=entry.book.last_sequence + 1)),
    ]

    assert [miss for trial in trials for miss in missed(*trial)] == []
    print(f"{len(trials)} trials")


def cut_off_the_last_hand(code):
    """And leave no loose end: the head and the balances go back to what they were."""
    entry = Hand.objects.filter(shoe__table__code=code).order_by("pk").last().entry
    for transfer in entry.transfers.all():
        Account.objects.filter(pk=transfer.debit_id).update(balance_minor=F("balance_minor") - transfer.amount_minor)
        Account.objects.filter(pk=transfer.credit_id).update(balance_minor=F("balance_minor") + transfer.amount_minor)
    won = sum(bet.commission_minor - bet.net_minor for bet in Bet.objects.filter(hand=entry.pk))
    DayTotals.objects.filter(table=entry.book_id, day=entry.gaming_day).update(win_minor=F("win_minor") - won)
    for row in (*Bet.objects.filter(hand=entry.pk), *entry.transfers.all(), Hand.objects.get(pk=entry.pk), entry):
        delete(row)
    last = Entry.objects.filter(book=entry.book_id).order_by("sequence").last()
    Book.objects.filter(pk=entry.book_id).update(last_sequence=last.sequence, head=last.hash)


def rehash(book):
    previous = b""
    for row in book.entries.order_by("sequence").values_list(*EntryRow._fields):
        transfers = Transfer.objects.filter(entry=row[1]).order_by("id").values_list(*TransferRow._fields)
        seals = Seal.objects.filter(entry=row[1]).order_by("id").values_list(*SealRow._fields)
        previous = entry_hash(previous, EntryRow._make(row), list(transfers), list(seals))
        Entry.objects.filter(pk=row[1]).update(hash=previous)
    Book.objects.filter(pk=book.pk).update(head=previous)


def reseal(record, lines=()):
    digest = record_digest([getattr(record, name) for name in record.sealed], lines)
    Entry.objects.filter(pk=record.pk).update(digest=digest)
    rehash(record.entry.book)


def faults(*arguments):
    return [(fault["table"], fault["code"]) for fault in findings(*map(str, arguments), level="fault")]


@pytest.mark.slow
def test_a_tail_cut_off_neatly_is_caught_by_the_last_report(floor):
    drop_guards()
    cut_off_the_last_hand("BAC-2")
    tamper()
    assert ("BAC-2", "history_rewritten") in faults()


@pytest.mark.slow
def test_a_tail_that_no_report_has_seen_can_be_cut_off_unnoticed(floor):
    """The limit that the manual states."""
    floor.two.deal(BANKER_WINS, (1, "player", "10"))
    drop_guards()
    cut_off_the_last_hand("BAC-2")
    tamper()
    assert faults() == []


@pytest.mark.slow
def test_chains_rewritten_from_end_to_end_are_caught_only_against_an_earlier_report_file(floor, report_folder):
    kept = report_folder / "hold-2026-03-14-r1.json"
    assert faults("--against", kept) == []
    drop_guards()
    hand = Hand.objects.order_by("pk").first()
    rows_like(hand).update(player_cards="Q 6")
    reseal(rows_like(hand).get(), [bet.sealed() for bet in bets_of([hand.pk])[hand.pk]])
    tamper()
    assert faults() == [("BAC-1", "history_rewritten")]

    drop_guards()
    report = StoredReport.objects.get()
    rows_like(report).update(text=json.dumps(report.body | {"heads": []}))
    reseal(rows_like(report).get())
    tamper()

    assert faults() == []
    assert faults("--against", kept) == [("BAC-1", "history_rewritten")]


@pytest.mark.slow
def test_a_table_that_has_vanished_is_named(floor):
    drop_guards()
    with undone():
        delete(Table.objects.get(code="BAC-2"))
        assert ("bac-2", "record_missing") in faults()


@pytest.mark.parametrize(
    "content", [b"", b"%PDF", b'{"totals": {}}', b'{"heads": [{"book": "1"}]}', b"[" * 10**5], ids=len
)
def test_a_file_that_is_no_nightly_report_is_refused(db, tmp_path, content):
    (tmp_path / "hold.json").write_bytes(content)
    with pytest.raises(CommandError, match="is not a nightly report's JSON file"):
        run("reconcile", "--against", str(tmp_path / "hold.json"))


@pytest.mark.slow
def test_a_later_report_does_not_vouch_for_a_rewritten_chain(floor, night, blank_documents):
    drop_guards()
    hand = Hand.objects.order_by("pk").first()
    rows_like(hand).update(player_cards="Q 6")
    reseal(rows_like(hand).get(), [bet.sealed() for bet in bets_of([hand.pk])[hand.pk]])
    tamper()
    floor.auditor.post(f"/counts/{floor.two.opener['id']}/sign")

    for report in (night("15 08:00"), night("16 07:00")):
        assert [(f["table"], f["code"]) for f in report["findings"] if f["level"] == "fault"] == [
            ("BAC-1", "history_rewritten")
        ]
    assert faults() == [("BAC-1", "history_rewritten")]


def test_a_void_that_is_filed_on_another_day_than_its_hand_is_a_fault(clock, game, monkeypatch):
    game.sit(1, buy_in="500")
    hand = game.deal(BANKER_WINS, (1, "player", "200"))
    clock("15 20:00")
    monkeypatch.setattr(TableTransaction, "stamp_like", lambda tx, original: tx.stamp())
    game.boss.post(f"/hands/{hand['id']}/void", reason="The wrong hand.")
    assert "day_wrong" in {finding.code for finding in reconcile().findings}


@pytest.mark.skipif(connection.vendor != "sqlite", reason="Only SQLite stores text in a column of numbers.")
@pytest.mark.parametrize("column", ["tables_bet SET position_id", "ledger_transfer SET debit_id"])
def test_text_in_place_of_an_id_is_a_fault(game, column):
    game.sit(1, buy_in="500")
    game.deal(BANKER_WINS, (1, "banker", "200"))
    with undone(), connection.cursor() as cursor:
        drop_guards()
        cursor.execute(f"UPDATE {column} = 'x'")
        assert {"record_changed", "chain_broken"} & {finding.code for finding in reconcile().findings}


@pytest.mark.slow
@pytest.mark.usefixtures("blank_documents")
def test_a_bet_that_makes_no_sense_stops_neither_its_own_report_nor_later_ones(clock, game, other_game, night):
    for table in (game, other_game):
        table.sit(1)
        table.deal(BANKER_WINS, (1, "player", "50" if table is game else "70"))
    tamper("UPDATE tables_bet SET wager = 'x' WHERE stake_minor = 5000")

    report = night()

    assert (report["left_out"], report["totals"]["handle"]) == ([{"table": "BAC-1", "day": "2026-03-14"}], "70.00")
    assert report["summary"][0].startswith("These figures leave out BAC-1 on 2026-03-14")
    assert "record_changed" in [finding["code"] for finding in report["findings"]]
    other_game.deal(BANKER_WINS, (1, "player", "5"))
    assert night("16 07:00")["month_to_date"]["totals"]["handle"] == "75.00"
