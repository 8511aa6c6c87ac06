from django.urls import path

from casino.pit.actions import corrections, custody, debts, rules
from casino.pit.actions.reports import SignOffDay
from casino.pit.views import cage, console, entrance, floor, hands, ledger, patrons, reports, scoreboard, uploads

_PAGES = {
    "": (entrance.home, "home"),
    "sign-in": (entrance.sign_in, "sign-in"),
    "sign-out": (entrance.sign_out, "sign-out"),
    "password": (entrance.password, "password"),
    "welcome": (entrance.first_account, "first-account"),
    "floor": (floor.floor, "floor"),
    "floor/import": (uploads.import_log, "import"),
    "floor/tables/<str:code>": (floor.table, "table"),
    "deal": (console.choose_table, "choose-table"),
    "deal/<str:code>": (console.console, "console"),
    "scoreboard/<str:key>": (scoreboard.scoreboard, "scoreboard"),
    "scoreboard/<str:key>/card": (scoreboard.scorecard, "scorecard"),
    "cage": (cage.cage, "cage"),
    "cage/slips/<id:id>": (cage.slip, "slip"),
    "cage/markers/<id:id>": (cage.marker, "marker"),
    "cage/counts/<id:id>": (cage.count, "count"),
    "hands": (hands.hands, "hands"),
    "hands/<id:id>": (hands.hand, "hand"),
    "hands/shoes/<id:id>": (hands.shoe, "shoe"),
    "patrons": (patrons.patrons, "patrons"),
    "patrons/debts": (patrons.owed, "debts"),
    "patrons/<id:id>": (patrons.patron, "patron"),
    "reports": (reports.reports, "reports"),
    "reports/tables/<str:code>/<str:day>": (reports.table_day, "table-day"),
    "reports/nightly": (reports.nights, "nights"),
    "reports/nightly/<str:day>": (reports.night, "night"),
    "reports/findings": (reports.findings, "findings"),
    "ledger": (ledger.trial_balance, "ledger"),
    "ledger/accounts": (ledger.accounts, "accounts"),
    "ledger/accounts/<id:id>": (ledger.account, "account"),
    "ledger/entries": (ledger.entries, "entries"),
    "ledger/entries/<id:id>": (ledger.entry, "entry"),
}

_ACTIONS = {
    "floor/new-table": (rules.NewTable, "new-table"),
    "floor/tables/<str:code>/rules": (rules.ChangeRules, "change-rules"),
    "floor/tables/<str:code>/dealer": (rules.ChangeDealer, "change-dealer"),
    "floor/tables/<str:code>/open": (custody.OpenTable, "open-table"),
    "floor/tables/<str:code>/count": (custody.CountTray, "count-tray"),
    "floor/tables/<str:code>/close": (custody.CloseTable, "close-table"),
    "floor/tables/<str:code>/fill": (custody.RequestFill, "request-fill"),
    "floor/tables/<str:code>/credit": (custody.RequestCredit, "request-credit"),
    "floor/tables/<str:code>/marker": (debts.IssueMarker, "issue-marker"),
    "cage/slips/<id:id>/issue": (custody.IssueSlip, "issue-slip"),
    "cage/slips/<id:id>/receive": (custody.ReceiveSlip, "receive-slip"),
    "cage/slips/<id:id>/void": (custody.VoidSlip, "void-slip"),
    "cage/counts/<id:id>/sign": (custody.SignCount, "sign-count"),
    "cage/boxes/<str:code>/<id:number>": (custody.CountBox, "count-box"),
    "hands/<id:id>/void": (corrections.VoidHand, "void-hand"),
    "hands/<id:id>/correct": (corrections.CorrectHand, "correct-hand"),
    "ledger/entries/<id:id>/void-buy-in": (corrections.VoidBuyIn, "void-buy-in"),
    "patrons/new": (debts.SavePatron, "new-patron"),
    "patrons/<id:id>/details": (debts.SavePatron, "change-patron"),
    "patrons/<id:id>/repay": (debts.RepayMarkers, "repay-markers"),
    "patrons/<id:id>/opening-balance": (debts.BringInBalance, "opening-balance"),
    "patrons/debts/<id:id>/settle": (debts.SettleDebt, "settle-debt"),
    "patrons/debts/<id:id>/write-off": (debts.WriteOffDebt, "write-off"),
    "reports/nightly/<str:day>/sign-off/<id:revision>": (SignOffDay, "sign-off"),
}

urlpatterns = [
    *(path(route, view, name=name) for route, (view, name) in _PAGES.items()),
    *(path(route, action.as_view(), name=name) for route, (action, name) in _ACTIONS.items()),
]
