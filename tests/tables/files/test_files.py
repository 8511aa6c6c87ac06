"""A file as people save it gives the clean file's books, or a message that says what to do."""

import csv
from datetime import datetime

import pytest

from tables.files.sheets import limits
from tables.models import Patron
from tests.tables.files.logs import (
    CLEAN,
    CLEAN_PLAY,
    HEADER,
    STAND_INS,
    as_csv,
    respelt,
    rows_of,
    some_rows,
    stored_play,
    without,
    workbook,
)

NAMES, *ROWS = rows_of(CLEAN)
WORDY = "Dealt At,TABLE,Shoe No.,Hand #,Player,Banker,Seat,Member ID,Side,Stake (USD)"
MERGED = [NAMES, ROWS[0], [""] * 6 + ROWS[1][6:], ROWS[2], [""] * 6 + ROWS[3][6:], *ROWS[4:]]

SAVED = {
    "clean": CLEAN,
    "semicolons": as_csv(rows_of(CLEAN), delimiter=";"),
    "tabs": as_csv(rows_of(CLEAN), delimiter="\t"),
    "pipes": as_csv(rows_of(CLEAN), delimiter="|"),
    "a sep line": "sep=^\n" + as_csv(rows_of(CLEAN), delimiter="^"),
    "all quoted": as_csv(rows_of(CLEAN), quoting=csv.QUOTE_ALL),
    "Windows line ends": CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.rstrip(),
    "spaces": CLEAN.replace(",", " , "),
    "a separator after each row": HEADER + "\n" + "".join(f"{','.join(row)},\n" for row in ROWS),
    "a title": f"Baccarat, pit 2\nTable,BAC-1\n\n{CLEAN}",
    "blank rows": CLEAN.replace("\n", "\n\n,,,\n"),
    "totals and a footer": f"{CLEAN}Total,,18,12,,,9,,,14060.75\n,,,,,,,,,14060.75\nPrinted 2026-03-15 by Ana\n",
    "two files joined": some_rows(CLEAN, 0, 4) + "\ufeff" + as_csv(row[::-1] for row in [NAMES, *ROWS[4:]]),
    "other headers": CLEAN.replace(HEADER, WORDY),
    "merged cells": as_csv(MERGED),
    "newest first": as_csv([NAMES, *ROWS[::-1]]),
    "shuffled": as_csv([NAMES, *(ROWS[i] for i in (6, 2, 0, 4, 5, 3, 1))]),
    "whole numbers with a point": respelt(respelt(CLEAN, "hand", "{}.0".format), "seat", "{}.0".format),
    "any letter case": respelt(respelt(CLEAN, "bet", str.upper), "player_cards", str.lower),
    "cards split by commas": respelt(CLEAN, "banker_cards", lambda cards: cards.replace(" ", ",")),
    **{name: CLEAN.encode(name) for name in ("utf-8-sig", "utf-16")},
    "UTF-16, high byte first": f"\ufeff{CLEAN}".encode("utf-16-be"),
    "cards joined by hyphens": respelt(CLEAN, "banker_cards", lambda cards: cards.replace(" ", "-")),
    "cards joined by slashes": respelt(CLEAN, "player_cards", lambda cards: cards.replace(" ", "/")),
    "a workbook of text": workbook(Notes=[["Read me"]], Log=[["Pit 2"], [], *MERGED]),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_log_gives_the_same_books_however_it_was_saved(clerk, way):
    clerk.imports(SAVED[way])
    assert stored_play() == CLEAN_PLAY


@pytest.mark.parametrize(("encoding", "sides"), [("gbk", "庄闲和"), ("big5", "莊閒和"), ("utf-8", "庄庄庄")])
def test_sides_may_be_in_chinese(clerk, encoding, sides):
    clerk.imports("\n".join(["winner", *sides]).encode(encoding), *STAND_INS, "--encoding", encoding)
    expected = {"庄": "banker", "莊": "banker", "闲": "player", "閒": "player", "和": "tie"}
    assert [hand[4] for hand in stored_play()] == [expected[side] for side in sides]


@pytest.mark.parametrize(
    ("name", "encoding", "line"),
    [
        ("Dvořák", "cp1250", 5),
        ("José", "cp1252", 5),
        ("Иван", "cp1251", 5),
        ("张三", "gb18030", 5),
        ("陳大文", "cp950", 5),
        ("张三", "utf-16-le", 1),
        ("张三", "utf-32", 1),
    ],
)
def test_an_encoding_is_never_guessed(clerk, name, encoding, line):
    log = CLEAN.replace("José", name).encode(encoding)
    refusal = clerk.is_refused(log).bad_rows[line]
    assert "Save it as “CSV UTF-8”, or name its encoding" in refusal

    clerk.imports(log, "--encoding", encoding)
    assert Patron.objects.filter(card=name).exists()


@pytest.mark.parametrize(
    ("name", "saved_as", "called"),
    [
        ("陳恒", "cp950", "big5"),
        ("梁綉玲", "big5hkscs", "Big5"),
        ("朱镕", "gbk", "gb2312"),
        ("髙橋", "cp932", "shift_jis"),
        ("Šimon", "cp1252", "latin1"),
    ],
)
def test_an_encodings_usual_name_covers_all_that_windows_saves_in_it(clerk, name, saved_as, called):
    clerk.imports(CLEAN.replace("José", name).encode(saved_as), "--encoding", called)
    assert Patron.objects.filter(card=name).exists()


def test_a_byte_order_mark_outranks_the_encoding_that_is_named(clerk):
    clerk.imports(CLEAN.encode("utf-8-sig"), "--encoding", "cp1252")
    assert stored_play() == CLEAN_PLAY


def test_a_workbooks_own_dates_and_numbers_are_read_exactly(clerk):
    rows = [
        [datetime.fromisoformat(at), table, int(shoe), float(hand), *middle, amount and float(amount)]
        for at, table, shoe, hand, *middle, amount in ROWS
    ]
    rows[0][-1] = 200.00000000000003
    clerk.imports(workbook(Log=[NAMES, *rows]), "--decimal", "comma")
    assert stored_play() == CLEAN_PLAY


def test_a_workbook_may_split_date_from_time(clerk):
    moments = [datetime.fromisoformat(row[0]) for row in ROWS]
    rows = [[at.date(), at.time(), *row[1:]] for at, row in zip(moments, ROWS, strict=True)]
    clerk.imports(workbook(Log=[["Date", *NAMES], *rows]))
    assert stored_play() == CLEAN_PLAY


def test_a_workbook_with_two_logs_asks_which(clerk):
    book = workbook(Monday=[NAMES, *ROWS[:5]], Tuesday=[NAMES, *ROWS[5:]])
    assert "'Monday', 'Tuesday' all hold hands; choose one at a time with --sheet" in clerk.is_refused(book).err

    clerk.imports(book, "--sheet", "tuesday")
    assert stored_play() == CLEAN_PLAY[3:]


def test_any_header_can_be_mapped_and_the_rest_are_named(clerk):
    log = as_csv([[*NAMES[:-1], "Einsatz", "Mood"], *([*row, "calm"] for row in ROWS)])
    assert "--column amount=HEADER" in clerk.is_refused(log).err

    assert "Columns ignored: 'Mood'" in clerk.imports(log, "--column", "amount=einsatz").err
    assert stored_play() == CLEAN_PLAY


def test_a_result_column_about_the_bets_is_not_taken_for_the_winner(clerk):
    run = clerk.imports(as_csv([[*NAMES, "Result"], *([*row, "lose"] for row in ROWS)]))
    assert "Columns ignored: 'Result'" in run.err


def test_a_sum_by_bet_is_not_taken_for_one_more_bet_on_the_last_hand(clerk):
    assert list(clerk.is_refused(f"{CLEAN},,,,,,,,banker,1525.75\n").bad_rows) == [9]


def test_lines_are_counted_as_an_editor_counts_them(clerk):
    log = 'Pit 2\n\nwinner,note\nB,"two\nlines"\n\nX,\n'
    assert clerk.is_refused(log, *STAND_INS).bad_rows == {7: "'X' is not Banker, Player or Tie."}


@pytest.mark.parametrize(
    ("log", "message"),
    [
        ("", "The file is empty."),
        (HEADER, "a header, but no hands"),
        ("name,age\nAna,30\n", "No header names the hands"),
        (without(CLEAN, "table"), "give one with --table"),
        (without(CLEAN, "time"), "give its gaming day with --day"),
        (CLEAN.replace("patron", "amount"), "Two columns are called 'amount'"),
        (CLEAN.replace("amount", "amount (cents)"), "in 'cents', but the books are kept in USD"),
        (CLEAN.replace("José", '"José'), "line 5: A quote is left open"),
        (CLEAN + "x" * limits.LONGEST_ROW + ",", "line 9: The row is longer than 65,536 characters"),
        (CLEAN + "x," * 300, "line 9: The row has more than 256 columns"),
        (CLEAN.encode("utf-16")[:-1], "cut short"),
        (b"\xd0\xcf\x11\xe0" + bytes(100), "an old XLS workbook"),
        (workbook(Log=rows_of(CLEAN))[:2000], "damaged"),
        ('[\n  {"winner": "B"}\n]', "The file is JSON"),
        ("<html><table><tr><td>winner", "The file is a web page"),
        (b"\x92\x17\xfe junk", "line 1: The file is not UTF-8 text"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "bytes",
)
def test_a_file_that_cannot_be_read_says_why(clerk, log, message):
    assert message in clerk.is_refused(log).err


def test_a_log_that_does_not_add_up_to_its_own_total_is_refused(clerk):
    without_a_bet = "".join(line for line in CLEAN.splitlines(keepends=True) if "José" not in line)

    run = clerk.tries(f"{without_a_bet}Total,,,,,,,,,14060.75\n")

    assert "total of stakes is 14,060.75, but its rows add up to 1,560.75" in run.bad_rows[8]
    assert run.status


@pytest.mark.parametrize("totals", ["100,20", "150,20"])
def test_a_total_covers_every_stake_column_with_or_without_the_void_rows(clerk, totals):
    log = f"hand,winner,status,banker_stake,tie_stake\n1,B,,100,\n2,P,void,50,\n3,P,,,20\nTotal,,,{totals}\n"

    run = clerk.imports(log, "--table", "BAC-1", "--day", "2026-03-14")

    assert "own total of stakes agrees" in run.out + run.err
