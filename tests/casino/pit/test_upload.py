"""The page that imports a file, mostly with hand logs."""

import os
import random
import re
import stat
import time

import pytest

from casino.pit import tasks
from casino.pit.forms.imports import HandLogForm
from casino.pit.uploads.kept import KEPT_FOR_SECONDS
from casino.pit.uploads.wording import reworded
from tables.models import Bet, Hand, Patron, Table
from tests.casino.pit.reader import Reader
from tests.casino.pit.uploads import check, read_as, understood, workbook
from tests.support.cast import Staff

GOOD = "time,table,shoe,hand,player_cards,banker_cards,seat,bet,amount\n2026-03-14 20:01,BAC-1,1,1,K 6,4 5,1,B,200\n"
BAD = "2026-03-14 21:02,BAC-1,1,12,K 2,4 5 5,1,B,200\n2026-03-14 21:03,BAC-1,1,13,K 6,4 5,1,<b>,200\n"
PLACED = {"table": "BAC-7", "day": "2026-03-14"}


@pytest.fixture
def reader(boss, report_folder):
    return Reader(boss)


def asked(page):
    """The options that are not folded away."""
    shown = re.sub("(?s)<details>.*?</details>", "", page.html)
    return re.findall(r'<label for="id_(?!file)(\w+)"', shown)


@pytest.mark.slow
def test_bad_rows_are_shown_before_anything_is_stored(reader):
    good = "".join(f"2026-03-14 20:0{hand},BAC-1,1,{hand},K 6,4 5,1,B,200\n" for hand in (2, 3, 4))
    page = check(reader, GOOD + good + BAD)
    assert (
        "New hands 4 New bets 4 Total staked 800.00 Banker, Player, Tie 4 · 0 · 0 Gaming days 2026-03-14" in page.text
    )
    assert "New tables BAC-1 Bad rows 2" in page.text
    assert "Line 6 Banker has a natural 9" in page.text
    assert "Line 7 '<b>' is not a bet" in page.text
    assert "Bad rows 2" in reader.send(page, store="all").text
    assert not Table.objects.exists()

    assert "Imported 4 hands and 4 bets." in reader.send(page, store="good").text
    assert Hand.objects.count() == 4


@pytest.mark.slow
def test_one_cause_is_given_once_and_a_misread_log_cannot_be_imported_in_part(reader):
    page = check(reader, "table,day,winner\nT,2026-03-14,Tie\n" + "T,2026-03-14,Red\n" * 700)
    assert "700 bad rows stop the import" in page.text
    assert re.findall(r"Line (\d+) 'Red'", page.text) == ["3", "4", "5", "6", "7"]
    assert "And 695 more like these." in page.text
    every_row = reader.client.post(page.url, page.values | {"list": ""}).content.decode("utf-8-sig").splitlines()
    assert (len(every_row), every_row[-1].startswith("line 702: 'Red'")) == (700, True)
    assert "Import only" not in page.text
    reader.send(page, store="good")
    assert not Hand.objects.exists()


@pytest.mark.slow
def test_a_clean_log_waits_for_import_leads_to_its_day_and_is_never_added_twice(reader, tmp_path):
    page = check(reader, GOOD)
    assert not Hand.objects.exists()
    report = reader.send(page, store="all")
    assert (report.url, "−190.00" in report.text) == ("/reports?first=2026-03-14&last=2026-03-14", True)
    assert list((tmp_path / "uploads").iterdir()) == []
    assert "That file has been imported" in reader.send(page, store="all").alerts[-1]
    assert "New hands 0 New bets 0 Hands already stored 1" in check(reader, GOOD).text


def test_what_a_log_lacks_is_given_without_sending_it_again(reader):
    page = check(reader, "winner\nB\nP\n")
    assert "give one with “Table”. The log has no dates; give its gaming day with “Gaming day”." in page.alerts[0]
    assert asked(page) == ["table", "day"]
    assert "New hands 2" in reader.send(page, **PLACED).text


@pytest.mark.slow
def test_a_question_comes_forward_only_when_it_stops_the_import(reader):
    assert asked(check(reader, GOOD)) == []
    page = check(reader, GOOD.replace("2026-03-14", "01/02/2026").replace("200\n", '"1,250"\n'))
    assert asked(page) == ["date_order", "decimal"]
    assert "2026-02-01 (“Date order: Day first”)" in page.text
    assert "--" not in page.text

    reader.send(reader.send(page, date_order="dmy", decimal="point"), store="all")
    assert (str(Hand.objects.get().entry.gaming_day), Bet.objects.get().stake_minor) == ("2026-02-01", 1250_00)


def test_a_column_that_may_matter_is_marked_until_it_is_read_or_waved_through(reader):
    page = reader.send(check(reader, "Result,Remark,Weather\nB,,fine\nP,VOID,wet\nB,,wet\n"), **PLACED)
    assert understood(page) == {"Result": "Winner", "Remark": "Not read", "Weather": "Not read"}
    assert "Weather fine · wet Not read" in page.text
    assert page.alerts[1:] == [
        "This stops the import, because it says 'VOID', and so may say that some rows do not count."
    ]
    assert "--" not in page.text

    assert "New hands 2" in reader.send(page, **read_as({"Remark": "status"})).text
    waved = reader.send(page, **read_as({"Remark": "-"}))
    assert ("New hands 3" in waved.text, understood(waved)["Remark"]) == (True, "Does not matter")


def test_the_value_that_stops_the_import_is_shown_however_far_down_it_is(reader):
    page = check(reader, "Result,Remark\n" + "B,seen\n" * 200 + "P,VOID\n")
    assert "Remark seen · VOID" in page.text


def test_columns_can_be_chosen_when_no_header_is_understood(reader):
    page = check(reader, 'Night log,\n\nNr,"Ge-\nwinner der Runde"\n1,B\n2,P\n')
    assert "Line 3 is taken as the header" in page.text
    assert not re.search("--|_", page.alerts[0])

    twice = reader.send(page, **read_as({"Nr": "winner", "Ge-\nwinner der Runde": "winner"}))
    assert twice.alerts == ["Only one column can be read as “Winner”."]
    assert "New hands 2" in reader.send(twice, **read_as({"Nr": "hand"}), **PLACED).text


@pytest.mark.slow
def test_either_of_two_columns_with_one_header_can_be_read(reader):
    page = check(reader, GOOD.replace("amount", "amount,amount").replace("200", "200,300"))
    assert "another column has the same header" in page.alerts[1]
    reader.send(reader.send(page, **read_as({"column I": "-"})), store="all")
    assert Bet.objects.get().stake_minor == 300_00


def test_an_encoding_is_chosen_from_the_files_own_words_and_never_guessed(reader):
    rows = [f"P{number},José {number}" for number in range(300)]
    text = "\n".join(["card,name", *rows, "P999,Dvořák", ""])
    page = check(reader, text.encode("cp1250"), "patrons")
    assert "Dvoøák Western Europe and the Americas (cp1252)" in page.text
    assert "Dvořák Central Europe (cp1250)" in page.text
    assert "encoding" not in page.values
    assert "--" not in page.text

    chosen = reader.send(page, encoding="cp1250")
    assert chosen.values["encoding"] == ["cp1250"]
    reader.send(chosen, store="all", ticked="on")
    assert Patron.objects.get(card="P999").name == "Dvořák"


def test_a_file_that_is_sent_instead_takes_neither_the_encoding_nor_the_columns_of_the_last(reader, tmp_path):
    page = check(reader, "Karte,name\nP1,Zoë\n".encode("cp1252"), "patrons")
    page = reader.send(reader.send(page, encoding="cp1252"), **read_as({"Karte": "patron"}))
    page = check(reader, "card,name\nP1,Zoë\n", page=page)
    assert len(list((tmp_path / "uploads").iterdir())) == 1
    reader.send(page, store="all", ticked="on")
    assert Patron.objects.get().name == "Zoë"


def test_utf_16_with_no_mark_is_offered(reader):
    page = check(reader, GOOD.encode("utf-16-le"))
    assert re.findall('name="encoding" value="(.*?)"', page.html) == ["utf-16-le"]
    assert "New hands 1" in reader.send(page, encoding="utf-16-le").text


def test_a_sheet_is_a_choice(reader):
    page = check(reader, workbook(Friday=[["winner"], ["B"]], Saturday=[["winner"], ["P"], ["P"]], Notes=[]))
    assert "choose one at a time with “Sheet”" in page.alerts[0]
    assert "sheet" not in page.values
    empty = reader.send(page, sheet="Notes")
    assert empty.alerts == ["The file is empty."]
    assert "New hands 2" in reader.send(empty, sheet="Saturday", **PLACED).text


def test_the_only_sheet_that_fits_needs_no_choosing(reader):
    page = check(reader, workbook(Notes=[["Kept by Ana"]], Log=[["table", "day", "winner"], ["T", "2026-03-14", "B"]]))
    assert page.values["sheet"] == ["Log"]
    assert "Imported 1 hand" in reader.send(page, store="all").text


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (random.Random(1).randbytes(5000), "This is not a spreadsheet that Pitbook can read."),
        (b"\0" * 99 + b"x", "This is not a spreadsheet that Pitbook can read."),
        (b"%PDF-1.7\n\x92", "The file is a PDF"),
        (b"PK\x03\x04 and no more", "The file is damaged"),
        (b"", "empty"),
    ],
    ids=["random", "zeros", "pdf", "zip", "empty"],
)
def test_junk_gets_a_plain_message(reader, content, words):
    page = check(reader, content)
    assert words in page.alerts[-1]
    assert "\\u" not in page.text
    assert 'name="encoding"' not in page.html


def test_a_missing_or_oversized_file_is_refused(reader):
    assert "Choose a file." in reader.send(reader.open("/floor/import")).alerts
    assert "up to 5 MB. Split the file" in check(reader, "x" * (HandLogForm.largest + 1)).alerts[-1]


@pytest.mark.parametrize("change", [{"table": "BAC-8"}, read_as({"Seq": "shoe"})], ids=["option", "column"])
def test_only_what_was_previewed_is_stored(reader, change):
    page = reader.send(check(reader, "winner,Seq\nB,1\nP,1\n"), **PLACED)

    again = reader.send(page, store="all", **change)

    assert "nothing was imported" in again.alerts[0]
    assert not Table.objects.exists()
    reader.send(again, store="all")
    assert Table.objects.get().code == change.get("table", "BAC-7")


@pytest.mark.slow
def test_a_kept_file_is_its_senders_alone_and_does_not_stay(reader, tmp_path):
    page = check(reader, GOOD)
    (path,) = (tmp_path / "uploads").iterdir()
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert "choose it again" in Reader(Staff("other", "pit_boss")).send(page, store="all").alerts[-1]

    tasks.forget_old_uploads()
    assert path.exists()
    os.utime(path, (0, time.time() - KEPT_FOR_SECONDS - 1))
    tasks.forget_old_uploads()
    assert not path.exists()

    reader.send(check(reader, GOOD), cancel="")
    assert list((tmp_path / "uploads").iterdir()) == []
    assert not Hand.objects.exists()


@pytest.mark.parametrize(
    ("message", "on_the_page"),
    [
        ("say --card-order sides.", "say “Card order: Player's, then Banker's”."),
        ("If so, say --column day=HEADER.", "If so, choose “Gaming day” under “Columns”."),
        ("Name it with --column FIELD=HEADER.", "Name it under “Columns”."),
        ("leave it out with --column bet=.", "leave it out by choosing “Does not matter” under “Columns”."),
        ("or with --ignore HEADER.", "or by choosing “Does not matter” under “Columns”."),
        ("so --table applies only to 'a --day'", "so “Table” applies only to 'a --day'"),
        ("It needs player_cards, not 'player_cards'.", "It needs player's cards, not 'player_cards'."),
    ],
)
def test_advice_names_the_forms_fields(message, on_the_page):
    assert reworded(message, HandLogForm.base_fields, HandLogForm.vocabulary.fields) == on_the_page
