"""A stored report that the books no longer match says so, cannot be signed, and is revised."""

import io
from types import SimpleNamespace

import pytest
from openpyxl import load_workbook
from pypdf import PdfReader

from reports.models import StoredReport
from reports.nightly import compose, statement
from reports.nightly.jobs import run_due_work
from tests.casino.pit.reader import Reader
from tests.support.cast import BANKER_WINS, PLAYER_WINS, Game, Staff, explain_everything, run
from tests.support.recordings import recorded

pytestmark = pytest.mark.usefixtures("blank_documents")

DAYS = ("2026-03-29", "2026-03-30", "2026-03-31")


def built():
    return [(report.day.day, report.revision) for report in run_due_work()]


def read(staff, day, **query):
    return staff.get(f"/reports/nightly/{day}", **query)


def out_of_date(staff):
    return [read(staff, day)["out_of_date"] for day in DAYS]


def sign(auditor, day):
    explain_everything(auditor, day)
    auditor.post(f"/reports/nightly/{day}/sign-off", revision=read(auditor, day)["revision"])


def words_in(folder, stem):
    """What each file for people says."""
    pdf = " ".join(page.extract_text() for page in PdfReader(folder / f"{stem}.pdf").pages)
    book = load_workbook(io.BytesIO((folder / f"{stem}.xlsx").read_bytes()))
    cells = " ".join(str(value) for sheet in book for row in sheet.values for value in row if value)
    return [" ".join(text.split()) for text in (pdf, cells, (folder / f"{stem}.txt").read_text())]


@recorded
def play_to_the_months_end(clock):
    """Three counted days, all reported. The house wins 9,000.00 and pays 95.00 on the 29th, and wins 100.00 after."""
    clock("29 20:00")
    game = Game("BAC-1", Staff("night boss", "pit_boss"), Staff("dealer", "dealer")).start()
    cage, hands = Staff("cage", "cage"), []
    for day in (29, 30, 31):
        if day > 29:
            clock(f"{day} 20:00")
            game.start({"1": int(game.tray().partition(".")[0])})
        game.sit(1, "P1001")
        if day == 29:
            hands += [game.deal(PLAYER_WINS, (1, "banker", stake))["id"] for stake in ("5000", "4000")]
            hands.append(game.deal(BANKER_WINS, (1, "banker", "100"))["id"])
        else:
            game.deal(PLAYER_WINS, (1, "banker", "100"))
        game.close()
        cage.post("/tables/BAC-1/drop", counted="0")
    clock("2026-04-01 07:00")
    assert built() == [(29, 1), (30, 1), (31, 1)]
    return SimpleNamespace(game=game, hands=hands)


@pytest.fixture
def month_end(clock, db):
    return play_to_the_months_end(clock)


def void(boss, hand_id, reason="Never dealt"):
    boss.post(f"/hands/{hand_id}/void", reason=reason, chips="record_wrong")


@pytest.mark.slow
def test_a_void_on_the_29th_outdates_the_month_end_which_is_revised_unasked(month_end, boss, auditor):
    explain_everything(auditor, DAYS[2])
    assert out_of_date(auditor) == [False, False, False]

    void(boss, month_end.hands[0])

    assert out_of_date(auditor) == [True, True, True]
    refusal = auditor.refused(f"/reports/nightly/{DAYS[2]}/sign-off", revision=1)
    assert (refusal["status"], refusal["code"]) == (409, "report_revised")
    assert built() == [(29, 2), (31, 2)]
    assert built() == []
    assert out_of_date(auditor) == [False, True, False]
    assert read(auditor, DAYS[2], revision=1)["out_of_date"] is True
    report = read(auditor, DAYS[2])["report"]
    change = {"part": "month_to_date", "key": None, "figure": "actual_win", "was": "9105.00", "now": "4105.00"}
    assert change in report["changes"]["other_figures"]
    assert (DAYS[0], "Never dealt") in [(each["day"], each["memo"]) for each in report["changes"]["entries"]]
    sign(auditor, DAYS[2])


@pytest.mark.slow
@pytest.mark.parametrize("how", ["revise", "sign-off"])
def test_a_report_with_only_old_figures_to_date_is_revised_when_asked(month_end, boss, auditor, how):
    void(boss, month_end.hands[0])
    built()

    for _ in range(2):
        answer = auditor.send(f"/reports/nightly/{DAYS[1]}/{how}", {"revision": 1})
        assert answer.status_code == {"revise": 202, "sign-off": 409}[how]

    assert (built(), built()) == ([(30, 2)], [])
    assert read(auditor, DAYS[1])["report"]["month_to_date"]["totals"]["actual_win"] == "4005.00"
    assert boss.refused(f"/reports/nightly/{DAYS[1]}/revise", revision=2)["code"] == "report_up_to_date"
    sign(auditor, DAYS[1])


@pytest.mark.slow
def test_later_days_whose_commission_balances_moved_are_revised_unasked(month_end, boss, auditor):
    void(boss, month_end.hands[2])

    assert sorted(built()) == [(29, 2), (30, 2), (31, 2)]
    assert built() == []
    assert read(auditor, DAYS[1])["report"]["totals"]["commission_refunds_owed"] == "5.00"
    assert out_of_date(auditor) == [False, False, False]


def test_later_play_reviews_signatures_and_settings_change_nothing(month_end, auditor, monkeypatch):
    monkeypatch.setattr(statement, "of_the_day", lambda *_: pytest.fail("Nothing called for a comparison."))
    sign(auditor, DAYS[0])
    run("house", "--cash-flagged-above", "99000", "--name", "Renamed")
    month_end.game.start().sit(1, "P1001")
    month_end.game.deal(BANKER_WINS, (1, "banker", "200"))

    assert out_of_date(auditor) == [False, False, False]
    assert built() == []


@pytest.mark.slow
def test_play_in_yesterdays_box_makes_no_revision_until_the_box_comes_off(clock, game, auditor):
    game.sit(1)
    clock("15 06:01")
    built()
    game.deal(PLAYER_WINS, (1, "banker", "200"))

    assert (read(auditor, "2026-03-14")["out_of_date"], built()) == (False, [])
    game.close()
    assert (read(auditor, "2026-03-14")["out_of_date"], built()) == (True, [(14, 2)])


@pytest.mark.slow
def test_an_entry_that_moves_no_figure_is_compared_once_and_outdates_only_its_own_day(month_end, auditor, monkeypatch):
    first_count = next(each["entry_id"] for each in read(auditor, DAYS[0])["report"]["findings"])
    auditor.post(f"/counts/{first_count}/sign")

    assert out_of_date(auditor) == [True, False, False]
    assert built() == [(29, 2)]
    monkeypatch.setattr(statement, "of_the_day", lambda *_: pytest.fail("It has been compared already."))
    assert out_of_date(auditor) == [False, False, False]


@pytest.mark.slow
def test_new_figures_and_new_wording_do_not_outdate_a_report(month_end, auditor, monkeypatch):
    def as_an_older_release(value):
        if isinstance(value, dict):
            kept = {name: as_an_older_release(each) for name, each in value.items() if name != "imported_win"}
            return kept | ({"summary": ["In other words."]} if "summary" in value else {})
        return [as_an_older_release(each) for each in value] if isinstance(value, list) else value

    with monkeypatch.context() as patch:
        patch.setattr("reports.nightly.jobs.compose", lambda day: as_an_older_release(compose.compose(day)))
        run("nightly", "--redo", DAYS[2])
    auditor.post(f"/counts/{read(auditor, DAYS[0])['report']['findings'][0]['entry_id']}/sign")

    assert read(auditor, DAYS[2])["out_of_date"] is False
    run("nightly", "--redo", DAYS[2])
    assert read(auditor, DAYS[2])["report"]["changes"]["figures"] == []


@pytest.mark.slow
@pytest.mark.usefixtures("real_documents")
def test_a_revision_shows_all_that_changed_since_the_signature(month_end, boss, auditor, report_folder):
    sign(auditor, DAYS[0])
    for hand_id, reason in zip(month_end.hands, ("First mistake", "Second mistake"), strict=False):
        void(boss, hand_id, reason)
        built()

    report = read(auditor, DAYS[0])["report"]
    changes = report["changes"]
    assert (report["revision"], changes["since_revision"], changes["since_signed"]) == (3, 1, True)
    assert [each["memo"] for each in changes["entries"] if each["kind"] == "hand_voided"] == [
        "First mistake",
        "Second mistake",
    ]
    assert {"key": None, "figure": "actual_win", "was": "8905.00", "now": "-95.00"} in changes["figures"]
    assert [line["debit"] for line in report["journal_to_post"] if line["account"] == "game_win"] == ["4000.00"]
    for text in words_in(report_folder, "hold-2026-03-29-r3"):
        assert "First mistake" in text
        assert "Second mistake" in text


@pytest.mark.slow
@pytest.mark.usefixtures("real_documents")
def test_the_files_for_people_follow_a_reports_standing_and_the_evidence_never_changes(
    month_end, boss, auditor, report_folder
):
    def says(day, words):
        return [words in text for text in words_in(report_folder, f"hold-{day}-r1")]

    def evidence():
        paths = [*report_folder.glob("*-r1.json"), *report_folder.glob("journal-*-r1.csv")]
        return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in paths}

    before = evidence()
    explain_everything(auditor, DAYS[0])
    built()
    assert says(DAYS[0], "Explained, auditor: Looked into.") == says(DAYS[0], "Not yet signed off") == [True] * 3
    for day in DAYS[:2]:
        sign(auditor, day)
    built()
    assert (says(DAYS[0], "Signed off by auditor"), says(DAYS[0], "Not yet")) == ([True] * 3, [False] * 3)

    void(boss, month_end.hands[0])
    built()

    assert says(DAYS[0], "Superseded: revision 2 has replaced this one.") == [True] * 3
    assert says(DAYS[1], "Out of date: an earlier day has changed") == [True] * 3
    assert says(DAYS[0], "Signed off") == says(DAYS[1], "Signed off") == [False] * 3
    assert "out_of_date" in (report_folder / f"hold-{DAYS[1]}-r1.csv").read_text()
    assert evidence() == before
    assert not StoredReport.objects.filter(published=False).exists()


@pytest.mark.slow
def test_the_list_of_reports_does_not_vouch_for_one_that_awaits_comparing(clock, game, boss, auditor, night):
    game.sit(1)
    hand = game.deal(BANKER_WINS, (1, "player", "100"))["id"]
    night()
    assert "Being checked" not in Reader(auditor).open("/reports/nightly").text

    boss.post(f"/hands/{hand}/void", reason="Never dealt")

    assert "Being checked against new entries" in Reader(auditor).open("/reports/nightly").text
