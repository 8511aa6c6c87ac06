"""Credit limits, cards, roles and settings that are changed behind Pitbook's back."""

import pytest
from django.db import transaction

from casino.core.models import Calendar, House
from casino.staff.models import User
from ledger.models import Entry, Seal
from ledger.seals import check_sealed_rows, sealed_models
from tables.models import Patron
from tests.reports.reconciliation.test_tampering import UNUSED, another, delete, rows_like
from tests.support.cast import findings, run
from tests.support.tampering import drop_guards, tamper

pytestmark = pytest.mark.usefixtures("clock")


def faults():
    return [(fault["code"], fault["message"]) for fault in findings(level="fault")]


@pytest.mark.slow
def test_every_sealed_field_of_every_kind_of_row_is_watched(game, cage):
    cage.post("/patrons", patron="P1001", name="陈大文", credit_limit="5000")
    game.boss.post("/patrons/P1001/cards", card="P1002")
    game.boss.post("/patrons/P1001/exclusions", reason="Self-excluded")
    cage.post("/patrons", patron="P1003")
    game.boss.post("/patrons/P1001/tell-apart", other="P1003")
    run("house", "--tolerance", "5", "--mail-to", "audit@example.com", "--gl-account", "tray=1")
    run("house", "--from", "2026-04-01", "--time-zone", "Asia/Macau")
    assert faults() == []
    drop_guards()
    assert {model._meta.model_name for model in sealed_models()} >= {"patron", "user", "table", "house", "calendar"}
    for model in sealed_models():
        row = model.objects.order_by("pk").last()
        for name in model.sealed_fields:
            value = getattr(row, name)
            new = "auditor" if name == "role" else ["x"] if value == [] else another(model._meta.get_field(name), value)
            with transaction.atomic():
                rows_like(row).update(**{name: new})
                assert [fault.facts for fault in check_sealed_rows(model)] == [(model._meta.model_name, row.pk, name)]
                transaction.set_rollback(True)


@pytest.mark.slow
def test_a_raised_limit_is_in_that_nights_report_until_it_is_set_again(game, cage, night):
    cage.post("/patrons", patron="P1001", credit_limit="5000")
    sealed_by = Entry.objects.latest("pk").pk
    Patron.objects.update(credit_limit_minor=9_000_000_00)
    cage.post("/patrons", patron="P1001", name="Mei")

    (fault,) = (finding for finding in night()["findings"] if finding["level"] == "fault")
    assert (fault["code"], fault["entry_id"]) == ("record_changed", sealed_by)
    assert "`credit limit`" in fault["message"]
    cage.post("/patrons", patron="P1001", credit_limit="5000")
    assert faults() == []


def test_a_card_is_sealed_from_the_moment_it_is_first_seen_and_never_in_clear(game):
    game.sit(1, "P1001")
    game.sit(2, "P1002")
    first, second = (seal.values for seal in Seal.objects.filter(subject="tables.patron"))
    assert "p1001" not in str(first).lower()
    assert first["name"] != second["name"]
    assert faults() == []

    tamper("UPDATE tables_patron SET card = 'P9' WHERE card = 'P1001'")
    assert [code for code, _ in faults()] == ["record_changed"]


def test_rows_that_were_never_entered_or_are_gone_are_faults(boss, cage):
    User.objects.create(pk=UNUSED, username="ghost", role="pit_boss")
    Calendar.objects.create(pk=UNUSED, first_day="2027-01-01", time_zone="UTC", shifts=Calendar.objects.get().shifts)
    cage.post("/patrons", patron="P1001")
    drop_guards()
    delete(Patron.objects.get())
    tamper()

    assert sorted(code for code, _ in faults()) == ["record_missing", "record_stray", "record_stray"]


@pytest.mark.parametrize("how", ["changed", "deleted", "added"])
def test_a_seal_that_is_altered_to_match_breaks_the_chain(boss, how):
    run("house", "--tolerance", "5")
    drop_guards()
    House.objects.update(over_short_tolerance_minor=0)
    seal = Seal.objects.filter(subject="core.house").latest("pk")
    if how == "changed":
        rows_like(seal).update(values={"over_short_tolerance_minor": 0})
    elif how == "deleted":
        delete(seal)
    else:
        Seal.objects.create(
            entry=seal.entry, subject="core.house", subject_id=1, values={"over_short_tolerance_minor": 0}
        )
    tamper()

    assert [code for code, _ in faults()] == ["chain_broken"]


def test_a_longer_salt_cannot_stand_in_for_the_start_of_a_name(cage):
    cage.post("/patrons", patron="P1001", name="Wilhelmina Smith")
    seal = Seal.objects.filter(subject="tables.patron").latest("pk")
    rows_like(seal).update(salt=bytes(seal.salt) + b"Wilhelmina ")
    Patron.objects.update(name="Smith")

    assert "`name`" in faults()[0][1]


def test_setting_one_ledger_code_does_not_vouch_for_another(boss):
    run("house", "--gl-account", "tray=1")
    House.objects.update(gl_accounts={"tray": "666"})
    run("house", "--gl-account", "cage=2")

    assert (House.objects.get().gl_accounts, faults()) == ({"tray": "1", "cage": "2"}, [])
