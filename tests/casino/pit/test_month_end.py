"""The pages for month-end."""

import re

import pytest

from casino.staff import accounts
from tests.casino.pit.reader import Reader
from tests.casino.pit.visitor import DESKTOP, PHONE
from tests.support.month_end import close_march, play_march, sign_every_day
from tests.tables.corrections.helpers import correct, void

pytestmark = pytest.mark.usefixtures("report_folder")


def test_an_auditor_finds_the_tax_and_closes_the_month(visit, clock):
    march = play_march(clock)
    accounts.change_staff(user=march.boss.user, role=None, active=None, is_admin=True)
    auditor, manager = visit(march.auditor, size=DESKTOP), visit(march.boss)
    for link in ("Reports", "Month-end", "2026-03"):
        auditor.press(link)
    auditor.sees("The tax is unknown, because no rate was set.")
    auditor.sees("These days have no nightly report yet: 2026-03-30, 2026-03-31.")

    manager.page.goto("/admin/core/house/1/change/")
    manager.page.get_by_label("Tax rate").fill("5%; 10% above 1000")
    manager.page.get_by_label("Count credit when it is collected").check()
    manager.press("Save")
    sign_every_day(march.auditor, "2026-03")
    auditor.page.reload()
    auditor.sees("Counted win is 1,779.00, taxable revenue is 1,629.00, and tax is 112.90.")
    auditor.press("Close the month")
    auditor.confirms("2026-03 is closed for good, with taxable revenue of 1,629.00 and tax of 112.90.")
    auditor.sees("Closed by auditor")
    assert auditor.flaws() == []

    correct(march.boss, march.box_counted, counted="2100")
    auditor.press("Month-end")
    auditor.press("2026-04")
    auditor.sees("Taxable revenue includes 100.00 of prior-period adjustments.")
    auditor.page.set_viewport_size(PHONE)
    assert auditor.overflow() == []


@pytest.mark.slow
def test_each_figure_links_to_entries_that_add_up_to_it_as_it_was_closed(db, clock):
    march = close_march(clock)
    correct(march.boss, march.marker_issued, amount="1200")
    reader, added_up = Reader(march.auditor), 0

    for month in ("2026-03", "2026-04"):
        page = reader.open(f"/reports/months/{month}")
        for url, words in {url: words for words, url in page.links if words != "0.00"}.items():
            if url.startswith("/") and re.fullmatch(r"−?[\d,.]+", words):
                behind = reader.open(url.partition("#")[0])
                assert behind.status == 200, url
                if "/months/" in url and "figure=" in url:
                    assert re.search(r"In all[a-z, ]* −?([\d,.]+)", behind.text)[1] == words.lstrip("−"), url
                    added_up += 1

    assert added_up == 20
    assert (
        "Report for 2026-03-31 Revision 1" in reader.follow(reader.open("/reports/months/2026-03"), "2026-03-31").text
    )
    assert reader.open("/reports/months/2026-03", figure="luck").status == 404


def test_lists_of_entries_name_the_patron_and_the_markers_and_the_journal_names_its_accounts(db, clock):
    march = close_march(clock)
    void(march.boss, march.marker_repaid)
    reader, month = Reader(march.auditor), "/reports/months/2026-03"

    issued = reader.open(month, figure="markers_issued")

    assert "Marker issued P1001, Marker 3 pit_boss" in issued.text
    assert issued.link("Marker 3") == f"/cage/markers/{march.marker_issued}"
    assert "Marker repaid P1001, Marker 1, Marker 3 dealer" in reader.open(month, figure="markers_repaid").text
    trail = reader.open("/ledger/entries", patron="P1001").text
    assert ("Buy-in P1001 dealer" in trail, "Marker payment voided P1001, Marker 3" in trail) == (True, True)
    assert "Game win 4100" in reader.open(month).text
    assert "BAC-1 Game win 4100" in reader.open("/reports/nightly/2026-03-31").text


@pytest.mark.slow
def test_a_close_is_refused_with_its_days_and_warns_if_there_is_no_rate(db, clock):
    march = play_march(clock)
    reader, url = Reader(march.auditor), "/reports/months/2026-03/close"
    assert "2026-03-30, 2026-03-31" in reader.open(url).alerts[0]

    sign_every_day(march.auditor, "2026-03")

    assert reader.open(url).alerts == ["No tax rate is set, so this month's tax will stay unknown for good."]
    assert "Close the month" not in Reader(march.boss).open("/reports/months/2026-03").text
    assert "As at the end of 2026-03-30." in reader.open("/reports/months/2026-03", as_at="2026-03-30").text
