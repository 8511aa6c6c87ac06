import hashlib
from base64 import b64encode
from datetime import UTC, date, datetime

import pytest
from django.apps import apps
from django.db import DatabaseError, IntegrityError, connection, transaction

from casino.core.db import guards
from casino.core.models import Calendar
from ledger import chain
from ledger.journal import Journal, Move, Stamp
from ledger.models import Account, Book, Entry, Record, Transfer
from tables.models import Box, Hand, Rating
from tables.models.corrections import Amended
from tests.support.cast import BANKER_WINS
from tests.support.tampering import drop_guards

MOMENT = datetime(2026, 3, 14, 20, 1, 10, tzinfo=UTC)
STAMP = Stamp(None, MOMENT, date(2026, 3, 14), "swing")


@pytest.fixture
def journal(db):
    with Journal(Book.objects.create(name="test")) as journal:
        yield journal


def test_the_hashed_bytes_of_version_1_are_as_documented():
    digest = chain.record_digest([7, "K 6", {"b": 1, "a": None}], [(1, '庄"\n\x1f/')])
    entry = chain.EntryRow(
        1,
        17,
        2,
        5,
        "hand",
        3,
        None,
        MOMENT.replace(microsecond=250_000),
        MOMENT,
        date(2026, 3, 14),
        "swing",
        9,
        None,
        "",
        digest,
    )

    hashed = chain.entry_hash(b"\x01\xff", entry, [chain.TransferRow(17, 4, 6, 20000, 20000, -20000)])

    assert digest == hashlib.sha256(r'[[7,"K 6",{"a":null,"b":1}],[[1,"庄\"\n\u001f/"]]]'.encode()).digest()
    times = '"2026-03-14T20:01:10.250000Z","2026-03-14T20:01:10Z"'
    fields = f'[1,17,2,5,"hand",3,null,{times},"2026-03-14","swing",9,null,"","{b64encode(digest).decode()}"]'
    text = f'[{fields},[[17,4,6,20000,20000,-20000]],"Af8="]'
    assert hashed == hashlib.sha256(text.encode()).digest()


def test_every_field_of_every_record_is_sealed_or_declared_changeable():
    records = [model for model in apps.get_models() if issubclass(model, Record)]
    assert len(records) > 20
    for model in records:
        sealed = {*model.sealed, *model.sealed_if_set, "entry_id"}
        unsealed = {field.name for field in model._meta.fields if field.attname not in sealed}
        # Only an amendment, which is sealed itself, changes a sealed field.
        assert unsealed <= set(model.changeable), model
        assert unsealed == set(model.changeable) or issubclass(model, (Amended, Box, Hand, Rating)), model


def test_transfers_carry_running_balances_and_a_negative_move_goes_the_other_way(journal):
    till, bank = journal.account("till"), journal.account("bank")
    journal.post("test", STAMP, [Move(till, bank, 500), Move(till, bank, 0), Move(till, bank, -200)])

    stored = Transfer.objects.order_by("id").values_list(
        "debit__kind", "amount_minor", "debit_balance_minor", "credit_balance_minor"
    )
    assert list(stored) == [("till", 500, 500, -500), ("bank", 200, -300, 300)]
    assert dict(journal.book.accounts.values_list("kind", "balance_minor")) == {"till": 300, "bank": -300}


def test_no_float_reaches_the_ledger(journal):
    with pytest.raises(TypeError, match="whole minor units"):
        journal.post("test", STAMP, [Move(journal.account("till"), journal.account("bank"), 5.0)])


def test_the_database_lets_an_entry_be_reversed_once(db):
    with Journal(book := Book.objects.create(name="test")) as journal:
        original = journal.post("test", STAMP)
        journal.post("test", STAMP, reverses=original)
    with pytest.raises(IntegrityError), transaction.atomic(), Journal(book) as journal:
        journal.post("test", STAMP, reverses=original)


def test_entries_wait_until_a_query_could_see_them(journal, django_assert_num_queries):
    journal.post("test", STAMP)
    with django_assert_num_queries(1):
        Calendar.objects.count()

    assert journal.book.entries.count() == Book.objects.get(name="test").last_sequence == 1


def test_a_savepoint_that_is_rolled_back_takes_no_earlier_entry_with_it(journal):
    journal.post("test", STAMP)
    with transaction.atomic():
        assert journal.book.entries.count() == 1
        transaction.set_rollback(True)

    assert journal.book.entries.count() == 1


def test_ids_go_past_32_bits(game):
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute("SELECT setval('ledger_entry_id_seq', nextval('ledger_entry_id_seq') + 4294967296)")
        else:
            cursor.execute("UPDATE sqlite_sequence SET seq = 4294967296 WHERE name = 'ledger_entry'")
    game.sit(1)
    hand_id = game.deal(BANKER_WINS, (1, "banker", "20"))["id"]
    assert hand_id > 2**32
    assert game.boss.get(f"/hands/{hand_id}")["bets"][0]["commission"] == "1.00"


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE ledger_transfer SET amount_minor = 1",
        "DELETE FROM ledger_transfer",
        "UPDATE ledger_entry SET memo = 'x'",
        "DELETE FROM ledger_entry",
        "UPDATE ledger_account SET kind = 'x'",
        "UPDATE tables_hand SET winner = 'tie'",
        "UPDATE tables_bet SET stake_minor = 1",
        "DELETE FROM tables_bet",
        "UPDATE tables_rules SET version = 9",
        "UPDATE tables_traycount SET total_minor = 0",
        "UPDATE core_house SET currency = 'EUR'",
        {
            "sqlite": "INSERT OR REPLACE INTO tables_bet SELECT * FROM tables_bet",
            "postgresql": "SET CONSTRAINTS ALL IMMEDIATE; TRUNCATE tables_bet",
        },
    ],
    ids=str,
)
def test_the_database_itself_refuses_to_change_a_record(game, statement):
    game.sit(1)
    game.deal(BANKER_WINS, (1, "banker", "20"))
    with pytest.raises(DatabaseError, match="is append-only"), transaction.atomic(), connection.cursor() as cursor:
        cursor.execute(statement if isinstance(statement, str) else statement[connection.vendor])


def test_the_database_refuses_a_transfer_that_is_not_positive(game):
    debit, credit = Account.objects.all()[:2]
    with pytest.raises(IntegrityError), transaction.atomic():
        Transfer.objects.create(
            entry=Entry.objects.first(),
            debit=debit,
            credit=credit,
            amount_minor=0,
            debit_balance_minor=0,
            credit_balance_minor=0,
        )


def test_lost_guards_are_noticed_and_put_back(db):
    assert guards.missing() == []
    drop_guards()
    assert "ledger_transfer_no_update" in guards.missing()
    guards.install()
    assert guards.missing() == []
