"""The roles, and the one table of which role may do what. Routes, pages and services all read it."""

from enum import Enum
from typing import Protocol

from django.db import models
from django.utils.translation import gettext_lazy as _

from casino.core.errors import Forbidden


class Role(models.TextChoices):
    DEALER = "dealer", _("dealer")
    PIT_BOSS = "pit_boss", _("pit boss")
    CAGE = "cage", _("cage")
    AUDITOR = "auditor", _("auditor")
    DEVICE = "device", _("device")


DEALER, PIT_BOSS, CAGE, AUDITOR, DEVICE = Role
# The roles that sign in to the pages.
PEOPLE = (DEALER, PIT_BOSS, CAGE, AUDITOR)


class HasRole(Protocol):
    @property
    def role(self) -> str: ...


class May(Enum):
    """A permission: what it allows, in the words of its refusal, and the roles that have it."""

    USE_OWN_ACCOUNT = "use an account", DEALER, PIT_BOSS, CAGE, AUDITOR
    LOOK_UP = "look up a table, slip or patron", DEALER, PIT_BOSS, CAGE, AUDITOR
    SEE_STATE = "see whose token this is, or a table's state", DEALER, PIT_BOSS, CAGE, AUDITOR, DEVICE
    SEE_HAND_IN_PROGRESS = "see the hand being dealt", PIT_BOSS, AUDITOR, DEALER, DEVICE
    SEE_PLAY = "see hands and trays", PIT_BOSS, AUDITOR, DEALER
    SEE_ALL_PATRONS = "see every patron, marker and slip", CAGE, PIT_BOSS, AUDITOR
    SEE_BOOKS = "see the floor, the reports and the ledger", PIT_BOSS, AUDITOR

    DEAL = "deal", DEALER, PIT_BOSS
    SEND_PLAY = "send cards, results and shoe events", DEALER, PIT_BOSS, DEVICE
    SUPERVISE_DEALERS = "move another dealer, or act at their table", PIT_BOSS
    OVERRIDE_RULES = "override the table's rules", PIT_BOSS
    SET_UP_TABLES = "create a table or change its rules", PIT_BOSS
    IMPORT_FILES = "import a file", PIT_BOSS

    RATE_PATRONS = "rate a patron", PIT_BOSS

    COUNT_TRAY = "open, count or close a table", PIT_BOSS
    COUNT_BOX = "count a box", CAGE, PIT_BOSS
    SIGN_COUNT = "sign a count", DEALER, PIT_BOSS, CAGE, AUDITOR
    SIGN_ANY_COUNT = "sign a box's count", CAGE, PIT_BOSS, AUDITOR
    REQUEST_SLIP = "request a fill or a credit", PIT_BOSS
    ISSUE_SLIP = "issue a slip", CAGE
    RECEIVE_SLIP = "receive a slip", DEALER, PIT_BOSS
    VOID_SLIP = "void a slip", PIT_BOSS, CAGE

    EDIT_PATRONS = "change a patron's details", PIT_BOSS, CAGE
    ERASE_PATRONS = "erase a patron", PIT_BOSS
    SEE_IDENTITY = "see a patron's date of birth and document, or why they are excluded", PIT_BOSS, CAGE
    MERGE_PATRONS = "add a card, merge patrons or undo a merge", PIT_BOSS, CAGE
    EXCLUDE_PATRONS = "exclude a patron", PIT_BOSS, CAGE
    LIFT_EXCLUSION = "lift an exclusion, or say that two patrons are not one", PIT_BOSS
    ANSWER_CALL = "answer a call about a patron who may not play", PIT_BOSS
    BRING_IN_BALANCE = "enter an opening balance", PIT_BOSS, CAGE
    ISSUE_MARKER = "issue a marker", PIT_BOSS
    TAKE_TABLE_PAYMENT = "take a payment at a table", DEALER, PIT_BOSS
    TAKE_CAGE_PAYMENT = "take a payment at the cage", CAGE
    KEEP_FRONT_MONEY = "take or return front money", CAGE
    OPEN_TRIP = "open a trip", CAGE, PIT_BOSS
    RUN_TRIP = "roll chips or settle a trip", CAGE
    WRITE_OFF = "write off a debt", PIT_BOSS
    APPROVE = "approve or decline another's request", PIT_BOSS, CAGE
    SEE_APPROVALS = "see every request for approval", PIT_BOSS, CAGE, AUDITOR

    CORRECT = "void or correct an entry", PIT_BOSS
    DECIDE_HELD = "book or dismiss a held entry", PIT_BOSS
    CHANGE_SIGNED_DAY = "change a day that has been signed off", PIT_BOSS
    REVISE_REPORT = "ask for a report's revision", PIT_BOSS, AUDITOR
    ADOPT_CALIBRATION = "adopt a calibration of the estimates", PIT_BOSS
    SIGN_OFF = "review a report or sign a day off", AUDITOR
    CLOSE_MONTH = "close a month", AUDITOR

    @property
    def roles(self) -> tuple[Role, ...]:
        return tuple(self.value[1:])

    def allows(self, user: HasRole | None) -> bool:
        """Return whether the user has this permission. None is a command on the server, which may do anything."""
        return user is None or user.role in self.roles

    def require(self, user: HasRole | None) -> None:
        if not self.allows(user):
            roles = " or ".join(str(role.label) for role in self.roles)
            raise Forbidden("wrong_role", "It takes the {roles} role to {action}.", roles=roles, action=self.value[0])
