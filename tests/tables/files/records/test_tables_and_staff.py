"""Files of tables and of staff."""

import pytest

from casino.core.errors import DomainError
from casino.staff import accounts
from casino.staff.models import User
from tables.models import Table
from tests.support.cast import OPENING_CHIPS, findings, run
from tests.tables.files.records.office import check, upload

TABLES = """
    Table;Game;Pit;Type;Min;Max;Seats;Side bets;Tie pays;Edge;Hands per hour;Std dev;limits
    BAC-1;Midi Baccarat;Main;Midi;25;5.000,00;1 2 3 5;Player Pair, dragon_7;9;;;;"{""tie"": {""max_bet"": ""500""}}"
    BJ-1;Blackjack;main;;10;500,00;5;;;1,5%;70;1,15;
"""
STAFF = "name,role,admin,table\nAna,Dealer,,\nBo Li,Pit Boss,yes,\nShoe 1,device,,bac-1"


def rules_of(boss, code):
    (rules,) = boss.get(f"/tables/{code}/rules")["versions"]
    return {name: value for name, value in rules.items() if name != "set_at"}


@pytest.fixture
def logged(db, tmp_path):
    """A hand log has made BAC-1, with no limits, and an account for Ana that cannot sign in."""
    (log := tmp_path / "log.csv").write_text("table,date,dealer,winner\nBAC-1,2025-01-05,Ana,B\n")
    run("import_hands", str(log))


def test_tables_are_what_their_route_would_have_made(office, boss):
    assert "Control total: 2 tables in the file, maximum bets 5,500.00." in office.imports("tables", TABLES)
    assert "Already stored: 2 tables" in office.adds_nothing("tables", TABLES)
    baccarat = {
        "kind": "midi",
        "min_bet": "25",
        "max_bet": "5000",
        "tie_pays": 9,
        "limits": {"tie": {"max_bet": "500"}},
    }
    boss.post("/tables", code="A", side_bets=["dragon_7", "player_pair"], **baccarat)
    blackjack = {"house_edge": "1.5%", "hands_per_hour": 70, "std_dev": "1.15", "min_bet": "10", "max_bet": "500"}
    boss.post("/tables", code="B", game="blackjack", **blackjack)
    assert [rules_of(boss, code) for code in ("BAC-1", "BJ-1")] == [rules_of(boss, code) for code in "AB"]
    assert list(Table.objects.exclude(pit="").order_by("pk").values_list("pit", "seats")) == [
        ("Main", ["1", "2", "3", "5"]),
        ("Main", ["1", "2", "3", "4", "5"]),
    ]


def test_a_table_that_its_route_would_refuse_or_that_differs_from_the_stored_one_is_a_bad_row(office):
    office.imports("tables", TABLES)
    rows = ["BAC-1,,midi,25,900,,,", "BJ-1,roulette,,,,,,", "C,,,5,50,,,", "D,,mini,50,5,,,", "E,craps,,,,0.5,30,1"]
    header = "code,game,kind,min_bet,max_bet,house_edge,hands_per_hour,std_dev"
    said = office.refused("tables", "\n".join([header, *rows]), "--dry-run")
    assert "line 2: Table BAC-1 is stored with another max_bet." in said
    assert "line 3: Table BJ-1 is stored with the game 'blackjack', and not 'roulette'." in said
    assert "line 4: A table of baccarat needs its kind." in said
    assert "line 5: The minimum on" in said
    assert "line 6: Write the rate '0.5' with a percent sign" in said


@pytest.mark.slow
def test_tables_are_undone_and_imported_again_until_one_has_been_opened(office, boss):
    office.imports("tables", TABLES)
    office.undo(boss)
    assert not Table.objects.filter(withdrawn=False).exists()
    assert "Imported 2 tables" in office.imports("tables", TABLES)
    boss.post("/tables/BJ-1/open", chips=OPENING_CHIPS)
    assert "at BJ-1" in office.cannot_undo()
    assert not findings(level="fault")


@pytest.mark.slow
def test_a_table_and_a_dealer_known_only_from_a_log_are_filled_in_and_put_back(office, logged, boss):
    def stored():
        table = Table.objects.get()
        return table.pit, table.rules.table_rules.max_bet_minor, User.objects.get(key="ana").is_active

    for _ in range(2):
        assert "filled in: 1 table" in office.imports("tables", "code,pit,min_bet,max_bet\nBAC-1,Main,5,500")
        assert "filled in: 1 member of staff" in office.imports("staff", "name,role\nana,dealer")
        assert stored() == ("Main", 500_00, True)
        office.undo()
        office.undo(newest=2)
        assert stored() == ("", None, False)
    assert not findings(level="fault")


def test_staff_get_no_password_and_only_someone_who_manages_staff_imports_them(office, game, boss, auditor):
    with pytest.raises(DomainError, match="someone who manages staff"):
        check("staff", STAFF, boss)
    accounts.change_staff(user=auditor.user, role=None, active=None, is_admin=True)
    tally = upload("staff", STAFF.replace("table\n", "table,password\n").replace(",,\n", ",,,hunter2\n"), auditor)
    assert "`pitbook change_staff NAME --password`" in tally.remarks[0]
    added = User.objects.order_by("-pk")[:3]
    assert [(user.role, user.is_admin, user.device_table) for user in added] == [
        ("device", False, "BAC-1"),
        ("pit_boss", True, ""),
        ("dealer", False, ""),
    ]
    assert not any(user.has_usable_password() or user.tokens.exists() for user in added)
    assert "someone who manages staff" in office.cannot_undo(boss)


def test_a_file_neither_changes_a_role_nor_enables_an_account_that_was_disabled(office, game):
    office.imports("staff", STAFF)
    accounts.change_staff(user=User.objects.get(key="ana"), role=None, active=False)
    assert "stays disabled (line 2)" in office.adds_nothing("staff", STAFF)
    said = office.refused("staff", "name,role\nBo Li,cage\nCy,waiter\nDi,device\nMaria de la Cruz,")
    assert "line 2: Bo Li is stored with the role pit_boss, and not cage." in said
    assert "line 3: The role 'waiter' is not dealer, pit_boss, cage, auditor or device." in said
    assert "line 4: A device needs a table" in said
    assert "line 5: The row has no role." in said


@pytest.mark.slow
def test_staff_are_undone_and_imported_again_until_one_can_sign_in(office, game):
    office.imports("staff", STAFF)
    office.undo()
    assert "Imported 3 members of staff" in office.imports("staff", STAFF)
    accounts.set_password(user=User.objects.get(key="bo li"), password="a long and unusual phrase")
    assert "of Bo Li" in office.cannot_undo()
    assert not findings(level="fault")
