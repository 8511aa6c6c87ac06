"""Every import is listed, and undoing one leaves the books as if it had never been made."""

import hashlib
import io
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import pytest
from django.core.management import CommandError
from django.db import connection
from django.test import Client
from django.urls import reverse

from casino.core.errors import DomainError
from casino.staff.models import User
from reports.hold.scope import By
from reports.models import Alert
from reports.nightly.jobs import run_due_work
from tables.files.imports import undoing
from tables.files.logs import Options, check_log, store_log, storing
from tables.models import Hand, Patron, Table
from tests.support.cast import BANKER_WINS, Game, explain_everything, findings, hold, journal, run
from tests.tables.files.logs import (
    CLEAN,
    CLEAN_PLAY,
    STAND_INS,
    dealt,
    everything_stored,
    imports,
    some_rows,
    stored_play,
    stored_shoes,
    without,
)

DAY = "2026-03-14"
NIGHT = dealt(("1", "2026-03-14 20:00:05"), ("2", "2026-03-14 21:00:05"), ("3", "2026-03-15 05:55:05"))
UNDATED = """table,shoe,hand,player_cards,banker_cards,seat,bet,amount
T1,1,1,K 6,4 5,1,player,100
T1,1,2,9 K,3 4,1,banker,100
"""


@pytest.fixture(autouse=True)
def some_days_later(clock):
    clock("17 12:00")


def figures():
    reports = [hold("--from", DAY, "--to", "2026-03-15", "--by", by) for by in (By.TABLE, By.DAY, By.DEALER, By.PATRON)]
    return reports, journal(DAY), journal("2026-03-15"), stored_play(), stored_shoes(), findings()


def pull_the_plug(*_):
    raise KeyboardInterrupt


def refusal(clerk, import_id):
    before = everything_stored()
    with pytest.raises(CommandError) as refused:
        clerk.undoes(import_id)
    assert everything_stored() == before
    return str(refused.value)


def test_an_import_is_listed_with_who_when_and_which_file(clerk, boss, auditor):
    assert run("imports") == "Nothing has been imported.\n"
    with check_log(io.BytesIO(CLEAN.encode()), Options()) as log:
        added = store_log(log, actor=boss.user, file="C:\\Logs\\night.csv")
    clerk.imports(CLEAN)
    clerk.imports(NIGHT.replace("BAC-1", "BAC-3"), "--dry-run")

    assert added.days == [date(2026, 3, 14), date(2026, 3, 15)]
    (listed,) = imports()
    assert auditor.get("/imports")["imports"] == [listed]
    assert listed.pop("at").startswith("2026-03-17T12:00")
    assert listed == {
        "id": added.import_id,
        "kind": "hands",
        "file": "night.csv",
        "by": boss.user.username,
        "count": 5,
        "sha256": hashlib.sha256(CLEAN.encode()).hexdigest(),
        "total": "14060.75",
        "state": "finished",
        **dict.fromkeys(("undone_by", "undone_at", "reason")),
    }
    assert "night.csv  5 hands, stakes 14,060.75  finished" in run("imports")


@pytest.mark.slow
def test_a_log_imported_under_the_wrong_day_is_taken_back_and_imported_again(clerk):
    clerk.imports(UNDATED, "--day", "2026-03-13")
    assert clerk.undoes().endswith("of log: 2 hands, stakes 200.00.\n")
    assert "New table: T1" in clerk.imports(UNDATED, "--day", DAY).out

    assert hold("--from", "2026-03-13", "--to", "2026-03-13")["rows"] == []
    (row,) = hold("--from", "2026-03-13", "--to", DAY)["rows"]
    assert (row["key"], row["hands"], row["handle"], row["actual_win"]) == ("T1", 2, "200.00", "200.00")
    assert [(each["state"], each["reason"]) for each in imports()] == [("finished", None), ("undone", "The wrong file")]
    assert findings() == []


@pytest.mark.slow
@pytest.mark.parametrize("timing", ["iou", "payout"])
def test_undoing_leaves_every_figure_and_list_as_it_was(clerk, boss, dealer, clock, timing):
    clock("14 12:00")
    game = Game("BAC-1", boss, dealer, max_bet="20000", commission_timing=timing).start()
    game.sit(1, "P1001")
    game.deal(BANKER_WINS, (1, "banker", "200"))
    clock("17 12:00")
    pages = Client()
    pages.force_login(boss.user)

    def everything():
        lists = [boss.get(path) for path in ("/tables", "/patrons/P1001", "/tables/BAC-1/shoe/roads", "/debts")]
        rows = [len(pages.get(path).context["table"].rows) for path in map(reverse, ("hands", "shoes", "patrons"))]
        return figures(), lists, rows, "BAC-2" in pages.get("/", follow=True).content.decode()

    before = everything()
    clerk.imports(CLEAN)
    with_the_log = figures()
    assert everything() != before
    clerk.undoes()
    assert everything() == before

    clerk.imports(CLEAN)
    assert figures() == with_the_log


@pytest.mark.slow
def test_what_an_import_created_goes_unless_it_is_in_use(clerk, boss, dealer, cage):
    clerk.imports(
        "table,winner,dealer,patron,bet,amount\nA,B,Ana,Mei,B,10\nB,P,Bo,Li,P,10\nC,P,,Sam,P,10\n", "--day", DAY
    )
    (first,) = imports()
    clerk.imports("table,winner,dealer,patron,bet,amount\nB,T,Bo,Li,P,10\n", "--day", "2026-03-15")
    cage.post("/patrons", patron="Sam", name="Sam Ho")
    boss.post("/tables/C/open", chips={"100": 10})

    def left():
        tables = [table["code"] for table in boss.get("/tables")["tables"]]
        dealers = User.objects.filter(is_active=False, withdrawn=False).values_list("username", flat=True)
        return tables, sorted(Patron.objects.filter(removed="").values_list("card", flat=True)), sorted(dealers)

    clerk.undoes(first["id"])
    assert left() == (["B", "C"], ["Li", "Sam"], ["Bo"])
    clerk.undoes()
    assert left() == (["C"], ["Sam"], [])
    Game("A", boss, dealer).start()
    assert findings(level="fault") == []


def test_a_side_bet_that_a_log_brought_goes_with_it(clerk):
    clerk.imports("hand,winner\n1,B\n", *STAND_INS)
    clerk.imports("cards,bet,amount\nK 4 K 3 5,player pair,10\n", "--table", "BAC-1", "--day", "2026-03-15")
    clerk.undoes()
    assert Table.objects.get().rules.table_rules.side_bets == ()


@pytest.mark.slow
def test_a_correction_refuses_the_undoing_until_it_is_voided(clerk, boss):
    before = figures()
    clerk.imports(CLEAN)
    first, second = Hand.objects.order_by("pk")[:2]
    boss.post(f"/hands/{second.pk}/void", reason="Not dealt")
    boss.post(f"/hands/{first.pk}/correct", reason="Misread", bets=[{"seat": 1, "on": "banker", "amount": "900"}])
    corrected = Hand.objects.last()
    assert len(boss.get("/tables/BAC-1/shoes/1/hands")["hands"]) == 4

    (listed,) = imports()
    problem = boss.refused(f"/imports/{listed['id']}/undo", reason="The wrong file")
    assert (problem["code"], problem["entries"]) == ("later_entries", [corrected.pk])
    assert f"entry {corrected.pk} (the correction of hand 1 of shoe 1 at BAC-1)" in problem["detail"]

    boss.post(f"/hands/{corrected.pk}/void", reason="To undo the import")
    undone = boss.post(f"/imports/{listed['id']}/undo", reason="The wrong file")
    assert (undone["state"], undone["undone_by"]) == ("undone", boss.user.username)
    assert figures() == before
    assert boss.refused(f"/imports/{listed['id']}/undo", reason="Again")["code"] == "already_undone"
    assert boss.refused(f"/imports/{first.pk}/undo", reason="A hand")["code"] == "unknown_import"
    for void in boss.get("/entries", kind="hand_voided")["entries"]:
        assert boss.refused(f"/entries/{void['id']}/void", reason="Back again")["code"] == "entry_final"
    assert boss.refused(f"/tables/{void['table']}/open", chips={"100": 1})["code"] == "table_withdrawn"


@pytest.mark.slow
@pytest.mark.parametrize("later", [(0, 20), (6, 12)], ids=str)
@pytest.mark.parametrize("missing", [(), ("hand",)], ids=str)
def test_a_later_import_that_relies_on_it_must_be_undone_first(clerk, boss, later, missing):
    log = without(NIGHT, *missing)
    clerk.imports(some_rows(log, 0, 6))
    before = figures()
    clerk.imports(some_rows(log, *later))
    with_both, (second, first) = figures(), imports()

    assert f"depend on it: import {second['id']} (log). " in refusal(clerk, first["id"])
    clerk.undoes(second["id"])
    assert figures() == before
    assert len(boss.get("/tables/BAC-1/shoes/1/hands")["hands"]) == 6
    clerk.imports(some_rows(log, *later))
    assert figures() == with_both
    clerk.undoes()
    clerk.undoes()
    assert stored_play() == findings() == []


def test_an_import_that_ran_beside_it_and_added_to_its_shoe_is_named(clerk):
    with check_log(io.BytesIO(some_rows(NIGHT, 0, 9).encode()), Options()) as checked:
        clerk.imports(some_rows(NIGHT, 0, 6))
        later = store_log(checked).import_id
    assert f"import {later} (-)" in refusal(clerk, imports()[1]["id"])


@pytest.mark.slow
@pytest.mark.parametrize("then", ["undone", "finished"])
def test_an_interrupted_import_is_listed_and_can_be_undone_or_finished(clerk, monkeypatch, then):
    monkeypatch.setattr(storing, "BATCH_SECONDS", 0)
    with check_log(io.BytesIO(NIGHT.encode()), Options()) as checked, pytest.raises(KeyboardInterrupt):
        store_log(checked, progress=pull_the_plug)
    assert [(each["state"], each["count"]) for each in imports()] == [("unfinished", 12)]

    if then == "finished":
        clerk.imports(NIGHT)
        assert [(each["state"], each["count"]) for each in imports()] == [("finished", 36)]
    clerk.undoes()
    assert stored_play() == findings() == []


def test_an_import_that_is_undone_while_it_runs_stores_no_more(clerk, monkeypatch):
    monkeypatch.setattr(storing, "BATCH_SECONDS", 0)
    with check_log(io.BytesIO(NIGHT.encode()), Options()) as checked, pytest.raises(DomainError) as stopped:
        store_log(checked, progress=lambda *_: clerk.undoes())
    assert stopped.value.code == "changed_during_import"
    assert stored_play() == findings() == []


@pytest.mark.slow
@pytest.mark.parametrize("finisher", ["worker", "command"])
def test_a_large_undoing_that_is_interrupted_is_finished(clerk, boss, monkeypatch, finisher):
    monkeypatch.setattr(storing, "BATCH_SECONDS", 0)
    monkeypatch.setattr(undoing, "ENTRIES_AT_ONCE", 10)
    before = figures()
    clerk.imports(NIGHT)
    (listed,) = imports()
    assert boss.post(f"/imports/{listed['id']}/undo", reason="The wrong file")["state"] == "undoing"
    with pytest.raises(KeyboardInterrupt):
        undoing.finish_undoing(undoing.find_import(listed["id"]), pull_the_plug)

    assert (len(stored_play()), findings()) == (24, [])
    assert "is still being undone" in clerk.is_refused(NIGHT).err
    assert boss.refused(f"/hands/{Hand.objects.first().pk}/correct", reason="Misread", bets=[])["code"] == "entry_final"

    run_due_work() if finisher == "worker" else clerk.undoes(listed["id"])
    assert imports()[0]["state"] == "undone"
    assert figures() == before


@pytest.mark.slow
def test_a_signed_report_goes_out_of_date_and_its_alert_is_withdrawn(clerk, auditor):
    # This patron always picks the side that the first card favours.
    hands = [(high, low) for high in "89" for low in "0A2345"] * 2
    rows = (f"{high} 0,0 {low},Mei,player,10\n{low} 0,0 {high},Mei,banker,10\n" for high, low in hands)
    log = "player_cards,banker_cards,patron,bet,amount\n" + "".join(rows)
    clerk.imports(log, *STAND_INS)
    run_due_work()
    explain_everything(auditor, DAY)
    auditor.post(f"/reports/nightly/{DAY}/sign-off", revision=1)
    alerts = Alert.objects.count()
    assert alerts

    clerk.undoes()
    assert auditor.get(f"/reports/nightly/{DAY}")["out_of_date"]
    assert not Alert.objects.filter(withdrawn=False).exists()
    report = run_due_work()[-1].body
    assert (report["revision"], report["alerts"], report["rows"]) == (2, [], [])
    assert [(each["kind"], each["amount"], each["reason"]) for each in report["exceptions"]] == [
        ("import_undone", "-468.00", "The wrong file")
    ]

    clerk.imports(log, *STAND_INS)
    assert len(run_due_work()[-1].body["alerts"]) == alerts
    assert findings() == []


@pytest.mark.slow
@pytest.mark.parametrize("missing", [("hand",), ("shoe", "hand")], ids=str)
@pytest.mark.parametrize("left_out", [(4,), (0,), (0, 1, 5, 6, 11)], ids=str)
def test_rows_inserted_in_a_log_with_no_hand_numbers_take_their_place_in_time(clerk, boss, missing, left_out):
    whole = without(some_rows(NIGHT, 0, 12), *missing)
    header, *rows = whole.splitlines(keepends=True)
    clerk.imports(whole.replace("BAC-1", "BAC-2"))

    def shoe(code):
        hands = boss.get(f"/tables/{code}/shoes/1/hands", limit=5)["hands"]
        hands += boss.get(f"/tables/{code}/shoes/1/hands", before=hands[-1]["id"])["hands"]
        return [(hand["number"], hand["dealt_at"]) for hand in hands], boss.get(f"/tables/{code}/shoe/roads") | {
            "table": ""
        }

    clerk.imports(header + "".join(row for place, row in enumerate(rows) if place not in left_out))
    shorter = shoe("BAC-1")
    for _ in range(2):
        assert clerk.imports(whole).out.startswith(f"Imported {len(left_out)} hand")
        assert shoe("BAC-1") == shoe("BAC-2")
        assert clerk.imports(whole).out.startswith("Imported 0 hands")
        clerk.undoes()
        assert shoe("BAC-1") == shorter
    assert findings() == []


@pytest.mark.slow
@pytest.mark.parametrize("cut", [1, 3])
def test_a_log_that_was_cut_in_mid_hand_is_completed_by_the_whole_one(clerk, cut):
    empty = figures()
    clerk.imports(some_rows(CLEAN, 0, cut))
    before = figures()
    for again in (False, True):
        assert "gains the rest of its bets" in clerk.imports(CLEAN).err
        assert (stored_play(), findings()) == (CLEAN_PLAY, [])
        assert clerk.imports(CLEAN).out == "Imported 0 hands.\nAlready stored: 5 hands.\n"
        assert sum(float(each["total"]) for each in imports() if not each["reason"]) == 14060.75
        clerk.undoes()
        assert figures() == before, again
    clerk.undoes()
    assert figures() == empty


def test_a_bet_added_to_a_hand_in_the_middle_of_a_log_is_still_a_bad_row(clerk):
    header, first, _, *rest = CLEAN.splitlines(keepends=True)
    clerk.imports("".join([header, first, *rest]))
    assert list(clerk.is_refused(CLEAN).bad_rows) == [2, 3]


@pytest.mark.slow
@pytest.mark.django_db(transaction=True)
def test_two_that_finish_an_undoing_side_by_side_void_each_entry_once(clerk, monkeypatch):
    def finish(_):
        try:
            undoing.finish_undoing(record)
        finally:
            connection.close()

    monkeypatch.setattr(storing, "BATCH_SECONDS", 0)
    monkeypatch.setattr(undoing, "ENTRIES_AT_ONCE", 10)
    clerk.imports(NIGHT + NIGHT.split("\n", 1)[1].replace("BAC-1", "BAC-2"))
    record = undoing.find_import(imports()[0]["id"])
    assert not undoing.undo_import(record.pk, None, reason="The wrong file")
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(finish, range(2)))
    assert (imports()[0]["state"], imports()[0]["count"], stored_play(), findings()) == ("undone", 72, [], [])
