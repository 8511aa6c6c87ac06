"""Three simulated days that leave every kind of entry and record, for a release to store."""

import io

from axes.models import AccessAttempt
from django.test import override_settings
from django_otp.oath import totp

from casino.staff import accounts, sign_in
from casino.staff.models import Role
from reports.nightly.jobs import run_due_work
from tables.files.logs import Options, check_log, store_log
from tests.support.cast import BANKER_WINS, Game, Staff, run
from tests.support.full_day import play_a_full_day, play_a_rated_day
from tests.tables.files.records.office import upload


def play(clock):
    """`clock` takes a time in March 2026, such as "14 20:00", or a whole date and time."""
    clock("2025-01-10 20:00")
    Staff("first clerk", "cage").post("/patrons", patron="P0001", name="Long Gone", date_of_birth="1950-01-01")
    clock("14 19:00")
    run_due_work()
    floor = play_a_full_day(clock)
    rated = play_a_rated_day(clock, floor.boss, floor.cage)
    clock("16 20:00")
    for part in (_void_a_night, _void_the_cages_work, _know_the_patrons, _decide_requests, _manage_staff):
        part(floor)
    unpaid = floor.boss.get("/entries", kind="unpaid_commission")["entries"][0]["id"]
    floor.boss.post(f"/entries/{unpaid}/void", reason="It was paid")
    rated.blackjack.do("buy-ins", amount="100")
    _import_files(floor.boss)
    run("house", "--mail-to", "audit@example.com")
    clock("17 07:00")
    # Tests' mail stays in memory.
    with override_settings(EMAIL_HOST="localhost"):
        run_due_work()
    return floor


def _void(boss, kind, **where):
    """Void the latest entry of a kind."""
    entry = boss.get("/entries", kind=kind, **where)["entries"][0]
    return boss.post(f"/entries/{entry['id']}/void", reason="Keyed in error")


def _void_a_night(floor):
    boss, cage = floor.boss, floor.cage
    game = Game("BAC-3", boss, Staff("fifth dealer", "dealer")).start()
    Staff("shoe 3", "device", "BAC-3")

    def void(*kinds):
        for kind in kinds:
            _void(boss, kind, table="BAC-3")

    void("shoe_started")
    game.do("shoe/start")
    cage.post("/patrons", patron="P4001", credit_limit="5000")
    game.sit(2)
    game.leave(2)
    void("patron_left")
    game.sit(3)
    void("patron_sat")
    game.sit(1, "P4001", buy_in="500")
    game.do("shoe/burn", unseen=1)
    game.do("deal/start")
    game.do("deal/card", card="5")
    game.do("deal/undo")
    game.do("deal/cancel")
    game.deal(BANKER_WINS, (1, "banker", "200"))
    game.do("seats/1/commission")
    game.do("shoe/cut-card")
    boss.post("/tables/BAC-3/seats/1/marker", amount="300")
    game.do("marker-payments", patron="P4001", amount="100", means="cash")
    boss.post("/tables/BAC-3/opening-ious", patron="P4001", amount="5")
    void("cards_discarded", "commission_collected", "cut_card_shown", "marker_repaid", "marker_issued", "opening_iou")
    void("opening_iou_voided")
    debt = boss.get("/debts", patron="P4001", kind="commission")["debts"][0]["id"]
    game.dealer.post(f"/debts/{debt}/settle", table="BAC-3", amount="2")
    boss.post(f"/debts/{debt}/write-off", amount="1", reason="Disputed")
    void("written_off", "debt_settled")
    for kind in ("fills", "credits"):
        slip = boss.post(f"/tables/BAC-3/{kind}", chips={"100": 2})["id"]
        cage.post(f"/slips/{slip}/issue")
        game.dealer.post(f"/slips/{slip}/receive")
        boss.post(f"/slips/{slip}/void", reason="The chips never moved")
    boss.post("/tables/BAC-3/fills", chips={"100": 1})
    void("slip_requested")
    game.do("shoe/end")
    void("shoe_ended")
    boss.post("/tables/BAC-3/count", chips={"100": 290})
    void("tray_counted")
    game.close()
    cage.post("/tables/BAC-3/drop", counted="50")
    void("box_counted")
    cage.post("/tables/BAC-3/drop", counted="500")
    boss.post(f"/entries/{game.opener['id']}/correct", chips={"100": 300}, reason="Counted twice")

    full = Game("BAC-4", boss, game.dealer, kind="full").start()
    full.sit(1)
    full.sit(2)
    full.do("shoe/pass")
    full.do("deal/start", bets=[{"seat": 1, "on": "player", "amount": "50"}])
    full.do("deal/card", card="7")


def _void_the_cages_work(floor):
    boss, cage = floor.boss, floor.cage
    cage.post("/cage/deposits", patron="P4001", amount="900")
    cage.post("/cage/withdrawals", patron="P4001", amount="200")
    trip = cage.post("/trips", patron="P4001", rolling_commission="1%")["id"]
    cage.post(f"/trips/{trip}/roll", amount="400")
    cage.post(f"/trips/{trip}/settle")
    for kind in ("trip_settled", "chips_rolled", "trip_opened", "front_money_withdrawn", "front_money_deposited"):
        _void(boss, kind)


def _know_the_patrons(floor):
    boss = floor.boss
    for card in ("P5001", "P5002", "P5003"):
        boss.post("/patrons", patron=card, name="Ana Lima", date_of_birth="1980-05-01")
    boss.post("/patrons/P5001/tell-apart", other="P5003")
    boss.post("/patrons/P5002/merge", into="P5001", reason="One person")
    boss.post("/patrons/P5002/unmerge", reason="Twins")
    boss.post("/patrons/P4001/merge", into="P3001", reason="A second card")
    boss.post("/patrons/P5001/cards", card="P5001-B")
    boss.post("/patrons/P5002/exclusions", reason="At her own request")
    boss.post("/patrons/P5003/exclusions", reason="The wrong patron")
    exclusion = boss.get("/patrons/P5003/exclusions")["exclusions"][0]["id"]
    boss.post(f"/exclusions/{exclusion}/lift", reason="Not her", withdraw=True)
    assert floor.two.dealer.send("/tables/BAC-2/seats/5/sit", {"patron": "P5002"}).status_code >= 400
    boss.post(f"/pit-calls/{boss.get('/pit-calls')['calls'][0]['id']}/answer")
    run("house", "--retention-years", "1", "--tax-rate", "6.75%", "--tolerance", "5")
    assert boss.client.get("/api/v1/patrons/P0001/export").status_code == 200
    boss.post("/patrons/P0001/erase", reason="Retention is over")


def _decide_requests(floor):
    for staff, decision in ((floor.boss, "decline"), (floor.cage, "withdraw"), (None, None)):
        request = floor.cage.asks("/patrons", patron="P5001", credit_limit="50000")
        if staff:
            staff.post(f"/approvals/{request}/{decision}", reason="Too much")


def _manage_staff(floor):
    user, key = Staff("trainee", "dealer").user, b"a simulated key"
    accounts.set_password(user=user, password="a simulated password")
    sign_in.confirm_authenticator(user=user, key=key.hex(), code=str(totp(key)))
    sign_in.forget_authenticator(user=user)
    AccessAttempt.objects.create(username=user.key, failures_since_start=5)
    sign_in.unlock(user=user)
    accounts.change_staff(user=user, role=Role.CAGE, active=False)
    accounts.change_staff(user=user, role=None, active=True)


def _import_files(boss):
    """The second log has a hand between those of the first, which renumbers one."""
    for minutes in ("13", "123"):
        rows = "".join(f"BAC-7,2026-03-16 19:0{minute},B,banker,100\n" for minute in minutes)
        with check_log(io.BytesIO(f"table,time,winner,bet,amount\n{rows}".encode()), Options()) as checked:
            store_log(checked, actor=boss.user, file="evening.csv")
    upload("history", "day,table,drop,win\n2026-02-02,BAC-9,4000,900", boss)
    _void(boss, "history_brought_in")
    upload("markers", "patron,amount,number,date\nP5001,250,M-77,2026-01-05", boss)
