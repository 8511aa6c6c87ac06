"""What an import puts into the books, and what it refuses."""

import io
from dataclasses import replace

import pytest
from django.db import connection

from casino.core.errors import DomainError
from casino.staff.accounts import add_staff
from casino.staff.models import User
from casino.staff.roles import Role
from tables.custody.counts import open_table
from tables.files.logs import Options, check_log, store_log
from tables.kinds import AccountKind
from tables.models import CommissionPayment, Hand, Occupancy, Position, ShoeEnd, Table
from tables.rules import TableRules
from tables.setup import create_table
from tables.transaction import table_transaction
from tests.tables.files.logs import (
    CLEAN,
    CLEAN_PLAY,
    STAND_INS,
    balance,
    everything_stored,
    some_rows,
    stored_play,
    stored_shoes,
)

BETS = "hand,player_cards,banker_cards,seat,patron,bet,amount\n"


def payments():
    fields = ("position__patron__card", "occasion", "paid_minor")
    return list(CommissionPayment.objects.order_by("pk").values_list(*fields))


def test_an_import_says_what_it_added(clerk):
    assert clerk.imports(CLEAN).out.splitlines() == [
        "Imported 5 hands (3 Banker, 1 Player, 1 tie) and 6 bets, in 2 shoes.",
        "New table: BAC-1, with no limits.",
        "New table: BAC-2, with no limits.",
    ]


def test_a_dry_run_stores_nothing(clerk):
    before = everything_stored()
    assert clerk.imports(CLEAN, "--dry-run").out.startswith("Would import 5 hands")
    assert everything_stored() == before


def test_imported_play_leaves_the_live_table_alone(clerk):
    clerk.imports(CLEAN)
    assert not Table.objects.exclude(shoe=None).exists()
    assert not Occupancy.objects.exists()
    assert balance(AccountKind.TRAY) == balance(AccountKind.COMMISSION_DUE) == 0
    assert ShoeEnd.objects.count() == 2


def test_an_import_gives_way_on_sqlite_only_while_a_table_is_open(clerk, monkeypatch):
    pauses = []
    monkeypatch.setattr("time.sleep", pauses.append)
    clerk.imports(some_rows(CLEAN, 0, 2))
    assert not pauses

    with table_transaction("BAC-1", None) as tx:
        open_table(tx, {100_00: 200})
    clerk.imports(CLEAN)
    assert bool(pauses) == (connection.vendor == "sqlite")
    assert balance(AccountKind.TRAY) == 20_000_00


def test_a_terminal_shows_a_progress_bar(clerk, monkeypatch):
    terminal = io.StringIO()
    terminal.isatty = lambda: True
    monkeypatch.setattr("sys.stderr", terminal)
    clerk.imports(CLEAN)
    assert all(stage in terminal.getvalue() for stage in ("Reading", "Checking hands", "Storing", "0%|"))


def test_commission_is_collected_when_the_patron_changes_and_when_the_shoe_ends(clerk):
    clerk.imports(f"{BETS}1,K 6,4 5,1,Mei,banker,200\n2,K 6,4 5,1,Mei,banker,100\n3,K 6,4 5,1,Bo,banker,60", *STAND_INS)
    assert payments() == [("Mei", "leaving", 15_00), ("Bo", "shoe_end", 3_00)]


def test_a_second_patron_on_one_seat_stands_behind_it(clerk):
    clerk.imports(f"{BETS}1,K 6,4 5,1,Mei,banker,200\n1,K 6,4 5,1,Bo,banker,60", *STAND_INS)
    assert list(Position.objects.order_by("pk").values_list("patron__card", "behind")) == [("Mei", False), ("Bo", True)]


def test_equal_bets_with_no_seats_are_two_strangers(clerk):
    clerk.imports("hand,winner,bet,amount\n1,B,B,100\n1,B,B,100\n", *STAND_INS)
    assert [bet[0] for bet in stored_play()[0][5]] == ["1", "2"]


@pytest.mark.parametrize(("cards", "options"), [("A K 2 7 3", ()), ("A 2 3 K 7", ("--card-order", "sides"))])
def test_one_column_may_hold_all_the_cards(clerk, cards, options):
    clerk.imports(f"cards\n{cards.replace(' ', ',')}\n", *STAND_INS, *options)
    assert stored_play()[0][4] == "A 2 3/K 7"


def test_totals_are_filler_on_a_hand_with_no_cards(clerk):
    run = clerk.imports('winner,player_total,banker_total,cards\nP,0,0,\nP,9,7,"0,4,9,3"\n', *STAND_INS)
    assert "With a winner but no cards: 1 hand." in run.out
    assert "cards are not counted against a shoe" in run.err
    assert [hand[4] for hand in stored_play()] == ["player", "0 9/4 3"]


def test_a_new_table_fits_its_log(clerk):
    log = f"{BETS}1,8 K,Q 8,9,Mei,tie,10\n2,K K 5,4 3,9,Mei,Player Pair,10\n"
    clerk.imports(log, *STAND_INS, "--decks", "6", "--tie-pays", "9")
    table = Table.objects.get()
    assert (table.kind, table.rules.table_rules.decks, table.rules.table_rules.side_bets) == (
        "midi",
        6,
        ("player_pair",),
    )
    assert [hand[5][0][4] for hand in stored_play()] == [90_00, 110_00]


def test_a_logs_perfect_pair_needs_suits(clerk):
    clerk.imports(f"{BETS}1,4s 4s,9h Kd,1,Mei,Perfect Pair,10\n", *STAND_INS)
    assert stored_play()[0][5] == [("1", "Mei", "perfect_pair", 10_00, 250_00, 0)]

    assert "needs the suits" in clerk.is_refused(f"{BETS}2,3 3,7 K,1,Mei,Perfect Pair,10\n", *STAND_INS).err


def test_a_longer_copy_may_bring_a_seat_and_a_side_bet_that_the_first_lacked(clerk):
    first = f"{BETS}1,K 6,4 5,1,Mei,banker,200\n"
    longer = f"{first}2,K K 5,4 3,12,Bo,player_pair,10\n"
    clerk.imports(first, *STAND_INS)
    clerk.imports(longer, *STAND_INS)
    assert stored_play()[1][5] == [("12", "Bo", "player_pair", 10_00, 110_00, 0)]
    assert clerk.imports(longer, *STAND_INS).out.startswith("Imported 0 hands")


def test_a_known_table_keeps_its_rules_and_limits(clerk):
    create_table(code="bac-1", actor=None, table_rules=TableRules(min_bet_minor=25_00, max_bet_minor=500_00))
    bets = ["1,,banker,5", "2,,banker,300", "2,,banker,250", "8,,tie,25", "3,,dragon 7,25"]
    run = clerk.is_refused(BETS + "".join(f"1,K 6,4 5,{bet}\n" for bet in bets), *STAND_INS, "--decks", "6")
    assert run.bad_rows == {
        2: "Seat 1's 5.00 on Banker is below the minimum of 25.00.",
        4: "Seat 2's 550.00 on Banker is above the maximum of 500.00.",
        5: "bac-1 has no seat '8'; its seats are 1, 2, 3, 4, 5, 6, 7.",
        6: "This shoe takes no bets on dragon_7; it takes banker, player, tie.",
    }
    assert "bac-1 keeps its own rules" in run.err


def test_a_simulated_table_takes_no_log(clerk):
    create_table(code="BAC-2", actor=None, table_rules=TableRules(), simulated=True)
    assert "BAC-2 holds simulated play" in clerk.is_refused(CLEAN).bad_rows[7]


def test_every_bad_row_is_named_and_nothing_is_stored(clerk):
    log = """hand,player_cards,banker_cards,winner,player_total,dealer,patron,bet,amount
        1,K 6,4 5,B,6,Ana,Mei,banker,10
        2,K 2 Q,4 K 5,,,,,,
        3,K 6,4 5,P,,,,,
        4,K 6,4 5,,7,,,,
        5,K X,4 5,,,,,,
        6,,,B,,,,lucky 6,10
        7,,,,,,,,
        8,K 6,4 5,,,,,,10
        8,K 7,4 5,,,,,,
        nine,K 6,4 5,,,,,,"""
    assert clerk.is_refused(log, *STAND_INS).bad_rows == {
        3: "Banker has 4 and Player's third card is worth 0, so Banker stands.",
        4: "The winner is given as Player, but the cards say: Banker wins 9 to 6.",
        5: "Player's total is given as 7, but the cards make 6.",
        6: "'X' is not a card; write A, 2 to 10, J, Q or K, with a suit (s, h, d, c) or none.",
        7: "A Lucky 6 bet cannot be settled without the cards.",
        8: "The hand has no cards and no winner.",
        9: "The amount '10' has no bet beside it.",
        10: "Hand 8 is Player K 7, Banker 4 5 here, but Player K 6, Banker 4 5 on line 9.",
        11: "The hand number 'nine' is not a whole number.",
    }


def test_a_shoe_yields_no_more_of_a_card_than_it_holds(clerk):
    clerk.imports("hand,cards\n1,9 9 9 K\n", *STAND_INS, "--decks", "1")
    assert "cannot still hold 9" in clerk.is_refused("hand,cards\n1,9 9 9 K\n2,9 9 Q Q\n", *STAND_INS).bad_rows[3]


@pytest.mark.parametrize(
    ("good", "bad"),
    [
        ("3,José,player,12500.00", "3,José,player,lots"),
        ("20:02:15,BAC-1,1,2,9 K,4 3,3", "2O:02:15,BAC-1,1,2,9 K,4 3,3"),
        ("BAC-1,1,2,9 K,4 3,3", "BAC-1,1,two,9 K,4 3,3"),
        ("BAC-1,1,2,9 K,4 3,3", "BAC/1,1,2,9 K,4 3,3"),
    ],
)
def test_skipping_leaves_out_the_whole_hand_until_it_is_put_right(clerk, good, bad):
    run = clerk.imports(CLEAN.replace(good, bad), "--skip-bad")
    assert list(run.bad_rows) == [5]
    assert stored_play() == [CLEAN_PLAY[0], *CLEAN_PLAY[2:]]

    clerk.imports(CLEAN)
    assert stored_play() == CLEAN_PLAY
    assert stored_shoes() == [("1", "03-14", 3), ("7", "03-14", 2)]


def test_a_named_dealer_gets_an_account_that_cannot_sign_in(clerk):
    clerk.imports("winner,dealer\nB,Ana\nP,\n", *STAND_INS)
    ana = User.objects.get(username="Ana", is_active=False)
    assert [hand.entry.custodian for hand in Hand.objects.order_by("number")] == [ana, None]


def test_an_upload_is_checked_and_then_stored_by_a_pit_boss(db):
    boss, dealer = add_staff(name="Lee", role=Role.PIT_BOSS), add_staff(name="Ana", role=Role.DEALER)
    upload, options = io.BytesIO(CLEAN.replace("75.25", "?").encode()), Options()

    with check_log(upload, options) as log:
        assert [row.line for row in log.bad_rows()] == [8]
        for actor, code in ((dealer, "wrong_role"), (boss, "bad_rows")):
            with pytest.raises(DomainError) as refusal:
                store_log(log, actor=actor)
            assert refusal.value.code == code
    with check_log(upload, replace(options, skip_bad=True)) as log:
        assert store_log(log, actor=boss).hands == 4
    assert {hand.entry.actor for hand in Hand.objects.all()} == {boss}
