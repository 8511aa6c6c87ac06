"""What the pages call stored codes, such as the kinds of account and entry, and individual accounts."""

from collections.abc import Collection

from django.utils.translation import gettext_lazy as _

from ledger.models import Account
from reports.formats import wording
from tables.baccarat import MAIN_BETS, SIDE_BETS
from tables.kinds import EntryKind
from tables.models import Box, Marker, Occupancy, Patron, Position

ACCOUNTS = wording.ACCOUNTS

ENTRIES = {
    EntryKind.HAND: _("Hand"),
    EntryKind.HAND_VOIDED: _("Hand voided"),
    EntryKind.HAND_CANCELLED: _("Hand cancelled"),
    EntryKind.CARD_TAKEN_BACK: _("Card taken back"),
    EntryKind.CARDS_DISCARDED: _("Burn or misdeal"),
    EntryKind.CUT_CARD_SHOWN: _("Cut card"),
    EntryKind.SHOE_STARTED: _("Shoe started"),
    EntryKind.SHOE_PASSED: _("Shoe passed"),
    EntryKind.SHOE_ENDED: _("Shoe ended"),
    EntryKind.PATRON_SAT: _("Patron sat down"),
    EntryKind.PATRON_LEFT: _("Patron left"),
    EntryKind.BUY_IN: _("Buy-in"),
    EntryKind.BUY_IN_VOIDED: _("Buy-in voided"),
    EntryKind.COMMISSION_COLLECTED: _("Commission collected"),
    EntryKind.DEBT_SETTLED: _("Debt settled"),
    EntryKind.WRITTEN_OFF: _("Write-off"),
    EntryKind.OPENING_IOU: _("Opening IOU"),
    EntryKind.MARKER_ISSUED: _("Marker issued"),
    EntryKind.MARKER_REPAID: _("Marker repaid"),
    EntryKind.SLIP_REQUESTED: _("Slip requested"),
    EntryKind.SLIP_ISSUED: _("Slip issued"),
    EntryKind.SLIP_VOIDED: _("Slip voided"),
    EntryKind.FILL_RECEIVED: _("Fill received"),
    EntryKind.FILL_REVERSED: _("Fill reversed"),
    EntryKind.CREDIT_RECEIVED: _("Credit sent"),
    EntryKind.CREDIT_REVERSED: _("Credit reversed"),
    EntryKind.TRAY_COUNTED: _("Tray counted"),
    EntryKind.BOX_OPENED: _("Box put on"),
    EntryKind.BOX_COUNTED: _("Box counted"),
    EntryKind.COUNT_SIGNED: _("Count signed"),
    EntryKind.COUNT_VOIDED: _("Tray count voided"),
    EntryKind.BOX_VOIDED: _("Box taken back"),
    EntryKind.BOX_COUNT_VOIDED: _("Box count voided"),
    EntryKind.MARKER_VOIDED: _("Marker voided"),
    EntryKind.MARKER_PAYMENT_VOIDED: _("Marker payment voided"),
    EntryKind.COMMISSION_VOIDED: _("Commission payment voided"),
    EntryKind.OPENING_IOU_VOIDED: _("Opening IOU voided"),
    EntryKind.SETTLEMENT_VOIDED: _("Settlement voided"),
    EntryKind.WRITE_OFF_VOIDED: _("Write-off voided"),
    EntryKind.DISCARD_VOIDED: _("Burn or misdeal voided"),
    EntryKind.CUT_CARD_VOIDED: _("Cut card taken back"),
    EntryKind.SHOE_VOIDED: _("Shoe voided"),
    EntryKind.SHOE_END_VOIDED: _("End of shoe voided"),
    EntryKind.SEATING_VOIDED: _("Seating voided"),
    EntryKind.DEPARTURE_VOIDED: _("Leaving voided"),
    EntryKind.VOID_TAKEN_BACK: _("Void taken back"),
    EntryKind.AMENDED: _("Details corrected"),
    EntryKind.RESTATED: _("Restated"),
    EntryKind.ENTRY_HELD: _("Entry held"),
    EntryKind.HELD_BOOKED: _("Held entry booked"),
    EntryKind.HELD_DISMISSED: _("Held entry dismissed"),
    EntryKind.RATING_OPENED: _("Rating"),
    EntryKind.RATING_CHANGED: _("Rating changed"),
    EntryKind.RATING_VOIDED: _("Rating voided"),
    EntryKind.UNPAID_COMMISSION: _("Commission left unpaid"),
    EntryKind.UNPAID_COMMISSION_VOIDED: _("Unpaid commission voided"),
    EntryKind.APPROVAL_ASKED: _("Approval asked for"),
    EntryKind.APPROVAL_GIVEN: _("Approval given"),
    EntryKind.APPROVAL_DECLINED: _("Approval declined"),
    EntryKind.APPROVAL_WITHDRAWN: _("Request withdrawn"),
    EntryKind.FRONT_MONEY_DEPOSITED: _("Front money deposited"),
    EntryKind.FRONT_MONEY_WITHDRAWN: _("Front money withdrawn"),
    EntryKind.DEPOSIT_VOIDED: _("Deposit voided"),
    EntryKind.WITHDRAWAL_VOIDED: _("Withdrawal voided"),
    EntryKind.TRIP_OPENED: _("Trip opened"),
    EntryKind.TRIP_VOIDED: _("Trip voided"),
    EntryKind.CHIPS_ROLLED: _("Rolling chips bought"),
    EntryKind.CHIPS_RETURNED: _("Rolling chips handed back"),
    EntryKind.ROLL_VOIDED: _("Roll or return voided"),
    EntryKind.TRIP_SETTLED: _("Trip settled"),
    EntryKind.TRIP_SETTLEMENT_VOIDED: _("Trip's settlement voided"),
    EntryKind.HISTORY_BROUGHT_IN: _("Past day brought in"),
    EntryKind.HISTORY_VOIDED: _("Past day voided"),
    EntryKind.PIT_CHANGED: _("Pit changed"),
    EntryKind.IMPORT_BEGUN: _("Import begun"),
    EntryKind.IMPORT_PART: _("Part of an import stored"),
    EntryKind.IMPORT_FINISHED: _("Import finished"),
    EntryKind.IMPORT_UNDOING: _("Undoing of an import ordered"),
    EntryKind.IMPORT_PART_UNDONE: _("Part of an import undone"),
    EntryKind.IMPORT_UNDONE: _("Import undone"),
    EntryKind.HAND_RENUMBERED: _("Hand renumbered"),
    EntryKind.RULES_SET: _("Rules set"),
    EntryKind.DEALER_CHANGED: _("Dealer changed"),
    "staff_added": _("Staff added"),
    "staff_enabled": _("Account enabled"),
    "staff_disabled": _("Account disabled"),
    "role_changed": _("Role changed"),
    "password_set": _("Password set"),
    "token_issued": _("Token issued"),
    "authenticator_set": _("Authenticator set up"),
    "authenticator_removed": _("Authenticator removed"),
    "books_restored": _("Restored from a backup"),
    "staff_unlocked": _("Account unlocked"),
    "tokens_revoked": _("Tokens revoked"),
    "records_sealed": _("Records sealed"),
    "patron_changed": _("Patron changed"),
    "patron_merged": _("Patrons merged"),
    "merge_undone": _("Merge undone"),
    "patrons_told_apart": _("Patrons told apart"),
    "patron_restated": _("Day restated for a patron"),
    "patron_excluded": _("Patron excluded"),
    "exclusion_lifted": _("Exclusion lifted"),
    "call_answered": _("Call answered"),
    "patron_exported": _("Patron's data exported"),
    "patron_erased": _("Patron erased"),
    "settings_changed": _("Settings changed"),
    "report_stored": _("Report stored"),
    "alert_raised": _("Alert raised"),
    "calibration_adopted": _("Calibration adopted"),
    "item_reviewed": _("Finding reviewed"),
    "day_signed_off": _("Day signed off"),
    "month_closed": _("Month closed"),
}

WAGERS = {name: wager.title for name, wager in (MAIN_BETS | SIDE_BETS).items()} | {
    "banker": _("Banker"),
    "player": _("Player"),
    "tie": _("Tie"),
}

SIDE_WAGERS = {name: title for name, title in WAGERS.items() if name not in ("banker", "player")}

# The details of an entry that can be corrected, in the form's order.
DETAILS = {
    "patron": _("Patron's card"),
    "position": _("Patron"),
    "amount_minor": _("Amount"),
    "drop_minor": _("Drop"),
    "win_minor": _("Win"),
    "rolling_commission": _("Rolling commission"),
    "loss_rebate": _("Loss rebate"),
    "actual_win_minor": _("Agreed win for the house"),
    "counted_minor": _("Cash in the box"),
    "chips": _("Chips"),
    "rolling_chips": _("Rolling chips"),
    "received": _("Its chips did move, though no receipt was recorded"),
    "box": _("Box"),
    "means": _("Paid in"),
    "marker": _("Only for marker number"),
    "since": _("Owed since"),
    "note": _("Note"),
    "started_at": _("Started at"),
    "ended_at": _("Ended at"),
    "average_bet_minor": _("Average bet"),
    "side": _("Usual side"),
    "side_bet_minor": _("Average side bet"),
    "side_wager": _("Side bet on"),
    "cash_in_minor": _("Cash in"),
    "chips_in_minor": _("Chips brought"),
    "chips_out_minor": _("Chips taken away"),
    "cards": _("Cards seen"),
    "unseen": _("Cards unseen"),
    "hand": _("Showed in hand"),
    "occurred_at": _("Time"),
}

DEBTS = {"commission": _("Commission"), "adjustment": _("Chips after a correction"), "marker": _("Marker")}

MEANS_AT_CAGE = {
    "cash": _("in cash at the cage"),
    "chips": _("in chips at the cage"),
    "cheque": _("by cheque at the cage"),
    "wire": _("by wire transfer to the cage"),
    "prior": _("before Pitbook"),
}

AGES = {
    "today": _("Today"),
    "1-7 days": _("1–7 days"),
    "8-30 days": _("8–30 days"),
    "31-90 days": _("31–90 days"),
    "over 90 days": _("Over 90 days"),
}

ROUNDINGS = {"up": _("rounded up to a"), "nearest": _("rounded to the nearest"), "down": _("rounded down to a")}

RESULTS = {"win": _("Won"), "lose": _("Lost"), "push": _("Push")}


def seats_of_visits(holders: Collection[int]) -> dict[int, str]:
    """Name the seat of each visit: where its patron is now, or else first sat. With no card, add the visit's id."""
    seated = Occupancy.objects.filter(holder__in=holders).values_list("position", flat=True)
    positions = Position.objects.filter(pk__in=[*holders, *seated])
    places = {}
    for position in positions.order_by("pk"):
        visit = position.origin_id or position.pk
        place = (_("behind seat %s") if position.behind else _("seat %s")) % position.seat
        places[visit] = place if position.patron_id else f"{place}, {_('visit %s') % visit}"
    return places


def account_names(account_ids: Collection[int]) -> dict[int, str]:
    """Name each account by its kind, its table and whose it is: `Commission due, BAC-1, seat 3, P1001`."""
    accounts = list(Account.objects.filter(pk__in=account_ids).select_related("book__table"))
    holders = [account.holder for account in accounts if account.holder]
    cards = dict(Patron.objects.filter(pk__in=[a.party for a in accounts if a.party]).values_list("pk", "card"))
    held_by = {box.pk: _("box %s") % box.number for box in Box.objects.filter(pk__in=holders)}
    held_by |= {marker.pk: _("marker %s") % marker.label for marker in Marker.objects.filter(pk__in=holders)}
    held_by |= seats_of_visits(holders)
    names = {}
    for account in accounts:
        table = getattr(account.book, "table", None)
        parts = (
            str(ACCOUNTS.get(account.kind, account.kind)),
            table and table.code,
            held_by.get(account.holder),
            cards.get(account.party or 0),
        )
        names[account.pk] = ", ".join(filter(None, parts))
    return names
