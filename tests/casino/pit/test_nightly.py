"""The nightly report's pages: reviewing, signing, revisions, alerts and downloads."""

import csv
import json
from io import BytesIO, StringIO

import pytest
from openpyxl import load_workbook

from casino.pit import hold_view
from reports import alerts
from reports.models import Review, SignOff
from reports.nightly import jobs
from tables.models import Hand
from tests.casino.pit.reader import Reader
from tests.casino.pit.scene import UNSHUFFLED
from tests.support.cast import BANKER_WINS, PLAYER_WINS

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


@pytest.mark.slow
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


@pytest.mark.slow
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


@pytest.mark.slow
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


@pytest.mark.slow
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


@pytest.mark.slow
def test_every_period_is_shown_by_every_grouping(hand_id, auditor):
    reader = Reader(auditor)
    for period in ("", "month_to_date", "year_to_date"):
        for by, row in {"table": "BAC-1", "dealer": "dealer", "bet": "Banker", "patron": "P1001"}.items():
            assert f"{row} " in reader.open(NIGHT, period=period, by=by).text.partition("Play ")[2], (period, by)
    assert [reader.open(url).status for url in (f"{NIGHT}?revision=2", f"{NIGHT}?by=x", "/reports/alerts/99")] == [
        404
    ] * 3


@pytest.mark.slow
def test_an_out_of_date_report_says_so_and_offers_a_revision(clock, report_folder, game, boss, auditor):
    game.sit(1)
    lost = game.deal(PLAYER_WINS, (1, "banker", "200"))["id"]
    clock("15 20:00")
    game.close()
    clock("16 07:00")
    jobs.run_due_work()
    boss.post(f"/hands/{lost}/void", reason="Never dealt", chips="record_wrong")
    reader = Reader(auditor)
    assert "A revision is on its way." in reader.open(NIGHT).text
    jobs.run_due_work()

    night = reader.follow(reader.open("/reports/nightly", state="out_of_date"), "2026-03-15")
    assert "Out of date: an earlier day has changed" in night.text
    assert "Sign the day off" not in night.text
    assert "Ask for a revision" in reader.open("/reports/nightly/2026-03-15/sign-off/1").alerts[0]
    night = reader.do(night.link("Ask for a revision"))
    assert "A revision is on its way." in night.text
    jobs.run_due_work()

    night = reader.open("/reports/nightly/2026-03-15")
    assert "Out of date" not in night.text
    assert "Month to date Total Actual win 200.00 0.00" in night.text
    assert "Nothing matches." in reader.open("/reports/nightly", state="out_of_date").text


@pytest.mark.slow
def test_the_csv_is_of_the_period_and_grouping_on_screen(hand_id, auditor):
    reader = Reader(auditor)
    response = reader.client.get(NIGHT + reader.open(NIGHT, period="month_to_date", by="patron").link("CSV"))
    rows = list(csv.DictReader(StringIO(response.content.decode("utf-8-sig"))))
    assert [(row["key"], row["row_type"], row["from"]) for row in rows] == [
        ("P1001", "patron", "2026-03-01"),
        ("Total", "total", "2026-03-01"),
    ]
    assert "hold-2026-03-14-r1-month-to-date-by-patron.csv" in response["Content-Disposition"]


@pytest.mark.slow
def test_reports_and_alerts_can_be_searched(hand_id, auditor):
    def finds(url, **query):
        return "Nothing matches." not in Reader(auditor).open(url, **query).text

    nights, alerts = "/reports/nightly", "/reports/alerts"
    assert finds(nights, first="2026-03-14", last="2026-03-14", state="to_sign")
    assert finds(alerts, words="bac-1 shoe", state="open", last="2026-03-14")
    for url, query in [
        *((nights, query) for query in ({"first": "2026-03-15"}, {"state": "signed"}, {"last": "soon"})),
        *((alerts, query) for query in ({"words": "BAC-2"}, {"state": "reviewed"}, {"words": "a" * 201})),
    ]:
        assert not finds(url, **query), query


@pytest.mark.slow
@pytest.mark.parametrize("url", [f"{NIGHT}?revision=1", "/reports/findings?day=2026-03-14"])
def test_findings_can_be_paged_and_searched(clock, report_folder, game, boss, auditor, url, monkeypatch):
    monkeypatch.setattr(hold_view, "PER_PAGE", 8)
    for chips in range(1, 11):
        boss.post("/tables/BAC-1/fills", chips={"100": chips})
    clock("15 07:00")
    jobs.run_due_work()
    reader, path = Reader(auditor), url.partition("?")[0]

    first = reader.open(url)
    second = reader.open(path + first.link("Next page"))
    assert (first.text.count("never received"), second.text.count("never received")) == (6, 4)
    found = reader.open(
        path, **{name: first.values[name][0] for name in first.values.keys() & {"day", "revision"}}, q="FILL 700.00"
    )
    assert (found.text.count("never received"), "Fill 7" in found.text) == (1, True)


@pytest.mark.slow
def test_a_review_entry_says_which_day_finding_and_verdict(hand_id, auditor, boss):
    stored = auditor.get(NIGHT)["report"]
    finding = stored["findings"][0]
    auditor.post(f"{NIGHT}/reviews", items=[finding["id"]], verdict="cleared", note="Signed on paper")
    auditor.post(f"/counts/{finding['entry_id']}/sign")
    jobs.run_due_work()

    entry = Reader(boss).open(f"/ledger/entries/{Review.objects.get().pk}")

    assert f"Item reviewed BAC-1: {finding['message']} Verdict Cleared Why Signed on paper" in entry.text
    assert entry.link("2026-03-14, revision 1") == f"{NIGHT}?revision=1"
