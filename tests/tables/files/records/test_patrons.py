"""Files of patrons, and through them what every kind of record file shares."""

from datetime import date
from io import BytesIO

import pytest
from openpyxl import Workbook

from casino.core.errors import DomainError
from tables.approvals.requests import waiting
from tables.files.imports.listing import list_imports
from tables.files.records import KINDS, store_records
from tables.models import Patron
from tests.support.cast import findings
from tests.tables.files.records.office import check, upload

PATRONS = """
    patron,name,credit_limit
    P1001,陈大文,"5,000.00"
    P1002,José Müller,
    0042,Ann Lee,250.50
"""


def test_patrons_are_imported_once_with_a_count_and_a_control_total(office, cage):
    assert "Would import 3 patrons." in office.adds_nothing("patrons", PATRONS, "--dry-run")
    assert office.imports("patrons", PATRONS).startswith(
        "Imported 3 patrons.\nControl total: 3 patrons in the file, credit limits 5,250.50.\n"
    )
    assert (cage.get("/patrons/p1001")["name"], cage.get("/patrons/0042")["credit_left"]) == ("陈大文", "250.50")
    assert "Imported 0 patrons.\nAlready stored: 3 patrons." in office.adds_nothing("patrons", PATRONS)
    assert not findings()


def test_a_row_may_fill_in_what_is_blank_but_not_contradict_what_is_stored(office, game, cage):
    game.sit(1, "P1001")
    cage.post("/patrons", patron="P1002", name="MULLER, Jose", credit_limit="0")
    assert "Imported 1 patron.\nDetails filled in: 1 patron.\nAlready stored: 1 patron." in office.imports(
        "patrons", PATRONS
    )
    assert cage.get("/patrons/P1001")["credit_limit"] == "5000.00"

    said = office.refused("patrons", "patron,name,credit_limit\nP1001,Other,\nP1002,,100\nP9,New,5")
    assert "line 2: Patron P1001 is stored with the name '陈大文', and not 'Other'." in said
    assert "line 3: Patron P1002 is stored with the credit_limit 0.00, and not 100.00." in said
    assert not Patron.objects.filter(card="P9").exists()
    assert not findings(level="fault")


def test_rows_are_checked_against_each_other_and_errors_are_grouped(office):
    rows = [f"Q{n},A,lots" for n in range(40)]
    said = office.refused("patrons", "\n".join(["patron,name,credit_limit", "P1,A,5", "p1,A,6", ",B,7", *rows]))
    assert "line 3: Line 2 has the same patron, but differs in its" in said
    assert "line 4: The row has no patron." in said
    assert "and 35 more rows like these, 40 in all" in said
    assert "Control total: 1 patron in the file, credit limits 5.00" in office.imports(
        "patrons", "patron,name,credit_limit\nP1,A,5\nP1,A,5"
    )


@pytest.mark.parametrize("label", ["Total", "Grand total (2 patrons)", "合计", ""])
def test_a_files_own_total_is_compared_and_never_becomes_a_patron(office, label):
    text = f"Card No.,Name,Limit\nP1,A,100\nTOTAL-2,B,250\n{label},,%s\n-----\nEnd of report,,"
    assert "line 4: The file's total of credit limits is 450.00, but its rows add up to 350.00" in office.refused(
        "patrons", text % 450
    )
    assert "own total of credit limits agrees" in office.imports("patrons", text % 350)
    assert sorted(Patron.objects.values_list("card", flat=True)) == ["P1", "TOTAL-2"]


@pytest.mark.parametrize(
    ("header", "cell"), [("Status", "Closed"), ("Front money", "700"), ("Other", "$20"), ("Self-excluded", "Y")]
)
def test_an_unread_column_that_may_matter_stops_the_import_until_it_is_waved_through(office, header, cell):
    text = f"patron,phone,{header}\nP1,555 0100,{cell}"
    assert f"The column '{header}' is not read" in office.refused("patrons", text)
    assert "Imported 1 patron" in office.imports("patrons", text, "--ignore", header)


def test_amounts_in_another_currency_are_refused(office):
    assert "in 'HKD'" in office.refused("patrons", "patron,Limit (HKD)\nP1,5")
    assert "line 2: The amount is in 'EUR'" in office.refused("patrons", "patron,limit,currency\nP1,5,EUR")


def test_a_workbook_with_its_own_headers_keeps_cards_as_they_are_shown(office):
    book = Workbook()
    for row in (["Player list"], ["Member No", "Surname", "First name", "DOB", "Passport", "Credit line"]):
        book.active.append(row)
    book.active.append([42, "Chan", "Mei", date(1961, 4, 30), "K 123456", 1250.5])
    book.active["A3"].number_format = "000000"
    book.save(file := BytesIO())
    office.imports("patrons", file.getvalue())
    assert Patron.objects.values_list("card", "name", "born_on", "document_key", "credit_limit_minor").get() == (
        *("000042", "Mei Chan", date(1961, 4, 30), "k123456", 1250_50),
    )


def test_two_imports_that_were_checked_at_the_same_time_add_each_patron_once(db, cage):
    first, second, other = check("patrons", PATRONS), check("patrons", PATRONS), check("patrons", "card,name\n0042,Bo")
    assert [store_records(each, None, file_name="p.csv").new for each in (first, second)] == [3, 0]
    with pytest.raises(DomainError, match=r"changed while the file was being checked.* line 2: Patron 0042"):
        store_records(other, None, file_name="q.csv")


def test_large_limits_in_an_upload_wait_under_one_approval_and_a_command_needs_none(office, cage, boss, dealer):
    text = "patron,credit_limit\nP1,500\nP2,20000\nP3,30000"
    with pytest.raises(DomainError, match="It takes the pit boss or cage role"):
        check("patrons", text, dealer)
    (remark,) = upload("patrons", text, cage).remarks
    assert [cage.get(f"/patrons/P{n}")["credit_limit"] for n in (1, 2, 3)] == ["500.00", "0.00", "0.00"]
    assert upload("patrons", text, cage).already_stored == 3

    (request,) = boss.get("/approvals")["approvals"]
    assert f"request {request['id']}: 2 credit limits" in remark
    boss.post(f"/approvals/{request['id']}/approve")
    office.imports("patrons", f"{text}\nP4,90000")
    assert [cage.get(f"/patrons/P{n}")["credit_limit"] for n in (3, 4)] == ["30000.00", "90000.00"]


def test_a_file_that_is_too_long_or_has_no_rows_is_refused(office, monkeypatch):
    monkeypatch.setattr(KINDS["patrons"], "most_rows", 2)
    assert "A file holds up to 2 patrons; split it." in office.refused("patrons", PATRONS)
    assert "has a header, but no patrons" in office.refused("patrons", "patron,name")


def test_the_templates_import_as_they_are_in_their_order(office, clock):
    for name, kind in KINDS.items():
        assert f"Imported 1 {kind.noun}." in office.imports(name, kind.template().encode())
    assert not findings()


@pytest.mark.slow
def test_undoing_frees_new_cards_and_blanks_what_was_filled_in_unless_it_was_set_since(office, game, cage):
    game.sit(1, "P1001")
    game.sit(2, "0042")
    office.imports("patrons", PATRONS)
    assert list_imports()[0].stored == "3 patrons, credit limits 5,250.50"
    cage.post("/patrons", patron="0042", credit_limit="900")
    office.undo()
    kept = Patron.objects.filter(removed="").order_by("card").values_list("card", "name", "credit_limit_minor")
    assert list(kept) == [("0042", "", 900_00), ("P1001", "", 0)]
    assert "Imported 1 patron.\nDetails filled in: 2 patrons." in office.imports(
        "patrons", PATRONS.replace("250.50", "900")
    )
    assert not findings(level="fault")


def test_a_patron_who_has_since_played_or_borrowed_keeps_the_import_from_being_undone(office, game, boss):
    game.sit(1, "P1001")
    office.imports("patrons", PATRONS)
    game.sit(2, "P1002")
    boss.post("/tables/BAC-1/seats/1/marker", amount="100")
    said = office.cannot_undo()
    assert "(marker issued) of patron P1001" in said
    assert "(patron sat) of patron P1002" in said


@pytest.mark.parametrize("is_approved", [False, True])
def test_undoing_an_upload_takes_back_its_large_limits_whether_they_wait_or_were_approved(
    office, cage, boss, is_approved
):
    cage.post("/patrons", patron="P1")
    upload("patrons", "patron,credit_limit\nP1,20000\nP2,30000", cage)
    (request,) = boss.get("/approvals")["approvals"]
    if is_approved:
        boss.post(f"/approvals/{request['id']}/approve")
    office.undo(boss)
    assert list(Patron.objects.filter(removed="").values_list("card", "credit_limit_minor")) == [("P1", 0)]
    assert not waiting().exists()
    assert not findings(level="fault")


@pytest.mark.parametrize("footer", ["Confidential", "VIP", "Count: 2", "Prepared by,J Smith", "Report Total,,5100"])
def test_a_footer_is_no_card(office, footer):
    said = office.imports("patrons", f"patron,name,credit_limit,State\nP1,Mei,5000,NV\nP2,Al,100,CA\n{footer}")
    assert "passed over (line 4)" in said
    assert "2 patrons in the file, credit limits 5,100.00" in said


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("patron,name,limit\nP1,Mei,5000\nP2,Al,100\nAverage,,2550", "'Average' is unlike the other cards"),
        ("patron,name,Line\nP1,Mei,5000", "'Line' is not read, but it may hold money"),
        ("patron,name,Notes\nP1,Mei,Self-excluded in May", "it says 'excluded'"),
    ],
)
def test_what_may_be_a_sum_a_limit_or_an_exclusion_is_asked_about(office, text, cause):
    assert cause in office.refused("patrons", text)
