"""Erasing a person, and storing nothing for good that would prevent it."""

import json
import zipfile

import pytest
from django.core.management.base import CommandError
from django.db import connection

from reports.models import Comparison, StoredReport
from reports.nightly.jobs import run_due_work
from tables.models import Patron
from tests.casino.pit.reader import Reader
from tests.support.cast import BANKER_WINS, PLAYER_WINS, RatedTable, explain_everything, findings, hold, run

pytestmark = pytest.mark.usefixtures("blank_documents", "clock")
CARD, NAME, DAY = "AQ-7731", 'Zoë "Z" 陈文', "2026-03-14"
SECRETS = (CARD, CARD.lower(), "Zoë", "zoë", "陈文", json.dumps("陈文")[1:-1])
YEARS_LATER = "2033-03-20 12:00"


def columns_with(*secrets):
    found = set()
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names():
            cursor.execute(f"SELECT * FROM {table}")
            for row in cursor.fetchall():
                for column, value in zip(cursor.description, row, strict=True):
                    text = (
                        bytes(value).decode(errors="replace") if isinstance(value, bytes | memoryview) else str(value)
                    )
                    found |= {f"{table}.{column[0]}" for secret in secrets if secret in text}
    return found


def files_with(folder, *secrets):
    def contents(path):
        if path.suffix != ".xlsx" or not path.stat().st_size:
            return path.read_bytes()
        with zipfile.ZipFile(path) as book:
            return b"".join(map(book.read, book.namelist()))

    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.name for path in files if any(secret.encode() in contents(path) for secret in secrets)}


@pytest.fixture
def history(clock, game, boss, dealer, cage, auditor, night):
    """A signed day that names the patron wherever a report can. Her debts are paid on the next."""
    cage.post("/patrons", patron=CARD, name=NAME, credit_limit="5000")
    rated = RatedTable("BAC-9", boss, boss, cage)
    game.sit(1, CARD, buy_in="12000")
    game.sit(2, "AB-1", buy_in="4000")
    game.sit(3, "ZZ-1", buy_in="4000")
    boss.post(f"{game.path}/seats/1/marker", amount="300")
    game.deal(BANKER_WINS, (1, "banker", "200"), (2, "player", "50"), (3, "player", "50"))
    mistake = game.deal(PLAYER_WINS, (1, "player", "50"))
    request = {"route": "seats/4/sit", "request": {"patron": CARD}, "detail": f"{CARD} is seated already."}
    game.do("held-entries", key="k", cause="refused", **request)
    game.leave(1, paid="0")
    clock("14 22:00")
    for _ in range(2):
        rated.rate("20:00", "22:00", "100", patron=CARD, chips_in="100", chips_out="50")
    game.close()
    night()
    boss.post(f"/hands/{mistake['id']}/void", reason="Keyed twice", chips="record_wrong")
    cage.post("/cage/marker-payments", patron=CARD, amount="300")
    (debt,) = boss.get("/debts")["debts"]
    boss.post(f"/debts/{debt['id']}/write-off", reason="Too small to chase")
    night("15 08:00")
    explain_everything(auditor, DAY)
    auditor.post(f"/reports/nightly/{DAY}/sign-off", revision=2)


@pytest.mark.slow
def test_what_is_stored_for_good_has_ids_and_reads_with_cards_and_names(history, boss, report_folder):
    assert columns_with(*SECRETS) <= {
        *(f"tables_patron.{field}" for field in Patron.private_fields),
        "staff_idempotencykey.answer",
    }
    report = boss.get(f"/reports/nightly/{DAY}")["report"]
    assert "[patron" not in json.dumps(report)
    assert {row["key"]: row["name"] for row in report["ratings"]}[CARD] == NAME
    assert {row["key"]: row["name"] for row in report["cash_watch"]["rows"]}[CARD] == NAME
    assert [row["key"] for row in report["year_to_date"]["breakdowns"]["patron"]] == ["AB-1", CARD, "ZZ-1"]
    assert CARD in [each["key"] for each in report["changes"]["other_figures"]]
    assert any(f"cover patron {CARD} at the same time" in each["message"] for each in report["findings"])
    assert any(f"cover patron {CARD} at" in each["message"] for each in findings())
    assert json.loads((report_folder / f"hold-{DAY}-r2.json").read_text()) == report
    assert f"Patron {CARD} owes 10.00" in (report_folder / f"hold-{DAY}-r1.txt").read_text()
    assert boss.get("/entries", kind="patron_changed")["entries"][0]["memo"].startswith(f"{CARD}: added, name set")
    assert boss.get("/held-entries")["held_entries"][0]["detail"] == f"{CARD} is seated already."
    for words in (CARD, "zoë"):
        assert f"{CARD}: added" in Reader(boss).open("/ledger/entries", why=words).text


@pytest.mark.slow
def test_a_new_name_does_not_make_a_reports_file_look_like_another_casinos(history, cage, report_folder):
    cage.post("/patrons", patron=CARD, name="Zoe Wong")
    StoredReport.objects.update(published=False)
    run_due_work()

    assert files_with(report_folder, "Zoë") == set() == set(report_folder.glob("*replaced*"))
    assert "Zoe Wong" in (report_folder / f"hold-{DAY}-r2.json").read_text()


@pytest.mark.slow
def test_erasure_leaves_no_trace_and_the_books_whole(
    history, boss, clock, report_folder, django_capture_on_commit_callbacks
):
    before, pk = hold("--from", DAY, "--to", DAY)["totals"], Patron.objects.get(card=CARD).pk
    assert files_with(report_folder, *SECRETS) >= {f"hold-{DAY}-r1.json", f"hold-{DAY}-r1.txt"}
    clock(YEARS_LATER)
    Reader(boss).do(f"/patrons/{pk}/details", credit_limit_minor="0")

    with django_capture_on_commit_callbacks(execute=True):
        answer = boss.post(f"/patrons/{CARD}/erase", reason="She asked")

    assert answer == {
        "patron": f"(erased {pk})",
        "cards": 1,
        "reports_rewritten": 2,
        "not_reached": {"entries": 0, "reports": 0, "other_files": 0, "mails_sent": 0, "exports": 0},
    }
    assert columns_with(*SECRETS) == files_with(report_folder.parent, *SECRETS) == set()
    assert "staff_idempotencykey.answer" in columns_with("AB-1")
    assert hold("--from", DAY, "--to", DAY)["totals"] == before
    assert findings(level="fault") == []
    assert boss.get("/held-entries")["held_entries"][0]["request"] == {"patron": f"(erased {pk})"}
    assert Reader(boss).open("/patrons", q="erased").text.endswith("Nothing matches.")


@pytest.mark.slow
def test_it_covers_every_card_and_detail_and_waits_for_an_exclusion_to_end(game, boss, cage, clock, night, tmp_path):
    (tmp_path / "patrons.csv").write_text("patron,name,credit_limit\nOLD-55,Zoë Maiden,100\n")
    run("import_records", "patrons", tmp_path / "patrons.csv")
    (tmp_path / "patrons.csv").unlink()
    cage.post("/patrons", patron=CARD, name=NAME, date_of_birth="1980-02-03", document="K-551299")
    cage.post("/patrons", patron="TWIN", document="K-551299")
    assert boss.send("/patrons", {"patron": CARD, "credit_limit": "50000"}).status_code == 202
    game.sit(1, "OLD-55", buy_in="12000")
    game.leave(1)
    boss.post("/patrons/OLD-55/merge", into=CARD, reason="Her maiden name")
    exclusion = boss.post("/patrons/OLD-55/exclusions", reason="Gambling problem")["id"]
    assert game.dealer.send(f"{game.path}/seats/1/sit", {"patron": CARD}).json()["code"] == "patron_excluded"
    game.close()
    night()
    clock(YEARS_LATER)
    for card in (CARD, "TWIN"):
        assert boss.refused(f"/patrons/{card}/erase")["obstacles"] == ["exclusion_in_force"]
    boss.post(f"/exclusions/{exclusion}/lift", reason="Recovered at last")
    assert "last active on 2033-03-20" in boss.refused(f"/patrons/{CARD}/erase")["detail"]
    assert [each["patron"] for each in boss.get("/erasures/due")["patrons"]] == ["TWIN"]
    clock("2040-03-21 12:00")
    boss.post("/patrons/TWIN/erase")

    assert "2 cards are erased" in run("erase_patron", "OLD-55", "--yes")

    secrets = (*SECRETS, "OLD-55", "old-55", "551299", "1980-02-03", "maiden", "Gambling", "Recovered")
    assert columns_with(*secrets) == files_with(tmp_path, *secrets) == set()
    assert findings(level="fault") == []
    assert boss.refused("/patrons", patron=Patron.objects.earliest("pk").card, name="Zoe")["code"] == "patron_removed"


@pytest.mark.slow
def test_no_report_goes_out_of_date_and_its_files_come_back(history, boss, clock, report_folder):
    clock(YEARS_LATER)
    assert "Nothing has been erased." in run("erase_patron", CARD)
    assert Patron.objects.filter(card=CARD).exists()
    Comparison.objects.update(heads=[])  # As if every book had new entries, so that the figures are compared afresh.

    assert "The files of 2 reports are written again without them." in run("erase_patron", CARD, "--yes")

    stored = boss.get(f"/reports/nightly/{DAY}")
    assert (stored["revision"], stored["out_of_date"], stored["signed_off_by"]) == (2, False, "auditor")
    assert json.loads((report_folder / f"hold-{DAY}-r2.json").read_text()) == stored["report"]
    assert "Patron (erased" in (report_folder / f"hold-{DAY}-r1.txt").read_text()
    assert files_with(report_folder, *SECRETS) == set()
    assert boss.post("/patrons", patron=CARD)["name"] == ""
    assert boss.get(f"/patrons/{CARD}/statement", **{"from": DAY})["rows"] == []


@pytest.mark.slow
def test_the_answer_counts_what_it_cannot_reach(game, boss, clock, night, tmp_path):
    game.sit(1, "12")
    boss.post("/patrons", patron="12", name="Mei Chan")
    for reason in ("mei chan says it was not her bet", "12 was keyed for 120"):
        boss.post(f"/hands/{game.deal(PLAYER_WINS, (1, 'player', '12'))['id']}/void", reason=reason)
    game.close()
    night()
    run("export_patron", "12", "--output", tmp_path / "mei.zip")
    clock(YEARS_LATER)

    assert boss.refused("/patrons/12/erase", reason="Mei Chan asked")["code"] == "reason_names_patron"
    left = boss.post("/patrons/12/erase")["not_reached"]

    assert left == {"entries": 1, "reports": 1, "other_files": 0, "mails_sent": 0, "exports": 1}
    assert columns_with('"patron":"12"', "Mei Chan") == set()


@pytest.mark.slow
def test_each_obstacle_refuses_it_and_keeps_them_off_the_list(game, boss, dealer, cage, clock):
    cage.post("/patrons", patron="OWES", credit_limit="100")
    rated = RatedTable("BAC-9", boss, boss, cage)
    boss.post(f"{rated.path}/markers", patron="OWES", amount="100")
    rated.rate("20:00", None, "100", patron="RATED")
    game.sit(1, "SEATED")
    for card in ("BACK", "GONE"):
        game.sit(2, card)
        game.leave(2)
    clock("2027-06-01 12:00")
    cage.post("/patrons", patron="NEW")
    rated.do("buy-ins", patron="BACK", amount="100")

    clock("2033-03-14 12:00")
    assert boss.get("/erasures/due")["patrons"] == []
    assert boss.refused("/patrons/GONE/erase")["detail"].endswith("7 years, which is through 2033-03-14.")
    clock("2033-03-15 12:00")
    codes = {
        card: boss.refused(f"/patrons/{card}/erase")["obstacles"] for card in ("OWES", "RATED", "SEATED", "BACK", "NEW")
    }
    assert codes == {
        "OWES": ["money_owed"],
        "RATED": ["rating_open"],
        "SEATED": ["patron_seated"],
        "BACK": ["retention_not_over"],
        "NEW": ["retention_not_over"],
    }
    assert [(each["patron"], each["last_active_on"]) for each in boss.get("/erasures/due")["patrons"]] == [
        ("GONE", DAY)
    ]

    assert "Patrons kept for      5 years" in run("house", "--retention-years", "5")
    assert run("due_for_erasure") == f"2027-06-01  BACK\n{DAY}  GONE\n2027-06-01  NEW\n"
    with pytest.raises(CommandError, match="1 to 50 years, not 0"):
        run("house", "--retention-years", "0")


@pytest.mark.slow
def test_a_pit_boss_erases_from_the_list_after_reading_what_it_will_do(game, boss, clock):
    boss.post("/patrons", patron=CARD, name=NAME)
    too_soon = Reader(boss).open(f"/patrons/{Patron.objects.get().pk}/erase")
    assert ("cannot be erased" in too_soon.alerts[0], too_soon.text.endswith("Go back")) == (True, True)
    clock(YEARS_LATER)
    reader = Reader(boss)

    promise = reader.send(
        reader.follow(reader.open("/patrons"), "Due for erasure", "Erase"), reason="Retention is over"
    )
    assert promise.alerts == ["This cannot be undone."]
    assert Patron.objects.get().name == NAME

    assert "This patron has been erased." in reader.confirm(promise).text
    assert "Nobody is due." in reader.open("/patrons/due-for-erasure").text
    assert columns_with(*SECRETS) == set()
    assert boss.refused(f"/patrons/{Patron.objects.get().card}/erase")["code"] == "already_erased"


def test_it_counts_the_entries_that_quote_a_file_named_after_them(boss, clock, tmp_path):
    for name, row in (("Mei_Chan-2026.csv", "P-77,Mei Chan"), ("p_77_limit.csv", "P-8,Kim"), ("p-770.csv", "P-9,Al")):
        (tmp_path / name).write_text(f"patron,name\n{row}\n")
        run("import_records", "patrons", tmp_path / name)
    clock(YEARS_LATER)

    # Each import has its beginning, one part and its end.
    assert boss.post("/patrons/P-77/erase")["not_reached"]["entries"] == 6


def test_an_erased_patron_gains_no_text_that_could_never_be_erased(boss, clock):
    boss.post("/patrons", patron=CARD)
    boss.post(f"/patrons/{CARD}/cards", card="SPARE")
    clock(YEARS_LATER)
    main = boss.post(f"/patrons/{CARD}/erase")["patron"]
    spare = Patron.objects.get(merged_into__card=main).card

    for path in (f"/patrons/{main}/exclusions", f"/patrons/{spare}/unmerge"):
        assert boss.refused(path, reason="Zoë asked")["code"] == "patron_removed"
