"""Importing a hand log through its page."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from casino.pit.views.uploads import LARGEST_UPLOAD, UploadForm
from tables.models import Hand, Table
from tests.casino.pit.reader import Reader

GOOD = "time,table,shoe,hand,player_cards,banker_cards,seat,bet,amount\n2026-03-14 20:01,BAC-1,1,1,K 6,4 5,1,B,200\n"
BAD = GOOD + "2026-03-14 20:02,BAC-1,1,2,K 2,4 5 5,1,B,200\n2026-03-14 20:03,BAC-1,1,3,K 6,4 5,1,<b>,200\n"


@pytest.fixture
def reader(boss, settings, tmp_path):
    settings.PITBOOK_HOME = tmp_path
    return Reader(boss)


def check(reader, text):
    return reader.send(reader.open("/floor/import"), file=SimpleUploadedFile("log.csv", text.encode()))


def test_bad_rows_are_shown_before_anything_is_stored(reader):
    page = check(reader, BAD)
    assert "New hands 1 Their bets 1 New tables BAC-1 Bad rows 2" in page.text
    assert "3 Banker has a natural 9" in page.text
    assert "4 '<b>' is not a bet" in page.text
    assert "Bad rows 2" in reader.send(page, store="all").text
    assert not Table.objects.exists()

    assert "Hands imported: 1, with 1 bets." in reader.send(page, store="good").text
    assert Hand.objects.count() == 1


def test_a_clean_log_waits_for_import_and_is_never_added_twice(reader, tmp_path):
    page = check(reader, GOOD)
    assert not Hand.objects.exists()
    assert "−190.00" in reader.send(page, store="all").text
    assert list((tmp_path / "uploads").iterdir()) == []
    assert "New hands 0 Their bets 0 Hands already stored 1" in check(reader, GOOD).text


def test_what_a_log_lacks_is_given_without_sending_it_again(reader):
    page = check(reader, "winner\nB\nP\n")
    assert "give one with “Table”. The log has no dates; give its gaming day with “Gaming day”." in page.alerts[0]
    assert "New hands 2" in reader.send(page, table="BAC-7", day="2026-03-14").text


def test_a_missing_or_oversized_file_is_refused(reader):
    assert "Choose a file." in reader.send(reader.open("/floor/import")).alerts
    assert "pitbook import_hands" in check(reader, "x" * (LARGEST_UPLOAD + 1)).alerts[0]


def test_only_what_was_previewed_is_stored(reader):
    page = reader.send(check(reader, "winner\nB\nP\n"), table="BAC-7", day="2026-03-14")

    again = reader.send(page, store="all", table="BAC-8")

    assert "nothing was imported" in again.alerts[0]
    assert "New tables BAC-8" in again.text
    assert not Table.objects.exists()
    reader.send(again, store="all")
    assert Table.objects.get().code == "BAC-8"


@pytest.mark.parametrize(
    ("message", "on_the_page"),
    [
        ("say --card-order sides.", "say “Card order: Player's, then Banker's”."),
        ("say --column day=HEADER.", "say “Columns: day=HEADER”."),
        ("so --table applies only to 'a --b'", "so “Table” applies only to 'a --b'"),
        (
            "'庄' with --encoding gb18030, or --encoding names another",
            "'庄' with “Encoding: gb18030”, or “Encoding” names another",
        ),
    ],
)
def test_advice_names_the_forms_fields(db, message, on_the_page):
    assert UploadForm().reworded(message) == on_the_page
