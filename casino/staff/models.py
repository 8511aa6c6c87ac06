from typing import Any

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.db import models
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext_lazy as _

from casino.core.db.guards import Guarded, Sealed
from casino.core.errors import Forbidden
from casino.core.text import lookup_key
from casino.staff.roles import May, Role


class UserManager(BaseUserManager["User"]):
    def get_by_natural_key(self, username: str | None) -> "User":
        return self.get(key=lookup_key(username or ""))


class User(AbstractBaseUser, Sealed):
    """A member of staff. Accounts are disabled, never deleted, since the ledger names them."""

    sealed_fields = ("username", "key", "role", "is_active", "is_admin", "device_table", "withdrawn")

    username = models.CharField(_("name"), max_length=64, unique=True)
    key = models.TextField(unique=True, editable=False)
    role = models.CharField(_("role"), max_length=16, choices=Role)
    is_active = models.BooleanField(_("active"), default=True)
    # Managing staff is separate from every role on the floor.
    is_admin = models.BooleanField(_("manages staff"), default=False)
    # For a device, the code of the one table whose play it sends.
    device_table = models.CharField(_("device's table"), max_length=64, default="", blank=True)
    # The import that created it was undone. It has given up its name, and only the audit trail shows it.
    withdrawn = models.BooleanField(default=False, db_default=False, editable=False)
    created_at = models.DateTimeField(default=timezone.now, editable=False)
    # Raising it ends every sign-in made so far.
    sign_in_version = models.PositiveIntegerField(default=0, editable=False)

    objects = UserManager()

    USERNAME_FIELD = "username"
    REQUIRED_FIELDS = ["role"]

    class Meta:
        verbose_name = _("member of staff")
        verbose_name_plural = _("staff")
        constraints = [models.CheckConstraint(condition=models.Q(role__in=Role.values), name="known_role")]

    def save(self, *args: Any, **kwargs: Any) -> None:
        self.key = lookup_key(self.username)
        super().save(*args, **kwargs)

    def get_session_auth_hash(self) -> str:
        """Return the hash that Django stores in a session at sign-in. The session ends once the hash changes."""
        return salted_hmac(__name__, f"{self.sign_in_version} {self.password}", algorithm="sha256").hexdigest()

    @property
    def is_device(self) -> bool:
        return self.role == Role.DEVICE

    def require_own_table(self, code: str) -> None:
        """Refuse a device any table but its own, in the same words whether or not there is such a table."""
        if self.is_device and lookup_key(code) != lookup_key(self.device_table):
            raise Forbidden("not_your_table", "This device belongs to {table}.", table=self.device_table)

    @property
    def is_staff(self) -> bool:
        """Whether this user may open Django's admin site."""
        return self.is_admin

    @property
    def may(self) -> dict[str, bool]:
        """This user's permissions by name, for templates: `{% if request.user.may.correct %}`."""
        return {permission.name.lower(): permission.allows(self) for permission in May}


class ApiToken(models.Model):
    """An API token, of which only a hash is kept. Tokens are long and random, so a quick hash is enough."""

    user = models.ForeignKey(User, models.PROTECT, related_name="tokens")
    sha256 = models.CharField(max_length=64, unique=True, editable=False)
    # The token's first characters, to tell tokens apart.
    prefix = models.CharField(max_length=16, editable=False)
    created_at = models.DateTimeField(default=timezone.now, editable=False)
    revoked_at = models.DateTimeField(null=True, editable=False)


class IdempotencyKey(models.Model):
    """The key of a request that took effect. It is stored in the same transaction as that effect."""

    user = models.ForeignKey(User, models.PROTECT, db_index=False, related_name="+")
    key = models.CharField(max_length=255)
    fingerprint = models.BinaryField()
    result_id = models.BigIntegerField(null=True)
    status = models.PositiveSmallIntegerField()
    answer = models.TextField(null=True)
    created_at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "key"], name="one_use_per_key")]
        indexes = [models.Index(fields=["created_at"], condition=models.Q(answer__isnull=False), name="answer_by_age")]


class PastSettings(Guarded, Sealed):
    """The settings that shape a day's report, as they stood just before a change."""

    sealed_fields = ("replaced_at", "values")

    replaced_at = models.DateTimeField()
    # By the name of the field in `House`.
    values = models.JSONField()

    class Meta:
        verbose_name_plural = "past settings"
