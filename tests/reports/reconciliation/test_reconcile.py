import pytest

from tests.support.cast import BANKER_WINS, PLAYER_WINS, Game, Staff, findings, run
from tests.support.recordings import recorded
from tests.support.tampering import drop_guards, tamper


@recorded
def play_an_evening(clock):
    clock("14 20:00")
    boss, dealer, cage = (Staff(role, role) for role in ("pit_boss", "dealer", "cage"))
    game = Game("BAC-1", boss, dealer).start()
    Game("BAC-2", boss, Staff("other dealer", "dealer")).start()
    game.sit(1, "P1001", buy_in="1000")
    game.deal(BANKER_WINS, (1, "banker", "200"))
    game.deal(PLAYER_WINS, (1, "player", "50"), (1, "tie", "5"))
    for _ in range(2):
        fill = boss.post("/tables/BAC-1/fills", chips={"100": 10})["id"]
    cage.post(f"/slips/{fill}/issue")
    dealer.post(f"/slips/{fill}/receive")
    game.close()
    cage.post("/tables/BAC-1/drop", counted="1000")


@pytest.fixture
def books(clock, db):
    play_an_evening(clock)


@pytest.mark.slow
def test_honest_books_have_no_fault(books):
    assert findings(level="fault") == findings("--day", "2026-03-14", level="fault") == []
    assert "replayed 2 hands: 0 faults" in run("reconcile")
    assert findings("--day", "2026-03-13") == []


@pytest.mark.parametrize(
    ("statement", "codes"),
    [
        ("UPDATE tables_hand SET player_cards = 'Q 6' WHERE number = 1", {"record_changed"}),
        (
            "UPDATE tables_hand SET player_cards = 'K 9' WHERE number = 1",
            {"record_changed", "hand_wrong", "payout_wrong"},
        ),
        ("UPDATE tables_hand SET banker_cards = '??' WHERE number = 1", {"record_changed", "hand_wrong"}),
        (
            "UPDATE tables_bet SET commission_minor = 1 WHERE commission_minor > 0",
            {"payout_wrong", "transfers_wrong", "iou_wrong"},
        ),
        ("DELETE FROM tables_bet WHERE wager = 'tie'", {"record_changed", "transfers_wrong", "bridge_open"}),
        ("UPDATE ledger_transfer SET amount_minor = 1 WHERE amount_minor = 5000", {"chain_broken", "running_balance"}),
        ("DELETE FROM ledger_transfer WHERE amount_minor = 500", {"chain_broken", "transfers_wrong"}),
        ("UPDATE ledger_entry SET actor_id = NULL WHERE kind = 'buy_in'", {"chain_broken"}),
        ("DELETE FROM tables_buyin", {"record_missing"}),
        ("UPDATE ledger_account SET balance_minor = 7 WHERE kind = 'commission_due'", {"balance_mismatch"}),
        ("UPDATE ledger_account SET party = NULL", {"iou_wrong"}),
        (
            "UPDATE tables_traycount SET total_minor = 5 WHERE closes_box",
            {"record_changed", "count_wrong", "bridge_open"},
        ),
        ("UPDATE tables_boxcount SET counted_minor = 5", {"record_changed", "transfers_wrong", "bridge_open"}),
        ("UPDATE tables_daytotals SET drop_minor = 0", {"state_wrong"}),
        ("UPDATE tables_slip SET status = 'voided'", {"state_wrong"}),
        (
            "UPDATE tables_rules SET stored_terms = '[]' WHERE table_id IN (SELECT table_id FROM tables_slip)",
            {"record_changed", "hand_wrong"},
        ),
        ("UPDATE ledger_book SET last_sequence = last_sequence + 1 WHERE name = 'table bac-1'", {"head_mismatch"}),
    ],
)
@pytest.mark.parametrize("scope", [[], ["--day", "2026-03-14"]], ids=["all", "day"])
def test_a_changed_row_is_a_fault_on_its_table(books, statement, codes, scope):
    tamper(statement)
    faults = findings(*scope, level="fault")
    assert {fault["code"] for fault in faults} >= codes
    assert {fault["table"] for fault in faults} == {"BAC-1"}


def test_a_missing_slip_and_missing_guards_are_the_houses_faults(books):
    tamper("DELETE FROM tables_slip WHERE number = 1")
    drop_guards()
    assert {(fault["table"], fault["code"]) for fault in findings(level="fault")} == {
        (None, "slip_gap"),
        (None, "guard_missing"),
        ("BAC-1", "record_missing"),
    }
