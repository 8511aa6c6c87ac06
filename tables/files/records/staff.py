"""Files of staff. A file gives nobody a password or a token."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils.translation import gettext_lazy as _

from casino.core.errors import Forbidden
from casino.core.text import lookup_key
from casino.staff import accounts
from casino.staff.models import ApiToken, User
from casino.staff.roles import May, Role
from ledger.models import Seal
from tables.devices import table_for_device
from tables.files.imports.kinds import Dependent
from tables.files.imports.register import OpenPart
from tables.files.imports.withdrawing import created_by, seals_made_in, uses_of_staff
from tables.files.records.fields import YES_OR_NO, Choice, Field, Row
from tables.files.records.kind import Kind, Match
from tables.files.records.tables import TABLE_FIELD
from tables.files.sheets.headers import squeezed
from tables.models import DealerChange, Import, ImportPart, made_in

_ROLES = {squeezed(role): role for role in Role} | {"croupier": Role.DEALER}
_ROLES |= dict.fromkeys(("cageclerk", "cashier", "cagecashier"), Role.CAGE)


def _filled_in(parts: QuerySet[ImportPart]) -> QuerySet[User]:
    """Select the accounts that a hand log had named before these parts of an import enabled them."""
    sealed = seals_made_in(parts, User).values("subject_id")
    return User.objects.filter(pk__in=sealed).exclude(pk__among=created_by(parts, User))


class Staff(Kind):
    name = "staff"
    title = _("Staff")
    noun, plural = "member of staff", "members of staff"
    permission = May.USE_OWN_ACCOUNT
    most_rows = 5000
    fields = (
        Field(
            "name",
            "username login staffname employeename fullname employee staff user 姓名",
            _("The name with which they sign in."),
            "Ana Reyes",
            required=True,
            clean=accounts.clean_name,
        ),
        Choice(
            "role",
            "position jobtitle job",
            _("One of dealer, pit_boss, cage, auditor and device."),
            "dealer",
            required=True,
            words=_ROLES,
            offered="dealer, pit_boss, cage, auditor or device",
        ),
        Choice(
            "admin",
            "isadmin managesstaff administrator",
            _("Yes, if they manage staff and set-up."),
            "no",
            words=YES_OR_NO,
            offered="yes or no",
        ),
        replace(TABLE_FIELD, required=False, help=_("For a device, the table whose play it sends."), example=""),
    )
    doubts = {"^(in|is)?active$|enabled|disabled|terminat|^left|leaving": "it may say that some have left"}

    def require(self, actor: User | None) -> None:
        if actor and not actor.is_admin:
            raise Forbidden("wrong_role", "It takes someone who manages staff to import staff, or to undo that.")

    def identity(self, row: Row) -> Hashable:
        return lookup_key(row["name"])

    def table_codes(self, rows: Sequence[Row]) -> set[str]:
        return set()

    def match(self, rows: Sequence[Row], found: Match, actor: User | None) -> None:
        stored = User.objects.in_bulk([lookup_key(row["name"]) for row in rows], field_name="key")
        for row in rows:
            if (user := stored.get(lookup_key(row["name"]))) is None:
                found.new.append(row)
            elif accounts.is_placeholder(user) and not _was_disabled(user):
                found.filling.append(row)
            else:
                table = None if lookup_key(user.device_table) == lookup_key(row.get("table", "")) else user.device_table
                known = {"role": user.role, "admin": user.is_admin, "table": table}
                if not self.contradicts(row, known, found, user.username) and not user.is_active:
                    found.notes.add("An account that has been disabled stays disabled", row.line)

    def rehearse(self, found: Match, actor: User | None) -> None:
        found.rehearse([*found.new, *found.filling], lambda row: _add(row, actor))

    def store(self, found: Match, part: OpenPart, actor: User | None) -> Iterator[str]:
        added = [_add(row, actor) for row in (*found.new, *found.filling)]
        if not all(user.is_device for user in added):
            yield (
                "Nobody can sign in until their password is set, on the Staff page or with "
                "`pitbook change_staff NAME --password`."
            )
        if any(user.is_device for user in added):
            yield "A device needs a token, from the Staff page or `pitbook change_staff NAME --new-token`."

    def dependents(self, record: Import) -> Iterator[Dependent]:
        uses, filled_in = uses_of_staff(created_by(record.parts.all(), User), record), _filled_in(record.parts.all())
        has_token = Exists(ApiToken.objects.filter(user=OuterRef("pk")))
        has_dealt = Exists(DealerChange.objects.filter(dealer=OuterRef("pk")))
        for user in filled_in.filter(has_token | has_dealt | ~Q(password__startswith="!")):
            uses[user.pk] = Dependent(f"the password, token or dealing of {user.username}")
        for user in User.objects.filter(pk__among=uses).order_by("pk"):
            use = uses[user.pk]
            yield use._replace(name=f"{use.name} of {user.username}") if use.entry_id else use

    def undo_part(self, part: ImportPart, actor: User | None, reason: str) -> None:
        for user in _filled_in(ImportPart.objects.filter(pk=part.pk)).order_by("pk"):
            accounts.change_staff(user=user, role=Role.DEALER, active=False, is_admin=False, actor=actor)


def _was_disabled(user: User) -> bool:
    """Say whether someone disabled this account on purpose, and not by undoing an import."""
    seals = Seal.objects.filter(subject=User._meta.label_lower, subject_id=user.pk, entry__kind="staff_disabled")
    return seals.filter(~made_in(ImportPart.objects.exclude(undoes=None), "entry__")).exists()


def _add(row: Row, actor: User | None) -> User:
    table = row.get("table", "")
    return accounts.add_staff(
        name=row["name"],
        role=row["role"],
        is_admin=row.get("admin", False),
        device_table=table_for_device(table) if table and row["role"] == Role.DEVICE else table,
        actor=actor,
    )
