"""The nightly report's pages: reviewing, signing, revisions, alerts and downloads."""

import csv
import json
from io import BytesIO, StringIO

import pytest
from openpyxl import load_workbook

from reports import alerts
from reports.models import Review, SignOff
from reports.nightly import jobs
from tables.models import Hand
from tests.pages.reader import Reader
from tests.pages.scene import UNSHUFFLED
from tests.support.cast import BANKER_WINS

NIGHT = "/reports/nightly/2026-03-14"
ALERT = "Shoe 1 at BAC-1"


@pytest.fixture
def hand_id(clock, report_folder, game):
    """The only hand with a bet on it, in a reported day with an alert, an unsigned count and a missing one."""
    game.sit(1, "P1001")
    dealt = game.deal(BANKER_WINS, (1, "banker", "2000"))["id"]
    for cards in UNSHUFFLED:
        game.deal(cards)
    clock("15 06:30")
    jobs.run_due_work()
    return dealt


def review_the_rest(reader):
    form = reader.open(f"{NIGHT}/review")
    return reader.do(form.url, items=form.offered["items"], verdict="explained", note="Seen on camera")


def sign(reader, page):
    return reader.do(page.link("Sign the day off"))


def test_an_auditor_explains_or_clears_each_item_and_then_signs(hand_id, auditor, boss):
    reader = Reader(auditor)
    night = reader.follow(reader.open("/"), "2026-03-14")
    assert "Sign the day off" not in night.text
    assert reader.open(f"{NIGHT}/sign-off/1").alerts == ["Explain or clear 3 more items of 2026-03-14 first."]

    form = reader.follow(night, "Explain or clear (3)")
    unticked = reader.send(form, verdict="cleared", note="Signed on <b>paper</b>")
    assert (unticked.alerts[-1], unticked.values["note"]) == ("Tick at least one.", ["Signed on <b>paper</b>"])
    night = reader.send(unticked, items=form.offered["items"][1])
    assert "2 items are left to review." in night.text
    assert "Cleared, auditor: Signed on <b>paper</b>" in night.text
    assert len(reader.follow(night, "Explain or clear (2)").offered["items"]) < len(form.offered["items"])

    night = sign(reader, review_the_rest(reader))
    assert "Signed off by auditor at 2026-03-15 06:30:00." in night.text
    assert "Sign the day off" not in night.text
    assert reader.open(f"{NIGHT}/review").alerts == ["Nothing is left to review."]
    signature = reader.follow(night, f"Entry {SignOff.objects.get().pk}")
    assert signature.link("Open its record") == f"{NIGHT}?revision=1"
    read_only = Reader(boss).open(NIGHT).text
    assert "Explained, auditor: Seen on camera" in read_only
    assert "Explain or clear" not in read_only


def test_a_revision_shows_what_changed_and_needs_signing_again(hand_id, auditor, boss):
    reader = Reader(auditor)
    sign(reader, review_the_rest(reader))
    boss.post(f"/hands/{hand_id}/void", reason="Dealt out of turn")
    jobs.run_due_work()

    night = reader.open(NIGHT)
    assert "Revision 1 was signed off. This one needs signing again." in night.text
    assert "Hand voided BAC-1 boss Dealt out of turn" in night.text
    assert "BAC-1 Actual win −1,900.00 0.00" in night.text
    assert "Dealt out of turn" in reader.follow(night, "Hand voided").text
    earlier = reader.open(NIGHT + night.link("Read revision 1"))
    assert "This revision has been superseded." in earlier.text
    assert "Handle 2,000.00" in earlier.text
    assert "Explain or clear" not in earlier.text

    assert "To sign" in reader.open("/reports/nightly").text
    assert "needs signing again" not in sign(reader, night).text
    assert "To sign" not in reader.open("/reports/nightly").text
    assert [signature.report.revision for signature in SignOff.objects.order_by("pk")] == [1, 2]


def test_an_alert_leads_to_its_hands_and_leaves_the_floor_once_reviewed(hand_id, auditor, boss):
    pit, office = Reader(boss), Reader(auditor)
    alert = pit.follow(pit.open("/floor"), "Evidence")
    assert ALERT in alert.text
    assert "Chance in fair play" in alert.text
    run = list(Hand.objects.filter(number__gt=1).order_by("pk").values_list("pk", flat=True))
    assert [alert.link(f"BAC-1, shoe 1, hand {number}") for number in (2, 3)] == [f"/hands/{pk}" for pk in run]
    assert {f"/hands/{pk}" for pk in run} <= {url for _words, url in pit.follow(alert, "See the hands").links}
    assert "To review" in pit.open("/reports/alerts").text

    reviewed = office.do(office.open(alert.url).link("Explain or clear"), verdict="cleared", note="Shoe replaced")
    assert reviewed.url == alert.url
    assert "Cleared, auditor, 2026-03-15 06:30:00: Shoe replaced" in reviewed.text
    assert Review.objects.get().alert is not None
    assert "Reviewed" in pit.open("/reports/alerts").text
    assert ALERT not in pit.open("/floor").text


def test_a_run_of_cards_reaches_the_floor_during_the_shoe(clock, game, auditor):
    for cards in UNSHUFFLED:
        game.deal(cards)
    alerts.watch_shoes()
    reader = Reader(auditor)
    alert = reader.follow(reader.open("/floor/tables/BAC-1"), "Evidence")
    assert ALERT in alert.text
    assert "An auditor reviews this in the day's report, once the day has ended." in alert.text


@pytest.mark.parametrize("url", [NIGHT, "/reports?first=2026-03-14&last=2026-03-14"])
def test_every_download_holds_the_report(hand_id, auditor, url):
    reader = Reader(auditor)
    page = reader.open(url)

    def download(words, ending):
        response = reader.client.get(url.partition("?")[0] + page.link(words))
        assert response["Content-Disposition"].startswith("attachment;")
        assert response["Content-Disposition"].endswith(f'.{ending}"')
        return response.content

    def rows(words):
        return list(csv.DictReader(StringIO(download(words, "csv").decode("utf-8-sig"))))

    assert download("PDF", "pdf").startswith(b"%PDF")
    workbook = load_workbook(BytesIO(download("XLSX", "xlsx")))
    assert -1900 in [value for sheet in workbook for row in sheet.values for value in row]
    assert rows("CSV")[0]["actual_win"] == "-1900.00"
    assert json.loads(download("JSON", "json"))["totals"]["actual_win"] == "-1900.00"
    assert "-1,900.00" in download("Text", "txt").decode()
    if url == NIGHT:
        assert ("game_win", "2000.00") in [(line["account"], line["debit"]) for line in rows("Journal")]
    assert reader.client.get(url.partition("?")[0], {"download": "doc"}).status_code in (400, 404)


def test_every_period_is_shown_by_every_grouping(hand_id, auditor):
    reader = Reader(auditor)
    for period in ("", "month_to_date", "year_to_date"):
        for by, row in {"table": "BAC-1", "dealer": "dealer", "bet": "Banker", "patron": "P1001"}.items():
            assert f"{row} " in reader.open(NIGHT, period=period, by=by).text.partition("Play ")[2], (period, by)
    assert [reader.open(url).status for url in (f"{NIGHT}?revision=2", f"{NIGHT}?by=x", "/reports/alerts/99")] == [
        404
    ] * 3
