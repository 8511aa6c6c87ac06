"""The export of all that is held about one person."""

import csv
import io
import zipfile

import pytest
from django.core.management.base import CommandError

from tables.models import Patron
from tests.casino.pit.reader import Reader
from tests.support.cast import BANKER_WINS, findings, run


@pytest.fixture
def two_patrons(clock, game, boss, cage):
    cage.post("/patrons", patron="MEI-1", name="=Mei Chan", credit_limit="1000")
    cage.post("/patrons", patron="KIM-1", name="Kim Park")
    game.sit(1, "MEI-1", buy_in="500")
    game.sit(2, "KIM-1", buy_in="777")
    boss.post(f"{game.path}/seats/1/marker", amount="300")
    game.deal(BANKER_WINS, (1, "banker", "200"), (2, "player", "77"))
    mistake = game.deal(BANKER_WINS, (1, "player", "50"))
    boss.post(f"/hands/{mistake['id']}/void", reason="Keyed twice")


def sheets(file):
    with zipfile.ZipFile(file) as archive:
        texts = {name: archive.read(name).decode("utf-8-sig") for name in archive.namelist()}
    return texts, {name[:-4]: list(csv.DictReader(io.StringIO(text))) for name, text in texts.items() if ".csv" in name}


@pytest.mark.slow
def test_it_has_all_their_records_and_nobody_elses_and_is_audited(two_patrons, auditor, tmp_path):
    run("export_patron", "mei-1", "--output", tmp_path / "mei.zip")

    texts, rows = sheets(tmp_path / "mei.zip")
    assert [(card["patron"], card["name"], card["credit_limit"]) for card in rows["cards"]] == [
        ("MEI-1", "'=Mei Chan", "1000.00")
    ]
    assert [(bet["amount"], bool(bet["voided_by"])) for bet in rows["bets"]] == [("200.00", False), ("50.00", True)]
    assert [each["amount"] for each in rows["buy_ins"] + rows["markers"]] == ["500.00", "300.00"]
    assert {account["kind"]: account["balance"] for account in rows["accounts"]} == {
        "commission_due": "10.00",
        "markers": "300.00",
    }
    assert [entry["kind"] for entry in rows["entries"]] == ["patron_changed", "patron_sat", "buy_in", "marker_issued"]
    assert rows["entries"][0]["note"].startswith("MEI-1: added")
    assert "a win of 190.00" in texts["statement.txt"]
    assert [name for name, text in texts.items() if "KIM" in text or "Kim" in text or "77.00" in text] == []
    (logged,) = auditor.get("/entries", kind="patron_exported")["entries"]
    assert logged["memo"] == "All that is held about MEI-1 was exported."
    assert findings(level="fault") == []
    with pytest.raises(CommandError, match="never replaces a file"):
        run("export_patron", "MEI-1", "--output", tmp_path / "mei.zip")


@pytest.mark.slow
def test_the_route_and_the_page_stream_it_and_show_a_document_only_to_who_needs_it(two_patrons, boss, auditor):
    boss.post("/patrons", patron="MEI-1", date_of_birth="1980-02-03", document="K5512")
    boss.post("/patrons/MEI-1/cards", card="MEI-2")
    boss.post("/patrons/MEI-2/exclusions", reason="Her own request")
    url, reader = f"/patrons/{Patron.objects.get(card='MEI-1').pk}/export", Reader(boss)
    assert "The audit trail will show that you exported it." in reader.open(url).text

    answers = reader.client.post(url), auditor.client.get("/api/v1/patrons/MEI-1/export")

    for_boss, for_auditor = (sheets(io.BytesIO(b"".join(answer.streaming_content)))[1] for answer in answers)
    assert for_boss["cards"][0].keys() - for_auditor["cards"][0].keys() == {"born_on", "document"}
    assert [(card["patron"], card["document"]) for card in for_boss["cards"]] == [("MEI-1", "K5512"), ("MEI-2", "")]
    assert (for_boss["exclusions"][0]["reason"], for_auditor["exclusions"][0].get("reason")) == (
        "Her own request",
        None,
    )
    assert [entry["by"] for entry in boss.get("/entries", kind="patron_exported")["entries"]] == ["auditor", "boss"]


def test_it_says_who_decided_each_request_about_them(two_patrons, boss, cage, tmp_path):
    for card in ("MEI-1", "KIM-1"):
        asked = boss.send("/patrons", {"patron": card, "credit_limit": "50000"}).json()["approval"]
        cage.post(f"/approvals/{asked}/decline", reason="No references")

    run("export_patron", "MEI-1", "--output", tmp_path / "mei.zip")

    decisions = sheets(tmp_path / "mei.zip")[1]["approval_decisions"]
    assert [(each["outcome"], each["by"], each["note"]) for each in decisions] == [
        ("declined", "cage", "No references")
    ]
