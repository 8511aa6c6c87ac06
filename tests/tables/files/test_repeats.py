"""Nothing is added twice, and two logs are not mistaken for one."""

import io
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from threading import Barrier

import pytest
from django.db import connection

from casino.core.errors import DomainError
from reports.reconciliation.books import reconcile
from tables.baccarat import parse_cards
from tables.corrections.hands import correct_hand, void_hand
from tables.files.logs import Options, check_log, store_log, storing
from tables.kinds import AccountKind
from tables.models import Hand, ShoeEnd, Table
from tables.transaction import table_transaction
from tests.tables.files.logs import (
    CLEAN,
    CLEAN_PLAY,
    STAND_INS,
    as_csv,
    balance,
    dealt,
    everything_stored,
    respelt,
    rows_of,
    some_rows,
    stored_play,
    stored_shoes,
    without,
)

SHOES = (("1", "2026-03-14 20:00:05"), ("2", "2026-03-14 21:00:05"), ("3", "2026-03-15 05:55:05"))
NIGHT = dealt(*SHOES)
DAY = date(2026, 3, 14)
CARDS = ("player_cards", "banker_cards")
MISSING = [(), ("time",), ("shoe",), ("hand",), ("time", "shoe"), ("time", "hand"), ("shoe", "hand")]
MISSING += [("time", "shoe", "hand")]
with_any_columns = pytest.mark.parametrize("missing", MISSING, ids=lambda names: "no " + ", ".join(names))
with_or_without_cards = pytest.mark.parametrize("cards", [(), CARDS], ids=["cards", "winners"])


def results():
    return sorted(hand[4] for hand in stored_play())


def results_in(log):
    names, *rows = rows_of(log)
    return sorted(f"{row[4]}/{row[5]}" if "player_cards" in names else row[-1] for row in rows)


@with_any_columns
@with_or_without_cards
def test_longer_and_longer_copies_add_only_their_new_hands(clerk, missing, cards):
    log = without(NIGHT, *missing, *cards)
    for rows in (1, 5, 14, 33, 36):
        clerk.imports(some_rows(log, 0, rows), *STAND_INS)
        assert Hand.objects.count() == rows

    before = everything_stored()
    assert clerk.imports(log, *STAND_INS).out == "Imported 0 hands.\nAlready stored: 36 hands.\n"
    assert everything_stored() == before
    assert results() == results_in(without(NIGHT, *cards))
    assert balance(AccountKind.COMMISSION_DUE) == 0
    assert ShoeEnd.objects.count() == (3 if {"shoe", "hand"} - {*missing} else 1 if "time" in missing else 2)


@with_any_columns
@pytest.mark.parametrize("exports", [[(0, 18), (15, 36)], [(15, 36), (0, 18)], [(0, 32), (31, 36)]], ids=str)
def test_overlapping_exports_give_the_whole_night_once(clerk, missing, exports):
    log = without(NIGHT, *missing)
    for start, stop in [*exports, *exports, (0, 36)]:
        clerk.imports(some_rows(log, start, stop), *STAND_INS)
    assert results() == results_in(NIGHT)


@with_any_columns
def test_an_edited_copy_is_refused_at_the_hand_that_changed(clerk, missing):
    log = without(NIGHT, *missing)
    clerk.imports(log, *STAND_INS)
    lines = log.splitlines()
    lines[4] = lines[4].replace("100.00", "900.00")
    assert clerk.is_refused("\n".join(lines), *STAND_INS).bad_rows == {
        5: "This hand is already stored with other bets; a pit boss can correct it there."
    }


@pytest.mark.parametrize("missing", [(), ("time",), ("shoe",), ("shoe", "hand")], ids=str)
def test_other_cards_for_a_stored_hand_are_a_bad_row(clerk, missing):
    clerk.imports(without(NIGHT, *missing), *STAND_INS)
    run = clerk.is_refused(without(dealt(*SHOES, seed=2), *missing), *STAND_INS, "--all-errors")
    assert len(run.bad_rows) == 36
    assert "but it is already stored as Player" in run.bad_rows[2]


@with_or_without_cards
@pytest.mark.parametrize("missing", [("shoe",), ("shoe", "hand"), ("time", "shoe"), ("time", "shoe", "hand")], ids=str)
def test_two_logs_of_one_table_and_day_are_both_kept(clerk, missing, cards):
    noon = dealt(("1", "2026-03-14 12:00:05"), seed=2)
    for log in (NIGHT, noon, NIGHT, noon):
        clerk.imports(without(log, *missing, *cards), *STAND_INS)
    assert Hand.objects.count() == 48


@pytest.mark.parametrize(
    "missing", [(), ("hand",), ("shoe", "hand"), CARDS, ("seat", "patron", "bet", "amount")], ids=str
)
def test_a_copy_that_lost_its_seconds_or_some_columns_adds_nothing(clerk, missing):
    clerk.imports(NIGHT)
    resaved = without(respelt(NIGHT, "time", lambda at: at[:-3]), *missing)
    assert clerk.imports(resaved).out.startswith("Imported 0 hands")


def test_a_pit_bosss_corrections_survive_the_next_import(clerk):
    clerk.imports(CLEAN)
    first, second = Hand.objects.order_by("pk")[:2]
    with table_transaction("BAC-1", None) as tx:
        correct_hand(tx, first.pk, reason="Misread", player_cards=parse_cards("9 9"), banker_cards=parse_cards("K 6"))
    with table_transaction("BAC-1", None) as tx:
        void_hand(tx, second.pk, reason="Not dealt")

    before = everything_stored()
    assert clerk.imports(CLEAN).out == "Imported 0 hands.\nAlready stored: 5 hands.\n"
    assert everything_stored() == before


def test_a_label_that_comes_again_next_day_is_another_shoe(clerk):
    clerk.imports(dealt(("1", "2026-03-15 05:55:00"), ("1", "2026-03-15 06:20:00"), ("1", "2026-03-16 06:20:00")))
    assert stored_shoes() == [("1", "03-14", 12), ("1", "03-15", 12), ("1", "03-16", 12)]


@pytest.mark.parametrize("order", [(0, 1), (1, 0)], ids=["in order", "later day first"])
def test_daily_exports_that_cut_a_shoe_in_two_join_up(clerk, order):
    log = dealt(("20", "2026-03-15 05:55:00"), ("20", "2026-03-16 05:00:00"))
    days = some_rows(log, 0, 5), some_rows(log, 5)
    for day in order:
        clerk.imports(days[day])
    assert [hands for _, _, hands in stored_shoes()] == [12, 12]
    assert clerk.imports(log).out.startswith("Imported 0 hands")


@pytest.mark.parametrize("missing", [("shoe",), ("shoe", "time")], ids=str)
@pytest.mark.parametrize("step", [1, -1], ids=["oldest first", "newest first"])
def test_with_no_shoe_column_a_shoe_ends_where_the_numbers_restart(clerk, missing, step):
    names, *rows = rows_of(without(NIGHT, *missing))
    clerk.imports(as_csv([names, *rows[::step]]), *STAND_INS)
    assert stored_shoes() == [(f"unnamed {place}", "03-14", 12) for place in (1, 2, 3)]


@pytest.mark.slow
def test_numbers_that_never_restart_are_not_counted_against_one_shoe(clerk):
    log = "hand,cards\n" + "".join(f"{number},9 9 9 K\n" for number in range(1, 1101))
    assert "not counted" in clerk.imports(log, *STAND_INS).err
    assert clerk.imports(log, *STAND_INS).out == "Imported 0 hands.\nAlready stored: 1,100 hands.\n"


@pytest.mark.parametrize("missing", [(), ("time",), ("shoe",), ("hand",), ("time", "shoe"), ("shoe", "hand")], ids=str)
def test_a_log_written_out_twice_is_taken_once(clerk, missing):
    log = without(NIGHT, *missing)
    assert "written out twice were taken once (lines 39, " in clerk.imports(log + log, *STAND_INS).err
    assert results() == results_in(NIGHT)


@pytest.mark.parametrize("rows", [(0, 1, 0, 1, 2, 3), (0, 0, 1, 1, 2, 3), (0, 1, 2, 3, 1)], ids=str)
def test_a_hands_bets_written_out_twice_are_taken_once(clerk, rows):
    names, *clean = rows_of(CLEAN)
    assert "taken once" in clerk.imports(as_csv([names, *(clean[i] for i in rows)])).err
    assert stored_play() == CLEAN_PLAY[:2]


def test_a_second_copy_of_a_hand_with_another_stake_is_a_bad_row(clerk):
    log = some_rows(CLEAN, 0, 5) + CLEAN.splitlines()[1].replace("200.00", "300.00")
    assert clerk.is_refused(log).bad_rows == {7: "Line 2 has the same bet on this hand, with another amount."}


@with_any_columns
def test_an_interrupted_import_is_finished_by_the_next(clerk, monkeypatch, missing):
    def pull_the_plug(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(storing, "BATCH_SECONDS", 0)
    log = without(NIGHT, *missing)
    options = Options(table="BAC-1", day=DAY)
    with check_log(io.BytesIO(log.encode()), options) as checked, pytest.raises(KeyboardInterrupt):
        store_log(checked, progress=pull_the_plug)
    assert len(stored_shoes()) == ShoeEnd.objects.count() == 1

    clerk.imports(log, *STAND_INS)
    assert results() == results_in(NIGHT)


def test_a_shoe_number_in_full_width_digits_is_the_same_shoe(clerk):
    header = "time,table,shoe,hand,winner\n"
    clerk.imports(header + "2026-03-14 20:00,BAC-1,7,1,Banker\n2026-03-14 20:01,BAC-1,\uff17,2,Player\n")
    assert len(stored_shoes()) == 1


def test_a_contradiction_stored_since_the_check_stops_the_import(clerk):
    with check_log(io.BytesIO(CLEAN.encode()), Options()) as checked:
        clerk.imports(CLEAN.replace("200.00", "300.00"))
        before = everything_stored()
        with pytest.raises(DomainError) as refusal:
            store_log(checked)
    assert refusal.value.code == "changed_during_import"
    assert everything_stored() == before


@pytest.mark.slow
@pytest.mark.django_db(transaction=True)
def test_several_tables_are_stored_whole_after_an_interruption(monkeypatch):
    def pull_the_plug(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(storing, "BATCH_SECONDS", 0)
    header, rows = NIGHT.split("\n", 1)
    codes = [f"BAC-{number}" for number in (4, 3, 2, 1, 5)]
    log = f"{header}\n{''.join(rows.replace('BAC-1', code) for code in codes)}".encode()
    with check_log(io.BytesIO(log), Options()) as checked, pytest.raises(KeyboardInterrupt):
        store_log(checked, progress=pull_the_plug)
    begun = set(Table.objects.values_list("code", flat=True))
    assert 0 < len(stored_shoes()) == ShoeEnd.objects.count() <= 2

    with check_log(io.BytesIO(log), Options()) as checked:
        added = store_log(checked)
    assert added.new_tables == [code for code in codes if code not in begun]
    assert added.hands + added.already_stored == Hand.objects.count() == 5 * 36
    assert reconcile().findings == []


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("missing", [(), ("time", "shoe")], ids=str)
def test_two_imports_at_once_store_each_hand_once(monkeypatch, missing):
    monkeypatch.setattr(storing, "BATCH_SECONDS", 0)
    both_checked = Barrier(2, timeout=30)

    def import_the_night(_):
        try:
            with check_log(io.BytesIO(without(NIGHT, *missing).encode()), Options(day=DAY)) as checked:
                both_checked.wait()
                return store_log(checked).hands
        finally:
            connection.close()

    with ThreadPoolExecutor(2) as pool:
        assert sum(pool.map(import_the_night, range(2))) == 36
    assert results() == results_in(NIGHT)
