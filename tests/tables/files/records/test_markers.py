"""Files of open markers, and the old numbers that markers keep."""

import pytest
from django.urls import reverse

from reports.models import Night
from reports.nightly import schedule
from tables.models import Patron
from tests.casino.pit.reader import Reader
from tests.support.cast import findings, give_credit, run
from tests.tables.files.records.office import upload

MARKERS = """
    number,patron,amount,since
    M-1001,P1,1500,2025-11-03
    0002,P1,300.50,2026-03-01
    7000,P2,200,2026-01-15
"""


@pytest.fixture(autouse=True)
def _in_march(clock):
    pass


def owed(staff):
    return {debt["old_number"]: (debt["marker"], debt["amount"]) for debt in staff.get("/debts")["debts"]}


def entry_of(boss, kind, nth=0):
    return [entry["id"] for entry in reversed(boss.get("/entries")["entries"]) if entry["kind"] == kind][nth]


def test_markers_keep_their_numbers_and_dates_and_pitbooks_series_passes_over_them(office, game, boss):
    assert "Control total: 3 markers in the file, owed 2,000.50." in office.imports("markers", MARKERS)
    assert owed(boss) == {"M-1001": (1, "1500.00"), "0002": (2, "300.50"), "7000": (7000, "200.00")}
    assert [(debt["since"], debt["age_days"]) for debt in boss.get("/patrons/P1")["debts"]] == [
        ("2025-11-03", 131),
        ("2026-03-01", 13),
    ]
    assert not findings(level="fault")
    give_credit("P3", "1000")
    game.sit(1, "P3")
    assert [boss.post("/tables/BAC-1/seats/1/marker", amount="10")["number"] for _ in range(2)] == [3, 4]
    assert not findings(level="fault")

    schedule.discover()
    assert not Night.objects.filter(day__lt="2026-03-14").exists()


def test_a_marker_is_paid_by_its_old_number_and_is_not_added_again_once_repaid(office, cage, boss):
    office.imports("markers", MARKERS)
    cage.post("/cage/marker-payments", patron="P1", amount="300.50", marker=2)
    cage.post("/cage/marker-payments", patron="P1", amount="1000", marker="m-1001")
    assert cage.refused("/cage/marker-payments", patron="P2", amount="1", marker="M-1001")["code"] == "unknown_marker"
    assert "Already stored: 3 markers" in office.adds_nothing("markers", MARKERS.replace("0002", "2"))
    assert owed(boss) == {"M-1001": (1, "500.00"), "7000": (7000, "200.00")}

    boss.post(f"/entries/{entry_of(boss, 'marker_repaid')}/correct", marker="M-1001", reason="The other marker")
    assert owed(boss)["M-1001"] == (1, "199.50")


def test_a_row_that_contradicts_a_stored_marker_or_is_dated_ahead_is_bad(office):
    office.imports("markers", MARKERS)
    said = office.refused(
        "markers", "number,patron,amount,since\nM-1001,P2,1500,\n2,P1,300,\n7000,P2,200,2026-01-16\n9,P1,5,2026-03-15"
    )
    assert "line 2: Marker M-1001 is stored with the patron 'P1', and not 'P2'." in said
    assert "line 3: Marker 0002 is stored with the amount 300.50, and not 300.00." in said
    assert "line 4: Marker 7000 is stored with the since 2026-01-15, and not 2026-01-16." in said
    assert "line 5: 2026-03-15 is in the future." in said


@pytest.mark.parametrize("header", ["Paid", "Balance", "Date redeemed", "Status"])
def test_a_column_that_may_say_a_marker_was_paid_stops_the_import(office, header):
    assert f"'{header}' is not read" in office.refused("markers", f"number,patron,amount,{header}\n1,P1,500,200")


def test_the_route_takes_an_old_number_so_that_a_marker_sent_twice_is_owed_once(office, cage, boss):
    marker = {"number": "M-1001", "patron": "P1", "amount": "1500", "since": "2025-11-03"}
    assert cage.post("/cage/opening-markers", **marker) == cage.post("/cage/opening-markers", **marker)
    assert cage.refused("/cage/opening-markers", **marker | {"amount": "15"})["code"] == "marker_exists"
    cage.post("/cage/opening-markers", patron="P2", amount="200", note="Old number 7000")
    assert "Imported 1 marker.\nAlready stored: 2 markers." in office.imports("markers", MARKERS)
    # Marker 2 is by now the one that was entered with no number.
    assert owed(boss) == {"M-1001": (1, "1500.00"), None: (2, "200.00"), "0002": (3, "300.50")}


def test_pages_show_find_and_take_old_numbers_through_a_correction(office, boss, cage, pages):
    office.imports("markers", MARKERS)
    entry = boss.post(f"/entries/{entry_of(boss, 'marker_issued')}/correct", amount="1600", reason="Misread")
    cage.post("/cage/marker-payments", patron="P1", amount="5", marker="M-1001")
    client = pages(boss)
    for name, query in (("markers", "number"), ("debts", "number"), ("payments", "marker")):
        found = client.get(reverse(name), {query: "m-1001"}).text
        assert "Marker M-1001" in found
        assert "Marker 7000" not in found
    assert "Marker M-1001" in client.get(reverse("marker", args=[entry["replacement"]["id"]])).text
    payment = entry_of(boss, "marker_repaid")
    assert "Marker M-1001" in client.get(reverse("receipt", args=[payment])).text
    assert 'value="M-1001"' in client.get(reverse("correct-entry", args=[payment])).text
    assert "Marker M-1001" in run("month_end", "2026-03")


@pytest.mark.slow
def test_undoing_voids_corrected_markers_too_and_the_file_gets_its_numbers_back(office, boss):
    office.imports("markers", MARKERS)
    boss.post(f"/entries/{entry_of(boss, 'marker_issued', 2)}/correct", amount="250", reason="Misread")
    office.undo(boss)
    assert owed(boss) == {}
    assert not findings()
    office.imports("markers", MARKERS)
    assert owed(boss) == {"M-1001": (3, "1500.00"), "0002": (2, "300.50"), "7000": (7000, "200.00")}
    assert not findings()


def test_a_voided_marker_cannot_be_put_back_once_it_has_been_brought_in_again(office, boss):
    office.imports("markers", MARKERS)
    void = boss.post(f"/entries/{entry_of(boss, 'marker_issued')}/void", reason="Not ours")["void"]["id"]
    boss.post("/cage/opening-markers", number="M-1001", patron="P1", amount="1500")
    assert boss.refused(f"/entries/{void}/void", reason="Put it back")["code"] == "already_replaced"


def test_the_form_for_a_debt_from_before_pitbook_takes_a_markers_old_number_once(cage):
    cage.post("/patrons", patron="P1")
    teller, form = Reader(cage), reverse("opening-balance", args=[Patron.objects.get().pk])
    teller.do(form, amount="70", number="M-7")
    assert "already stored, so nothing is added" in teller.do(form, amount="70", number="m-7").text
    assert owed(cage) == {"M-7": (1, "70.00")}


def test_a_marker_that_was_paid_or_written_off_refuses_the_undoing_by_name(office, cage, boss):
    office.imports("markers", MARKERS)
    cage.post("/cage/marker-payments", patron="P1", amount="5")
    boss.post(f"/debts/{boss.get('/patrons/P2')['debts'][0]['id']}/write-off", reason="Gone")
    said = office.cannot_undo()
    assert "(marker repaid) on marker M-1001" in said
    assert "(written off) on marker 7000" in said


def test_one_person_cannot_give_up_a_large_debt_by_undoing_its_import(office, cage, boss):
    upload("markers", "number,patron,amount\n1,P1,50000", cage)
    assert "above the approval limit of 10,000.00" in office.cannot_undo(boss)
    office.undo()
    assert owed(boss) == {}


def test_a_marker_with_no_number_that_is_sent_twice_is_owed_once(cage):
    marker = {"patron": "P1", "amount": "1500", "since": "2025-11-03"}
    cage.post("/cage/opening-markers", **marker)
    assert cage.refused("/cage/opening-markers", **marker)["code"] == "marker_exists"
    assert cage.post("/cage/opening-markers", **marker, note="The second that night")["marker"] == 2
    assert cage.refused("/cage/opening-markers", **marker, note="The second that night")["code"] == "marker_exists"


def test_a_voided_marker_comes_back_only_if_its_row_changes_or_its_import_is_undone(office, boss):
    text = "number,patron,amount\nM-1,P1,500"
    office.imports("markers", text)
    boss.post(f"/entries/{entry_of(boss, 'marker_issued')}/void", reason="Paid long ago")
    assert "then voided is not brought back (line 2)" in office.adds_nothing("markers", text)
    assert "Would import 1 marker" in office.imports("markers", f"{text}0", "--dry-run")
    office.undo()
    assert "Imported 1 marker" in office.imports("markers", text)


def test_a_spreadsheets_subtotals_are_passed_over_and_a_note_of_payment_is_not(office):
    text = "number,patron,amount,notes\n1,P1,500,{}\n,P1 Total,500,\n2,P2,5,\n,P2 Total,5,\n,Grand Total,505,"
    assert "it says 'PAID'" in office.refused("markers", text.format("PAID 3/4"))
    assert "2 markers in the file, owed 505.00" in office.imports("markers", text.format("Unpaid"))


def test_a_card_that_the_imported_patrons_lack_is_a_bad_row(office):
    office.imports("patrons", "patron,name\nP1,Mei Chan")

    assert "line 4: No patron has the card 'P2'." in office.refused("markers", MARKERS)
