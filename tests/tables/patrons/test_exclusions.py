"""Patrons who may not play, and who may know why."""

import shutil

import pytest
from django.core.management.base import CommandError

from casino.core.house import house
from casino.staff.models import IdempotencyKey
from ledger.journal import house_journal, log_house_event
from ledger.models import Entry, Seal
from ledger.seals import seal_of
from reports.nightly.jobs import run_due_work
from tables.models import Exclusion, Merge, Patron
from tables.patrons.removal import remove_identities
from tables.patrons.restrictions import restriction_now, restrictions_now
from tests.support.cast import BANKER_WINS, RatedTable, at, findings, run

pytestmark = pytest.mark.usefixtures("clock", "mei")
DAY, REASON = "2026-03-14", "Asked us, after a relapse"


@pytest.fixture
def mei(clock, cage):
    details = {"name": "Mei Chan", "date_of_birth": "1980-02-03", "document": "E1234567"}
    cage.post("/patrons", patron="A", credit_limit="5000", **details)
    cage.post("/patrons/A/cards", card="B")


def exclude(staff, card="A", **days):
    return staff.post(f"/patrons/{card}/exclusions", reason=REASON, **days)["id"]


def breaches():
    return [(each["code"], each["day"], each["table"]) for each in findings() if each["code"].startswith("patron_")]


def test_an_excluded_patron_is_refused_on_every_card_and_the_pit_boss_is_called(game, boss):
    exclude(boss)

    refusals = [game.refused("seats/1/sit", patron=card, buy_in="500") for card in ("B", "b")]

    assert {(each["code"], each["detail"]) for each in refusals} == {
        ("patron_excluded", "This patron cannot be served. The pit boss has been called.")
    }
    (call,) = boss.get("/pit-calls")["calls"]
    assert (call["patron"], call["table"], call["wanted"]) == ("B", "BAC-1", "seat")
    assert boss.post(f"/pit-calls/{call['id']}/answer") == {"calls": []}
    assert boss.get("/entries", kind="call_answered")["entries"][0]["memo"].startswith("B was refused a seat at BAC-1")


@pytest.mark.slow
def test_a_patron_who_is_excluded_at_their_seat_gets_no_more_but_can_repay_and_leave(game, boss, cage, clock):
    game.sit(1, "B", buy_in="500")
    boss.post(f"{game.path}/seats/1/marker", amount="300")
    game.deal(BANKER_WINS, (1, "banker", "200"))
    clock("14 20:10")
    exclude(cage)

    assert game.refused("seats/1/buy-in", amount="100")["code"] == "patron_excluded"
    assert game.refused("seats/1/buy-in", amount="100", occurred_at=at("20:09"))["code"] == "patron_excluded"
    assert game.refused("seats/1/move", to="2")["code"] == "patron_excluded"
    assert boss.refused(f"{game.path}/seats/1/marker", amount="100")["code"] == "patron_excluded"
    game.do("marker-payments", patron="A", amount="100", means="chips")
    assert game.leave(1)["commission_collected"] == "10.00"
    assert cage.post("/cage/marker-payments", patron="B", amount="200")["markers_owed"] == "0.00"
    assert breaches() == []


@pytest.mark.slow
def test_a_rated_table_refuses_them_too_but_keeps_a_finished_rating(boss, dealer, cage, clock):
    table, other = (RatedTable(code, boss, boss, cage) for code in ("BAC-8", "BAC-9"))
    theirs = boss.post(f"{table.path}/ratings", patron="B", average_bet="100")["id"]
    unnamed = boss.post(f"{other.path}/ratings", average_bet="100")["id"]
    boss.post(f"/ratings/{theirs}/pause")
    clock("14 20:10")
    exclude(boss)
    clock("14 21:00")

    for path, body in (
        (f"{table.path}/ratings", {"patron": "A", "average_bet": "100", "started_at": at("20:00")}),
        (f"{table.path}/buy-ins", {"patron": "A", "amount": "100"}),
        (f"{table.path}/markers", {"patron": "A", "amount": "100"}),
        (f"/ratings/{theirs}/change", {"cash_in": "100"}),
        (f"/ratings/{theirs}/change", {"average_bet": "50"}),
        (f"/ratings/{theirs}/resume", {}),
        (f"/ratings/{theirs}/move", {"table": other.code}),
        (f"/ratings/{unnamed}/change", {"patron": "A"}),
    ):
        assert boss.refused(path, **body)["code"] == "patron_excluded", path
    boss.post(f"/ratings/{theirs}/close", ended_at=at("20:05"))
    other.rate("20:30", "20:50", "100", patron="A")
    assert breaches() == [("patron_excluded", DAY, "BAC-9")]


@pytest.mark.parametrize("how", ["hand", "late", "held", "corrected"])
def test_play_that_is_recorded_after_the_fact_is_kept_as_a_finding(game, boss, clock, how):
    position = game.sit(1, "B" if how == "hand" else None)
    clock("14 20:10")
    exclude(boss, **{"since": DAY} if how == "corrected" else {})
    clock("14 20:30")

    if how == "hand":
        game.deal(BANKER_WINS, (1, "player", "100"))
        game.deal(BANKER_WINS, (1, "player", "100"))
    elif how == "late":
        game.sit(2, "B", buy_in="100", occurred_at=at("20:20"))
    elif how == "held":
        request = {"patron": "B", "occurred_at": at("20:30")}
        held = game.do("held-entries", key="k", route="seats/2/sit", request=request, cause="refused")["id"]
        boss.post(f"/held-entries/{held}/book", reason="They did sit")
    else:
        boss.post(f"/entries/{position}/correct", patron="B", reason="Showed the card later")

    assert breaches() == [("patron_excluded", DAY, "BAC-1")]


@pytest.mark.parametrize(("dated", "found"), [("20:20", 1), ("20:05", 0)])
def test_a_late_entry_calls_the_pit_boss_even_if_it_is_dated_before_the_exclusion(game, boss, clock, dated, found):
    clock("14 20:10")
    exclude(boss)
    clock("14 20:30")

    game.sit(1, "B", buy_in="100", occurred_at=at(dated))
    game.sit(2, "C", buy_in="100", occurred_at=at(dated))
    game.leave(1)
    game.refused("seats/1/sit", patron="B")

    calls = boss.get("/pit-calls")["calls"]
    assert [(call["patron"], call["wanted"], call["was_served"]) for call in calls] == [
        ("B", "chips", True),
        ("B", "seat", False),
    ]
    boss.post(f"/pit-calls/{calls[0]['id']}/answer")
    assert boss.get("/entries", kind="call_answered")["entries"][0]["memo"].startswith("B was given chips in a late")
    assert len(breaches()) == found


@pytest.mark.slow
def test_an_exclusion_covers_its_first_and_last_gaming_days_and_can_be_lifted_early(game, boss, cage, clock):
    first = exclude(boss, since="2026-03-15", until="2026-03-16")

    def may_play(moment):
        clock(moment)
        return boss.get("/patrons/B/exclusions")["may_play"]

    assert [may_play(each) for each in ("15 05:59", "15 06:00", "17 05:59", "17 06:00")] == [True, False, False, True]
    assert boss.refused(f"/exclusions/{first}/lift", reason="Over")["code"] == "exclusion_over"
    assert boss.refused("/patrons/A/exclusions", reason=REASON, until="2026-03-16")["code"] == "invalid_day"
    second = exclude(boss)
    assert cage.refused(f"/exclusions/{second}/lift", reason="Asked nicely")["code"] == "wrong_role"
    clock("17 07:00")
    assert boss.post(f"/exclusions/{second}/lift", reason="The board agreed")["state"] == "lifted"
    game.sit(1, "B")
    assert findings(level="fault") == breaches() == []


@pytest.mark.slow
def test_a_backdated_exclusion_and_its_withdrawal_each_revise_the_day(game, boss, auditor, clock):
    game.sit(1, "B")
    game.close()
    clock("15 07:00")

    def reported():
        run_due_work()
        report = auditor.get(f"/reports/nightly/{DAY}")["report"]
        return report["revision"], [each["message"] for each in report["findings"] if each["code"] == "patron_excluded"]

    assert reported() == (1, [])
    exclusion = exclude(boss, since="2026-03-01")
    assert auditor.get(f"/reports/nightly/{DAY}")["out_of_date"]
    revision, (message,) = reported()
    assert (revision, message.startswith(f"A played on {DAY} during exclusion {exclusion}")) == (2, True)
    boss.post(f"/exclusions/{exclusion}/lift", reason="Another Mei Chan", withdraw=True)
    assert reported() == (3, [])


@pytest.mark.slow
def test_the_casinos_minimum_age_applies_from_the_birthday_and_past_days_keep_theirs(game, boss, clock):
    game.sit(1, "Y")
    game.leave(1)
    boss.post("/patrons", patron="Y", date_of_birth="2005-03-16")

    assert game.refused("seats/1/sit", patron="Y")["code"] == "patron_excluded"
    assert breaches() == [("patron_under_age", DAY, "BAC-1")]
    clock("15 23:59")
    assert not boss.get("/patrons/Y/exclusions")["may_play"]
    clock("16 00:00")
    game.sit(1, "Y")
    clock("16 07:00")
    boss.post("/patrons", patron="Z", date_of_birth="2007-01-01")
    assert "Minimum age           18" in run("house", "--minimum-age", "18")
    game.sit(2, "Z")
    assert breaches() == [("patron_under_age", DAY, "BAC-1")]
    with pytest.raises(CommandError, match="16 to 30 years"):
        run("house", "--minimum-age", "2")


@pytest.mark.slow
def test_play_from_before_the_upgrade_is_not_judged_by_an_age_that_the_casino_never_chose(game, boss, clock):
    game.sit(1, "Nineteen")
    game.sit(2, "Seventeen")
    clock("16 12:00")
    log_house_event("records_sealed", "At the upgrade.", actor_id=None, seals=[seal_of(house())])

    boss.post("/patrons", patron="Nineteen", date_of_birth="2007-01-01")
    assert breaches() == []
    assert not boss.get("/patrons/Nineteen/exclusions")["may_play"]
    boss.post("/patrons", patron="Seventeen", date_of_birth="2009-01-01")
    assert breaches() == [("patron_under_age", DAY, "BAC-1")]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("card", "path", "body"),
    [
        ("B", "/patrons/B/unmerge", {"reason": "Her sister's card"}),
        ("N", "/patrons", {"patron": "N", "document": "X7654321"}),
        ("N", "/patrons", {"patron": "A", "document": None}),
    ],
)
def test_only_a_pit_boss_makes_a_change_that_frees_a_card_from_an_exclusion(boss, cage, card, path, body):
    boss.post("/patrons/B/unmerge", reason="Not hers")
    exclude(boss)
    cage.post("/patrons/B/merge", into="A", reason="Hers after all")
    cage.post("/patrons", patron="N", document="E1234567")

    assert cage.refused(path, **body)["code"] == "wrong_role"
    cage.post("/patrons", patron="N", name="May Chan")
    assert not boss.get(f"/patrons/{card}/exclusions")["may_play"]
    boss.post(path, **body)
    assert boss.get(f"/patrons/{card}/exclusions")["may_play"]


@pytest.mark.parametrize("details", [{"document": "e-123 4567"}, {"name": "CHAN, Méi", "date_of_birth": "1980-02-03"}])
def test_a_new_card_with_the_same_identity_is_refused_until_they_are_told_apart(game, boss, details):
    exclude(boss)
    boss.post("/patrons", patron="N", **details)

    assert game.refused("seats/1/sit", patron="N")["code"] == "patron_excluded"
    boss.post("/patrons/N/tell-apart", other="B")
    game.sit(1, "N")
    assert game.refused("seats/2/sit", patron="A")["code"] == "patron_excluded"


def test_undoing_a_merge_frees_neither_card_from_an_exclusion_entered_since(game, boss):
    exclude(boss)
    boss.post("/patrons/B/unmerge", reason="Her sister's card")

    assert [game.refused("seats/1/sit", patron=card)["code"] for card in "AB"] == ["patron_excluded"] * 2
    assert findings(level="fault") == []


@pytest.mark.parametrize(
    ("details", "code"),
    [
        ({"date_of_birth": "03/02/1980"}, "invalid_birth_date"),
        ({"date_of_birth": "2080-02-03"}, "invalid_birth_date"),
        ({"document": "none"}, "invalid_document"),
        ({"document": "000-0000"}, "invalid_document"),
    ],
)
def test_details_that_cannot_be_right_are_refused(boss, details, code):
    assert boss.refused("/patrons", patron="A", **details)["code"] == code


@pytest.mark.slow
def test_identity_and_reasons_are_stored_only_where_they_can_be_erased(game, boss, dealer, auditor, tmp_path):
    game.sit(1, "A")
    boss.post(f"/exclusions/{exclude(boss)}/lift", reason=REASON)
    run("export", "--to", DAY, "--output", str(tmp_path / "export.zip"))
    shutil.unpack_archive(tmp_path / "export.zip", tmp_path)

    elsewhere = [
        *(model.objects.values_list() for model in (Entry, Seal, IdempotencyKey)),
        dealer.get("/patrons/A").values(),
        auditor.get("/patrons/A/exclusions").values(),
        [path.read_text() for path in tmp_path.rglob("*.csv")],
    ]
    text = repr(list(map(list, elsewhere)))
    assert "Mei Chan" in text
    assert [secret for secret in ("1980-02", "E1234567", "e1234567", "relapse") if secret in text] == []
    assert boss.get("/patrons/B/exclusions")["exclusions"][0]["reason"] == REASON

    with house_journal() as journal:
        remove_identities(list(Patron.objects.all()), Patron.Removal.ERASED, journal)
        journal.log("patron_changed", "Erased.", actor_id=None)
    assert set(Patron.objects.values_list("born_on", "document", "document_key", "name_stem")) == {(None, "", "", "")}
    assert {
        *Exclusion.objects.values_list("reason", "lift_reason"),
        *Merge.objects.values_list("reason", "undo_reason"),
    } == {("", "")}
    assert findings(level="fault") == []


@pytest.mark.slow
def test_a_whole_floor_is_judged_as_each_of_its_patrons_would_be_alone(boss, cage):
    for card, details in {
        "her document": {"document": "e-1234567"},
        "her name and birth": {"name": "CHAN, Mei", "date_of_birth": "1980-02-03"},
        "only her birth": {"name": "Wei Lam", "date_of_birth": "1980-02-03"},
        "21 tomorrow": {"date_of_birth": "2005-03-15", "document": "Y7654321"},
        "the youth's document": {"document": "Y7654321"},
        "21 today": {"date_of_birth": "2005-03-14"},
        "excluded": {},
        "excluded on another card": {"document": "K1111111"},
        "the other card": {},
        "that person's document": {"document": "K1111111"},
        "no details": {},
    }.items():
        cage.post("/patrons", patron=card, **details)
    for card in ("A", "excluded", "the other card"):
        exclude(boss, card)
    boss.post("/patrons/the other card/merge", into="excluded on another card", reason="One person")
    cards = dict(Patron.objects.values_list("pk", "card"))

    barred = restrictions_now(cards)

    assert {card for pk, card in cards.items() if pk not in barred} == {"only her birth", "21 today", "no details"}
    assert barred == {pk: restriction for pk in cards if (restriction := restriction_now(pk))}


@pytest.mark.parametrize("born", ["1990-01-01", "2005-03-15", None])
def test_only_a_pit_boss_makes_a_patron_who_is_under_age_older(boss, cage, born):
    cage.post("/patrons", patron="Y", date_of_birth="2010-01-01")

    assert cage.refused("/patrons", patron="Y", date_of_birth=born)["code"] == "wrong_role"
    cage.post("/patrons", patron="A", date_of_birth="1970-02-03")
    boss.post("/patrons", patron="Y", date_of_birth=born)


def test_a_second_card_with_an_earlier_birth_does_not_get_round_the_minimum_age(game, cage):
    cage.post("/patrons", patron="Y", date_of_birth="2010-01-01", document="Y7654321")
    cage.post("/patrons", patron="Z", date_of_birth="1990-01-01", document="Y7654321")

    assert game.refused("seats/1/sit", patron="Z")["code"] == "patron_excluded"


@pytest.mark.slow
def test_the_cage_cannot_clear_a_warning_of_past_play(game, boss, cage, clock):
    game.sit(1, "Y")
    game.leave(1)
    cage.post("/patrons", patron="Y", date_of_birth="2005-03-16")
    clock("17 20:00")

    assert cage.refused("/patrons", patron="Y", date_of_birth="1990-01-01")["code"] == "wrong_role"
    cage.post("/patrons", patron="Main")
    cage.post("/patrons/Y/merge", into="Main", reason="One person")
    assert breaches() == [("patron_under_age", DAY, "BAC-1")]
