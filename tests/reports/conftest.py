import pytest

from reports import formats
from reports.nightly.jobs import run_due_work
from tests.support.cast import BANKER_WINS, PLAYER_WINS
from tests.support.mixed_floor import play_a_mixed_evening


@pytest.fixture(autouse=True)
def report_folder(settings, tmp_path):
    settings.PITBOOK_HOME = tmp_path
    return tmp_path / "reports"


@pytest.fixture
def blank_documents(monkeypatch, request):
    """In a module that reads PDFs or workbooks, leaves them empty for each test that does not use `real_documents`."""
    if "real_documents" not in request.fixturenames:
        for form in ("pdf", "xlsx"):
            monkeypatch.setitem(formats.FORMATS, form, formats.FORMATS[form]._replace(write=lambda report: b""))


@pytest.fixture
def real_documents():
    """Exempts one test from the `blank_documents` of its module."""


@pytest.fixture
def night(clock):
    """Runs the nightly job, by default on the morning of 15 March, and gives the last report that it stored."""

    def run(moment="15 07:00"):
        clock(moment)
        return run_due_work()[-1].body

    return run


@pytest.fixture
def counted_evening(clock, game, boss, cage):
    """BAC-1 on 14 March: 1,200.00 bet, 810.00 won, 10.00 of commission left unpaid, and the tray 25.00 short."""
    cage.post("/patrons", patron="=1+1", name="陈大文")
    game.sit(1, "=1+1", buy_in="12000")
    game.deal(BANKER_WINS, (1, "banker", "200"))
    clock("14 21:30")
    game.deal(PLAYER_WINS, (1, "banker", "1000"))
    mistake = game.deal(PLAYER_WINS, (1, "player", "50"))
    boss.post(f"/hands/{mistake['id']}/void", reason="=SUM(A1) <b>keyed twice</b>")
    game.leave(1, paid="0", chips_out="11200")
    game.close("18795")
    cage.post("/tables/BAC-1/drop", counted="12000")


@pytest.fixture
def mixed_floor(clock, boss, dealer, cage):
    return play_a_mixed_evening(clock, boss, dealer, cage)
