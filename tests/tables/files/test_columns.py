"""The columns that people keep are read, and none that may be money or a hand is dropped in silence."""

import pytest

from tests.tables.files.logs import CLEAN, STAND_INS, as_csv, dealt, rows_of, stored_play, stored_shoes

BET = "hand,winner,seat,bet,amount"


def results():
    return [hand[4] for hand in stored_play()]


def bets():
    return [[bet[2:4] for bet in hand[5]] for hand in stored_play()]


def winners(letters):
    return [{"B": "banker", "P": "player", "T": "tie"}[letter] for letter in letters]


@pytest.mark.parametrize(("header", "kept", "void"), [("status", "settled", "VOID"), ("Voided", "N", "Y")])
def test_a_void_row_is_left_out(clerk, header, kept, void):
    run = clerk.imports(f"{BET},{header}\n1,B,1,player,100,{kept}\n2,P,1,player,5000,{void}\n", *STAND_INS)
    assert bets() == [[("player", 100_00)]]
    assert "Rows marked as void were left out (line 3)" in run.err


def test_a_status_that_is_not_understood_is_a_bad_row(clerk):
    run = clerk.is_refused(f"{BET},status\n1,B,1,player,100,pending\n", *STAND_INS)
    assert "'pending' does not say whether the row counts" in run.bad_rows[2]


@pytest.mark.parametrize(
    ("header", "row", "why"),
    [
        (f"{BET},Remark", "1,B,1,player,100,cancelled", "some rows do not count"),
        (f"{BET},Row state code status", "1,B,1,player,100,3", "some rows do not count"),
        (f"{BET},Side bet amt", "1,B,1,player,100,25", "stakes"),
        ("hand,winner,Einsatz", "1,B,100.00", "stakes"),
        ("hand,winner,Tie", "1,B,25", "stakes"),
        ("hand,winner,Karten", "1,B,K 4 6 5", "cards"),
        ("Outcome,Wins", "Banker,458", "a tally of wins"),
    ],
)
def test_an_unread_column_that_may_matter_stops_the_import_until_it_is_waved_through(clerk, header, row, why):
    log, column = f"{header}\n{row}\n", header.split(",")[-1]
    refusal = clerk.is_refused(log, *STAND_INS, "--skip-bad").err
    assert f"The column '{column}' is not read" in refusal
    assert why in refusal

    clerk.imports(log, *STAND_INS, "--ignore", column)
    assert results() == ["banker"]


def test_a_void_far_down_an_unread_column_is_seen(clerk):
    rows = "".join(f"{number},B,note {number}\n" for number in range(1, 60))
    assert "'Remark' is not read" in clerk.is_refused(f"hand,winner,Remark\n{rows}60,B,Void\n", *STAND_INS).err


def test_columns_that_only_follow_from_the_hand_do_not_stop_it(clerk):
    log = f"{BET},payout,Win amount,p_pair,is_natural,status_note\n1,B,1,banker,100,95.00,95.00,0,1,\n"
    assert "Columns ignored: 'payout', 'Win amount', 'p_pair', 'is_natural'" in clerk.imports(log, *STAND_INS).err


def test_two_tickets_are_two_bets_and_one_ticket_twice_is_one(clerk):
    rows = "".join(f"{ticket},1,B,1,player,100\n" for ticket in (501, 502, 501, 502))
    clerk.imports(f"ticket,{BET}\n{rows}", *STAND_INS)
    assert bets() == [[("player", 100_00)] * 2]


@pytest.mark.parametrize(("answer", "count"), [(("--column", "ticket=ref"), 2), (("--ignore", "ref"), 1)])
def test_equal_bets_that_differ_only_in_an_unread_column_are_asked_about(clerk, answer, count):
    log = f"ref,{BET}\nA,1,B,1,player,100\nB,1,B,1,player,100\n"
    assert "--column ticket=HEADER" in clerk.is_refused(log, *STAND_INS).bad_rows[3]

    clerk.imports(log, *STAND_INS, *answer)
    assert len(bets()[0]) == count


@pytest.mark.parametrize("hand", ["hand", "note"], ids=["numbered", "a hand to a line"])
def test_each_wager_may_have_a_column_for_its_stake(clerk, hand):
    log = f"{hand},winner,seat,Player Bet,Banker Bet,Tie Bet\n1,B,1,,200,\n2,P,1,100,0,25\n3,T,1,,,\n"
    clerk.imports(log, *STAND_INS)
    assert bets() == [[("banker", 200_00)], [("player", 100_00), ("tie", 25_00)], []]
    assert clerk.imports(log, *STAND_INS).out.startswith("Imported 0 hands")


def test_each_card_may_have_a_column(clerk):
    log = "hand,pcard1,pcard2,pcard3,bcard1,bcard2,bcard3,winner\n1,0,6,,4,5,,B\n2,9,0,,3,4,,B\n"
    run = clerk.imports(log, *STAND_INS, "--skip-bad")
    assert run.bad_rows == {3: "The winner is given as Banker, but the cards say: Player wins 9 to 7."}
    assert results() == ["0 6/4 5"]


@pytest.mark.parametrize("cards", ["K-6/4-5", "K 6 | 4 5", "K 6 vs 4 5", "K-4-6-5", "K/4/6/5", "['K', '4', '6', '5']"])
def test_one_column_of_cards_may_divide_the_sides(clerk, cards):
    clerk.imports(as_csv([["hand", "cards"], [1, cards]]), *STAND_INS)
    assert results() == ["K 6/4 5"]


def test_the_winner_may_be_given_as_it_is_called(clerk):
    calls = ["Banker wins!", "player win", "Tie game", "PLAYER_WON", "庄赢", "Banker wins 9 to 6", "Tie (8)"]
    clerk.imports("\n".join(["outcome", *calls]), *STAND_INS)
    assert results() == winners("BPTPBBT")
    assert list(clerk.is_refused("outcome\nBanker loses\nBanker or Player\n", *STAND_INS).bad_rows) == [2, 3]


def test_totals_alone_give_the_winner(clerk):
    clerk.imports("player_total,banker_total\n6,9\n7,4\n0,0\n", *STAND_INS)
    assert results() == winners("BPT")


def test_totals_that_cannot_be_or_that_name_the_other_side_are_bad(clerk):
    log = "winner,player_total,banker_total\nB,9,2\n,12,3\n,0,0\n,5,\nP,0,0\n"
    assert list(clerk.is_refused(log, *STAND_INS).bad_rows) == [2, 3, 4, 5]


@pytest.mark.parametrize("log", ["BPPBTB\nB\nPPBBB\n", "B,P,P,B,T,B\nB\nP,P,B,B,B", "results\nbppbtb\nb\np p b b b\n"])
def test_a_line_of_letters_is_a_shoe(clerk, log):
    clerk.imports(log, *STAND_INS)
    assert results() == winners("BPPBTBBPPBBB")
    assert [hands for _, _, hands in stored_shoes()] == [6, 1, 5]
    assert clerk.imports(log, *STAND_INS).out.startswith("Imported 0 hands")


def test_a_line_of_letters_that_repeats_the_last_is_pointed_out(clerk):
    assert "not written twice (line 2)" in clerk.imports("TTPPBPPBBPPBB\n" * 2, *STAND_INS).err


def test_a_slip_in_a_line_of_letters_names_that_line(clerk):
    assert list(clerk.is_refused("BPPB\nPPXB\n", *STAND_INS).bad_rows) == [2]


def test_a_row_with_only_a_result_is_a_hand_and_no_remark(clerk):
    log = "winner,player_cards,banker_cards,player_total,banker_total\n,K 6,4 5,,\nPlayer wins 8 over 3,,,,\n,,,2,7\n"
    clerk.imports(log, *STAND_INS)
    assert results() == ["K 6/4 5", "player", "banker"]


def test_a_result_in_an_unread_column_is_no_remark_either(clerk):
    run = clerk.is_refused("player_cards,banker_cards,Sieger\nK 6,4 5,B\n,,P\n", *STAND_INS)
    assert run.bad_rows == {3: "The hand has no cards and no winner."}


def test_a_patron_called_sum_is_not_passed_over_as_a_total(clerk):
    log = "hand,winner,patron,bet,amount\n1,B,Mei,banker,100\n,,Sum,player,50\n"
    assert list(clerk.is_refused(log, *STAND_INS).bad_rows) == [3]


def test_a_year_mistyped_in_one_row_is_asked_about(clerk):
    run = clerk.imports(CLEAN.replace("2026-03-14 20:01:10", "2025-03-14 20:01:10", 1), "--skip-bad")
    assert "dated 2025-03-14, far from the rows dated 2026-03-14" in run.bad_rows[2]
    assert [hand[1] for hand in stored_play() if hand[0] == "BAC-1"] == [2, 3]


def test_a_month_mistyped_in_one_row_of_a_nights_log_is_asked_about(clerk):
    log = dealt(("1", "2026-03-14 20:00"), hands=24).replace("2026-03-14 20:01:10", "2026-08-14 20:01:10")
    assert list(clerk.is_refused(log).bad_rows) == [3]


@pytest.mark.parametrize("lost", [5, 14])
def test_a_log_that_stops_in_mid_row_is_refused(clerk, lost):
    assert "stop in the middle of this row" in clerk.is_refused(as_csv(rows_of(CLEAN))[:-lost]).bad_rows[8]


def test_errors_are_grouped_by_cause_with_only_advice_that_would_help(clerk):
    log = "winner\n" + "X\nY\n" * 50 + "T\n"
    run = clerk.is_refused(log, *STAND_INS)
    assert list(run.bad_rows) == [2, 3, 4, 5, 6]
    assert "… and 95 more rows like these, 100 in all." in run.err
    assert "--" not in run.err
    assert len(clerk.is_refused(log, *STAND_INS, "--all-errors").bad_rows) == 100

    assert "--skip-bad would import the other 3 hands" in clerk.is_refused("winner\nB\nX\nP\nP\n", *STAND_INS).err


def test_the_other_order_of_cards_is_suggested_only_where_it_fits(clerk):
    run = clerk.is_refused("cards,winner\nK 6 4 5,B\nK 4 6 5,T\n", *STAND_INS)
    assert ["--card-order sides" in cause for cause in run.bad_rows.values()] == [True, False]


@pytest.mark.parametrize(
    ("log", "column"),
    [
        (f"{BET},Remarks\n1,B,1,player,100,VOID - misdeal\n", "Remarks"),
        (f"{BET},Notes\n1,B,1,player,100,bet cancelled by the pit\n", "Notes"),
        (f"{BET},Active\n1,B,1,player,100,0\n", "Active"),
        (f"{BET},Insurance\n1,B,1,player,100,50\n", "Insurance"),
        ("hand,winner,Bets\n1,B,B100\n", "Bets"),
        ("hand,winner,Puntata\n1,B,100\n2,P,25\n", "Puntata"),
        ("hand,winner,Stake X\n1,B,#REF!\n", "Stake X"),
        ("player_cards,banker_cards,Player,Banker\nK 6,4 5,100,\n", "Player"),
        ("winner,PA\nB,K\nP,9\nP,2\nB,A\n", "PA"),
        ("Result,Number of hands\nBanker,45\n", "Number of hands"),
        ("table,Outcome,Count\nT1,Banker,45\n", "Count"),
        ("Outcome,Anzahl\nBanker,45\nPlayer,44\nTie,9\n", "Anzahl"),
        ("Outcome,Chance\nBanker,45.8%\n", "Chance"),
        ("Result,Streak\nB,3\nP,1\n", "Streak"),
    ],
)
def test_statuses_stakes_cards_and_tallies_are_seen_under_other_names(clerk, log, column):
    assert f"The column '{column}' is not read" in clerk.is_refused(log, *STAND_INS).err


@pytest.mark.parametrize(
    "log",
    [
        f"{BET},Status\n1,B,1,player,100,L\n",
        f"{BET},Patron status,Table status,Bet count\n1,B,1,player,100,Gold,open,1\n",
        "hand,winner,Duration,True count\n1,B,31.25,0.25\n",
        "n,Result\n1,B\n",
        "hand,Player,Banker\n1,6,9\n",
        "Banker\n",
    ],
)
def test_what_cannot_change_a_hand_is_not_asked_about(clerk, log):
    clerk.imports(log, *STAND_INS)
    assert results() == ["banker"]


@pytest.mark.parametrize("header", ["Player $,Banker ($)", "P Bet,B Bet", "On Player,On Banker", "闲注,庄注"])
def test_a_column_of_stakes_has_many_names(clerk, header):
    clerk.imports(f"winner,{header}\nB,100, $-  \nP,0,50\n", *STAND_INS)
    assert bets() == [[("player", 100_00)], [("banker", 50_00)]]


def test_a_bet_whose_result_is_void_is_left_out(clerk):
    clerk.imports("cards,bet,amount,Result\nK 4 6 5,player,100,lose\n9 4 K 3,player,5000,Void\n", *STAND_INS)
    assert bets() == [[("player", 100_00)]]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("1,B,1,player,100,7,ok\n1,B,1,player,100,8,reversal", "take back the bet on another row"),
        ("1,B,1,player,100,,ok\n1,B,1,player,-100,,refunded", "take back the bet on another row"),
        ("1,B,1,player,100,7,void\n1,B,1,player,100,7,ok", "Line 2 has the same ticket as void"),
        ("1,B,1,player,100,7,void\n,,2,player,50,8,", "The row above is void"),
        ("1,B,1,player,100,7,\n1,B,1,player,150,7,", "with another amount"),
    ],
)
def test_a_row_that_may_undo_or_amend_another_is_asked_about(clerk, rows, cause):
    assert cause in clerk.is_refused(f"{BET},ticket,status\n{rows}\n", *STAND_INS).bad_rows[3]


def test_equal_bets_are_not_taken_for_one_if_anything_tells_them_apart(clerk):
    apart = f"shoe,{BET},Slip\n1,1,B,1,player,100,a\n1,2,P,1,player,5,b\n1,1,B,1,player,100,c\n"
    assert "differs only in a column that is not read" in clerk.is_refused(apart, *STAND_INS).bad_rows[4]
    clerk.imports(f"time,{BET}\n20:00:01,1,B,1,player,100\n20:00:09,1,B,1,player,100\n", *STAND_INS)
    assert bets() == [[("player", 100_00)] * 2]


@pytest.mark.parametrize(
    ("log", "line"),
    [
        ("winner\nB\nPP\nB\n", 3),
        ("winner\nB\n\nBanker: 1\n", 4),
        ("time,hand,winner\n20:01,1,B\n#REF!,#REF!,\n", 3),
        ('hand,winner,bet,amount\n1,B,banker,"100"\n2,B,banker,"1', 3),
    ],
)
def test_a_slip_a_count_an_error_or_a_cut_quote_is_neither_stored_nor_passed_over(clerk, log, line):
    assert list(clerk.is_refused(log, *STAND_INS).bad_rows) == [line]


def test_another_currencys_sign_in_a_header_is_refused(clerk):
    assert "The amount is in '€'" in clerk.is_refused("winner,bet,Amount (€)\nB,banker,100\n", *STAND_INS).err
