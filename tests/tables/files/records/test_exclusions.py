"""Lists of people who may not play."""

import pytest

from casino.core.errors import DomainError
from tables.files.imports.undoing import undo_import
from tables.models import Exclusion, Import, Patron
from tests.support.cast import findings

pytestmark = pytest.mark.usefixtures("clock")

LIST = """
    Card No,First Name,Last Name,DOB,Passport,Reason,Start Date,Expiry
    P1001,,,,K1001001,Self-excluded,2026-03-01,2031-02-28
    P2002,,,,,,,
    ,Ana,Reyes,1975-04-30,,State list,,
    ,,,,X 998877,State list,,
    P3003,,,,,Served,,2025-12-31
"""


def is_refused(game, card):
    answer = game.dealer.send(f"{game.path}/seats/2/sit", {"patron": card, "behind": True}).json()
    return answer.get("code") == "patron_excluded"


@pytest.mark.slow
def test_a_list_excludes_by_card_and_catches_those_who_get_one_later(office, game, cage):
    game.sit(1, "P1001")
    cage.post("/patrons", patron="P4004", name="Old Friend", document="x998877")

    said = office.imports("exclusions", LIST)

    assert "Imported 5 exclusions." in said
    assert "Refused too, for having the same identity: 1 other patron." in said
    assert "Already stored: 5 exclusions." in office.adds_nothing("exclusions", LIST)
    cage.post("/patrons", patron="P5005", name="REYES, Ana", date_of_birth="1975-04-30")
    cage.post("/patrons", patron="P6006", name="Ana Reyes", date_of_birth="1990-04-30")
    refused = [card for card in (f"P{n}00{n}" for n in range(1, 7)) if is_refused(game, card)]
    assert refused == ["P1001", "P2002", "P4004", "P5005"]
    assert [each["code"] for each in findings() if each["code"] != "count_unsigned"] == ["patron_excluded"]

    (listed,) = cage.get("/patrons/P5005/duplicates")["duplicates"]
    assert cage.refused("/patrons/P5005/merge", into=listed["patron"], reason="Same passport")["code"] == "no_card"
    assert cage.post(f"/patrons/{listed['patron']}/merge", into="P5005", reason="Same passport")["cards"] == ["P5005"]
    assert is_refused(game, "P5005")


@pytest.mark.slow
def test_undoing_a_list_withdraws_it_and_forgets_the_people_whom_it_added(office, game, cage, boss):
    game.sit(1, "P1001")
    office.imports("exclusions", LIST)
    with pytest.raises(DomainError, match="pit boss"):
        undo_import(Import.objects.get().pk, cage.user, reason="Last year's list")

    undo_import(Import.objects.get().pk, boss.user, reason="Last year's list")

    assert list(Patron.objects.filter(removed="").values_list("card", "document")) == [("P1001", "")]
    assert not Exclusion.objects.filter(withdrawn=False).exists()
    assert not is_refused(game, "P1001")
    assert [each["code"] for each in findings() if each["code"] != "count_unsigned"] == []
    assert "Imported 5 exclusions." in office.imports("exclusions", LIST)


@pytest.mark.parametrize("text", ["patron\nP1", "document\nK1234567", "name,dob\nAna Reyes,1975-04-30"])
def test_one_way_of_naming_people_is_enough(office, text):
    assert "Imported 1 exclusion." in office.imports("exclusions", text)


def test_a_row_that_names_nobody_or_the_wrong_person_stops_the_file(office, cage):
    cage.post("/patrons", patron="P1", date_of_birth="1980-02-03")
    rows = ["patron,name,dob,since,until", "P1,,1975-04-30,,", ",Ana Reyes,,,", "P2,,,2026-03-02,2026-03-01", "P3,,,,"]

    said = office.refused("exclusions", "\n".join(rows))

    assert "Patron P1 is stored with the date_of_birth 1980-02-03, and not 1975-04-30." in said
    assert "The row needs a card, a document, or a name with a date of birth." in said
    assert "would end on 2026-03-01, before it begins on 2026-03-02" in said
    assert "patron or document or date_of_birth" in office.refused("exclusions", "name,reason\nAna Reyes,State list")
