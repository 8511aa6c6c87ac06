"""Moving a casino in through the pages, and the page of imports."""

import io
import re
from datetime import date

import pytest
from openpyxl import load_workbook

from casino.staff import accounts
from casino.staff.models import User
from reports.nightly import jobs
from reports.reconciliation.books import reconcile
from tables.files.records import KINDS
from tables.models import Hand, Import, MarkerPayment, Patron
from tests.casino.pit.reader import Reader
from tests.casino.pit.test_entrance import FIRST
from tests.casino.pit.test_upload import GOOD
from tests.casino.pit.uploads import bring_in, check, read_as, workbook
from tests.support.cast import Staff

PATRONS = "card,name,limit\n0041,Mei Chan,5000\n0042,Ana Reyes,2500\n"
MARKERS = "number,patron,amount,since\nM-1,0041,1500,2025-11-03\n"


@pytest.fixture
def reader(boss, report_folder):
    accounts.change_staff(user=boss.user, role=None, active=None, is_admin=True)
    return Reader(boss)


def slips(page):
    """The first passwords on a page, by name."""
    return dict(re.findall(r"<b><bdi[^>]*>(.*?)</bdi>.*?<code>(.*?)</code>", page.html))


@pytest.mark.slow
def test_a_casino_goes_from_its_spreadsheets_to_its_first_nightly_report(db, clock, report_folder):
    clock("14 12:00")
    boss = Reader(HTTP_HOST="localhost")
    steps = boss.send(boss.open("/welcome"), **FIRST)
    assert steps.text.count("None yet") == 10

    def send(button, content):
        return bring_in(boss, content, page=boss.follow(boss.open(steps.url), button))

    send("Import tables", workbook(Floor=[["Table No.", "Type", "Min", "Max"], ["BAC-1", "Mini", 25, 5000]]))
    staff = send("Import staff", "Employee;Position\nLeo;Cashier\nIris;Auditor\n")
    assert "2 people cannot sign in yet." in staff.text
    assert "pitbook " not in staff.text
    passwords = slips(boss.send(boss.follow(staff, "Give first passwords")))
    send("Import patrons", PATRONS)
    send("Import markers", MARKERS)
    history = send("Import history", "Date,Table,Drop,Win\n2026-02-27,BAC-1,48200,7350\n2026-02-28,BAC-1,30000,-1200\n")
    assert (history.url, "6,150.00" in history.text) == ("/reports?first=2026-02-27&last=2026-02-28", True)
    send("Import ratings", "table,card,start,end,avg bet\nBAC-1,0041,2026-02-27 20:00,2026-02-27 21:30,100\n")
    send("Import a hand log", "table,day,winner\nBAC-1,2026-03-13,B\n")
    assert boss.do(boss.open(steps.url).link("Open BAC-1"), chips_10000="300").url == steps.url
    clock("15 06:30")
    jobs.run_due_work()

    boss.client.force_login(User.objects.get(username="first"))
    assert re.findall('tag good">(.*?)<', boss.open(steps.url).html) == [
        "1 table",
        "3 accounts",
        "2 patrons, credit limits 7,500.00",
        "1 marker, 1,500.00 owed",
        "2 table-days, win 6,150.00",
        "1 rating, average bets 100.00",
        "1 hand, stakes 0.00",
        "1 of 1 table opened",
        "Built for 2026-03-14",
    ]
    auditor = Reader()
    report = auditor.open(boss.open(steps.url).link("Read it"))
    report = auditor.send(report, username="Iris", password=passwords["Iris"])
    assert (report.url, report.status) == ("/reports/nightly/2026-03-14", 200)
    assert [each.code for each in reconcile(date(2026, 3, 14)).findings if each.level == "fault"] == []


def test_the_control_total_must_be_ticked(reader):
    page = check(reader, PATRONS, "patrons")
    assert "Patrons in the file 2 Total credit limits 7,500.00 New 2" in page.text
    assert "First tick the figures" in reader.send(page, store="all").alerts[0]
    assert not Patron.objects.exists()

    assert "Imported 2 patrons." in reader.send(page, store="all", ticked="on").text
    assert "All of this file is stored already" in check(reader, PATRONS, "patrons").text


def test_a_missing_column_is_asked_for_and_no_record_is_skipped(reader):
    page = check(reader, MARKERS.replace("amount", "Saldo") + "M-2,0041,lots,2025-11-04\n", "markers")
    assert "Choose a column for: Amount." in page.text

    page = reader.send(page, **read_as({"Saldo": "amount"}))
    assert "Line 3 The amount 'lots' is not a number." in page.text
    assert 'name="store"' not in page.html
    reader.send(page, store="good", ticked="on")
    assert not Import.objects.exists()


def test_limits_that_will_wait_are_pointed_out_before_and_after(reader, clock):
    clock("14 12:00")
    large = PATRONS.replace("5000", "50000")
    page = check(reader, large, "patrons")
    assert "Credit limits above 10,000.00 wait" in page.text
    assert "Nobody could approve them yet" in page.text

    accounts.set_password(user=Staff("clerk", "cage").user, password=FIRST["password"])
    assert "Nobody could approve" not in check(reader, large, "patrons").text
    request = reader.follow(bring_in(reader, large, "patrons"), "See the request")
    assert "from 0.00 to 50,000.00" in request.text


@pytest.mark.parametrize("kind", KINDS)
def test_a_template_has_the_columns_that_its_page_reads_and_no_row(reader, kind):
    for file_format in ("csv", "xlsx"):
        content = reader.client.get(f"/floor/import/{kind}", {"download": file_format}).content
        page = check(reader, content, kind)
        assert page.alerts[0].startswith("The file has a header, but no ")
        assert "Not read" not in page.text


def test_a_template_keeps_a_cards_zeros_and_a_names_letters(reader):
    csv, xlsx = (reader.client.get("/floor/import/patrons", {"download": each}).content for each in ("csv", "xlsx"))
    assert csv.startswith(b"\xef\xbb\xbfpatron,name,credit_limit,")
    columns = load_workbook(io.BytesIO(xlsx)).active.column_dimensions
    assert [columns[letter].number_format for letter in "ABCD"] == ["@", "@", "General", "yyyy-mm-dd"]


def test_only_someone_who_manages_staff_imports_them_or_gives_passwords(boss, dealer, report_folder):
    reader = Reader(boss)
    assert "Import staff" not in reader.open("/floor/move-in").text
    assert reader.open("/floor/import/staff").status == 403
    assert reader.client.post("/floor/move-in/passwords", {"staff": dealer.user.key}).status_code == 403


def test_a_first_password_goes_only_to_those_who_are_ticked_and_have_none(reader, dealer, cage, auditor):
    page = reader.open("/floor/move-in/passwords")
    accounts.set_password(user=cage.user, password=FIRST["password"])

    given = slips(reader.send(page, staff=[dealer.user.key, cage.user.key]))

    assert list(given) == [dealer.user.username]
    assert slips(reader.send(page, staff=[dealer.user.key])) == {}
    assert User.objects.get(pk=dealer.user.pk).check_password(given[dealer.user.username])
    assert not User.objects.get(pk=auditor.user.pk).has_usable_password()


@pytest.mark.slow
def test_an_import_is_listed_with_what_it_stored_and_undone_with_a_reason(reader, auditor):
    bring_in(reader, GOOD, name="<i>night.csv")
    number, office = Import.objects.get().pk, Reader(auditor)
    listed = office.open("/ledger/imports")
    assert "boss <i>night.csv 1 hand, stakes 200.00 Stored" in listed.text
    assert "Undo" not in listed.text
    its_page = office.follow(listed, f"Import {number}")
    assert "−190.00" in office.follow(its_page, "Hold report for 2026-03-14").text
    trail = office.follow(its_page, "Its entries in the audit trail")
    assert f"/ledger/entries/{Hand.objects.get().pk}" in trail.html
    assert f'/ledger/entries/{number - 1}"' not in trail.html

    form = reader.follow(reader.open("/ledger/imports"), "Undo")
    assert not reader.send(form).promised
    promise = reader.send(form, reason="Wrong day")
    assert "is undone, with all that it stored: 1 hand, stakes 200.00." in promise.text
    assert Hand.objects.standing().exists()
    assert "Undone by boss Reason Wrong day" in reader.confirm(promise).text
    assert not Hand.objects.standing().exists()
    assert "has already been undone" in reader.open(form.url).alerts[0]


def test_a_refusal_to_undo_links_to_what_depends_on_the_import(reader, cage):
    bring_in(reader, MARKERS, "markers")
    cage.post("/cage/marker-payments", patron="0041", amount="100")

    refusal = reader.follow(reader.open("/ledger/imports"), "Undo")

    assert "later records depend on it" in refusal.alerts[0]
    assert f"/ledger/entries/{MarkerPayment.objects.get().pk}" in [url for _words, url in refusal.links]


def test_records_of_a_later_import_that_are_in_the_way_are_named_as_that_import(reader):
    bring_in(reader, "code,kind,min,max\nA,mini,5,50\nB,mini,5,50\n", "tables")
    bring_in(reader, "day,table,drop,win\n2026-02-27,A,10,1\n2026-02-27,B,10,1\n", "history", name="days.csv")
    tables, history = Import.objects.order_by("pk").values_list("pk", flat=True)

    refusal = reader.open(f"/ledger/imports/{tables}/undo")

    assert refusal.link(f"Import {history} (days.csv)") == f"/ledger/imports/{history}"
    assert refusal.text.count("days.csv") == 1
