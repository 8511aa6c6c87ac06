"""The admin site. It changes staff and settings through the usual services, and shows money records read-only."""

import re
from datetime import date, time
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.contrib.admin.helpers import ACTION_CHECKBOX_NAME
from django.contrib.admin.views.main import PAGE_VAR
from django.contrib.auth.models import Group
from django.contrib.auth.password_validation import validate_password
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest
from django.shortcuts import render
from django.urls import reverse
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _
from django_otp.plugins.otp_totp.models import TOTPDevice

from casino.core import house
from casino.core.errors import DomainError
from casino.core.models import Calendar, House
from casino.core.text import lookup_key
from casino.pit.forms.approvals import waits_in_words
from casino.pit.forms.editing import EditForm
from casino.pit.forms.fields import DayField, ParsedField
from casino.pit.forms.house_settings import HOUSE_FIELDSETS, HouseForm
from casino.pit.lists import LONGEST_SEARCH, page_wanted
from casino.pit.tags import money
from casino.staff import accounts, house_settings, sign_in
from casino.staff.models import User
from casino.staff.roles import May, Role
from ledger.journal import lock_house_book
from ledger.models import Account, Entry, Transfer
from tables.devices import table_for_device
from tables.models import Bet, BoxCount, BuyIn, Hand, Marker, Rating, Slip, TrayCount

_ID = re.compile("[0-9]{1,18}")
_PAGES_AHEAD = 3

admin.site.unregister([Group, TOTPDevice])
admin.site.disable_action("delete_selected")


class ManagedAdmin(admin.ModelAdmin):
    """A read-only admin for anyone whom the site lets in. Subclasses may allow adding or changing, never deleting."""

    def has_module_permission(self, request: HttpRequest) -> bool:
        return self.has_view_permission(request)

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.admin_site.has_permission(request)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def get_object(self, request: HttpRequest, object_id: str, from_field: str | None = None) -> Any:
        """Check the id first: where the key is a foreign key, Django would pass on a number too large for SQLite."""
        return super().get_object(request, object_id, from_field) if _ID.fullmatch(object_id) else None

    def response_action(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        if not all(map(_ID.fullmatch, request.POST.getlist(ACTION_CHECKBOX_NAME))):
            return messages.error(request, _("That choice of rows cannot be read. Tick them again."))
        return super().response_action(request, *args, **kwargs)

    def get_search_results(self, request: HttpRequest, queryset: QuerySet[Any], search_term: str) -> Any:
        if len(search_term) > LONGEST_SEARCH:
            messages.error(request, _("A search can have at most %s characters.") % LONGEST_SEARCH)
            return queryset.none(), False
        return super().get_search_results(request, queryset, search_term)

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest | None = None) -> bool:
        """Allow only the filters that the page offers. Django would take any field and value from the address."""
        return lookup.removesuffix("__exact") in self.list_filter


class StaffForm(EditForm, forms.ModelForm):
    username = ParsedField(accounts.clean_name, label=_("Name"))
    device_table = ParsedField(
        table_for_device,
        label=_("Device's table"),
        required=False,
        help_text=_("Only for the device role: the code of its table. Then issue it a token from the list of staff."),
    )
    new_password = forms.CharField(
        label=_("New password"),
        required=False,
        strip=False,
        widget=forms.PasswordInput({"autocomplete": "new-password"}, render_value=True),
        help_text=_("At least 10 characters. Without a password they can use only the API."),
    )

    class Meta:
        model = User
        fields = ["username", "role", "device_table", "is_active", "is_admin"]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["username"].disabled = self.fields["device_table"].disabled = bool(self.instance.pk)
        if self.instance.pk and not self.instance.is_device:
            self.fields["device_table"].widget = forms.HiddenInput()
        self.show_stored()

    def stored(self, *, lock: bool) -> dict[str, Any]:
        if lock:
            lock_house_book()
        return dict(User.objects.filter(pk=self.instance.pk).values("role", "is_active", "is_admin").first() or {})

    def clean_username(self) -> str:
        name: str = self.cleaned_data["username"]
        if not self.instance.pk and User.objects.filter(key=lookup_key(name)).exists():
            raise forms.ValidationError(_("That name is taken. Open its account to enable it or give it a password."))
        return name

    def clean_new_password(self) -> str:
        password: str = self.cleaned_data["new_password"]
        if password:
            validate_password(password, User(username=self.cleaned_data.get("username", "")))
        return password

    def clean(self) -> dict[str, Any]:
        values = self.cleaned_data
        values["device_table"] = values.get("device_table") or ""
        if "role" in values and "device_table" not in self.errors:
            try:
                accounts.check_account(
                    role=values["role"],
                    device_table=values["device_table"],
                    is_admin=values["is_admin"],
                    has_password=bool(values.get("new_password")),
                )
            except DomainError as error:
                raise forms.ValidationError(error.message) from error
        others = User.objects.filter(is_admin=True, is_active=True).exclude(pk=self.instance.pk)
        if not (values.get("is_admin") and values.get("is_active")) and not others.exists():
            raise forms.ValidationError(_("Someone must be left to manage staff."))
        return values


class OwnAccountForm(StaffForm):
    """An admin's own account. It has no password field, which a passer-by at an unattended screen could use."""

    def clean(self) -> dict[str, Any]:
        if self.data.get("new_password"):
            raise forms.ValidationError(_("Change your own password on its page, which asks for the old one."))
        return super().clean()


@admin.register(User)
class StaffAdmin(ManagedAdmin):
    form = StaffForm
    list_display = [
        "username",
        "role",
        "device_table",
        "is_active",
        "is_admin",
        "last_login",
        "has_token",
        "has_authenticator",
        "is_locked",
    ]
    list_filter = ["role", "is_active"]
    search_fields = ["username"]
    ordering = ["-is_active", "key"]
    actions = ["issue_token", "revoke_tokens", "unlock", "forget_authenticator"]

    def get_queryset(self, request: HttpRequest) -> Any:
        return super().get_queryset(request).filter(withdrawn=False)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return self.has_view_permission(request)

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.has_view_permission(request)

    @admin.display(description=_("API token"), boolean=True)
    def has_token(self, user: User) -> bool:
        return user.tokens.filter(revoked_at=None).exists()

    @admin.display(description=_("Two-step sign-in"), boolean=True)
    def has_authenticator(self, user: User) -> bool:
        return sign_in.has_authenticator(user)

    @admin.display(description=_("Lock-out"))
    def is_locked(self, user: User) -> str:
        return str(_("Locked")) if sign_in.is_locked(user) else ""

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        """Keep admins from changing their own role, which would let one person do work that needs two."""
        return ["role", "own_password"] if obj == request.user else []

    def get_form(self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any) -> Any:
        return super().get_form(
            request, obj, change, form=OwnAccountForm if obj == request.user else StaffForm, **kwargs
        )

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        fields = super().get_fields(request, obj)
        return [name for name in fields if name != "new_password" or obj != request.user]

    @admin.display(description=_("Password"))
    def own_password(self, user: User) -> str:
        return format_html('<a href="{}">{}</a>', reverse("password"), _("Change your password"))

    def save_model(self, request: Any, obj: User, form: Any, change: bool) -> None:
        role, actor = Role(obj.role), request.user
        if change:
            user = User.objects.get(pk=obj.pk)
        else:
            user = accounts.add_staff(
                name=obj.username, role=role, is_admin=obj.is_admin, device_table=obj.device_table, actor=actor
            )
        new_role = role if "role" in form.fields else None
        accounts.change_staff(user=user, role=new_role, active=obj.is_active, is_admin=obj.is_admin, actor=actor)
        if form.cleaned_data["new_password"]:
            accounts.set_password(user=user, password=form.cleaned_data["new_password"], actor=actor)
        obj.pk = user.pk

    @admin.action(description=_("Issue a new API token"))
    def issue_token(self, request: Any, queryset: QuerySet[User]) -> Any:
        try:
            with transaction.atomic():
                for user in queryset:
                    accounts.revoke_tokens(user=user, actor=request.user)
                tokens = [(user, accounts.issue_token(user=user, actor=request.user)) for user in queryset]
        except DomainError as error:
            return messages.error(request, _("%s No token was changed.") % error.message)
        # On a page of its own: a message would put the token into a cookie.
        return render(request, "pit/tokens.html", {"tokens": tokens})

    @admin.action(description=_("Revoke all API tokens"))
    def revoke_tokens(self, request: Any, queryset: QuerySet[User]) -> None:
        revoked = sum(accounts.revoke_tokens(user=user, actor=request.user) for user in queryset)
        messages.success(request, _("Tokens revoked: %s.") % revoked)

    @admin.action(description=_("Unlock after too many wrong passwords"))
    def unlock(self, request: Any, queryset: QuerySet[User]) -> None:
        if request.user in queryset:
            # A passer-by could otherwise go on guessing this account's password.
            messages.error(request, _("Nobody unlocks their own account. No account was unlocked."))
            return
        for user in queryset:
            sign_in.unlock(user=user, actor=request.user)
        messages.success(request, _("They can try to sign in again."))

    @admin.action(description=_("Remove the authenticator, after a lost phone"))
    def forget_authenticator(self, request: Any, queryset: QuerySet[User]) -> None:
        if request.user in queryset:
            refusal = _("Change your own under Two-step sign-in, which asks for your password. None was removed.")
            messages.error(request, refusal)
            return
        for user in queryset:
            sign_in.forget_authenticator(user=user, actor=request.user)
        messages.success(request, _("They sign in with their password alone, until they set up another authenticator."))


@admin.register(House)
class HouseAdmin(ManagedAdmin):
    form = HouseForm
    fieldsets = HOUSE_FIELDSETS
    list_display = ["__str__", "currency"]
    readonly_fields = ["currency"]

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.has_view_permission(request)

    def save_model(self, request: Any, obj: House, form: Any, change: bool) -> None:
        if waiting := form.apply(actor=request.user):
            url = reverse("approval", args=[waiting.pk])
            messages.warning(request, format_html('{} <a href="{}">{}</a>', waits_in_words(waiting), url, _("View")))


def _parse_shifts(text: str) -> list[tuple[str, time]]:
    parts = (part.strip().rpartition(" ") for part in text.split(","))
    return [(name, house.parse_clock(starts)) for name, _space, starts in parts]


def _shift_starts(calendar: Calendar) -> str:
    return ", ".join(f"{shift['name']} {shift['starts']}" for shift in calendar.shifts)


class CalendarForm(EditForm, forms.ModelForm):
    latest = forms.CharField(
        label=_("Latest calendar"),
        disabled=True,
        required=False,
        widget=forms.TextInput({"class": "vLargeTextField"}),
        help_text=_("A new calendar replaces every other from its first day on."),
    )
    first_day = DayField(label=_("From gaming day"), help_text=_("The day after tomorrow, at the earliest."))
    time_zone = ParsedField(house.parse_zone, label=_("Time zone"), help_text=_("Like Asia/Macau."))
    starts = ParsedField(
        _parse_shifts,
        label=_("Shifts"),
        help_text=_("Like day 06:00, swing 14:00, grave 22:00. The gaming day starts with the first."),
    )

    class Meta:
        model = Calendar
        fields = ["first_day", "time_zone"]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        # The page of a stored calendar is read-only, and has no fields.
        if not self.instance.pk:
            self.show_stored()

    def stored(self, *, lock: bool) -> dict[str, Any]:
        if lock:
            lock_house_book()
        latest = Calendar.objects.latest("pk")
        return {"latest": f"{latest} ({latest.time_zone}; {_shift_starts(latest)})"}

    def change(self) -> dict[str, Any]:
        values = self.cleaned_data
        return {"first_day": values["first_day"], "time_zone": values["time_zone"], "shifts": values["starts"]}

    def clean(self) -> None:
        """Try the change and undo it, since the admin can show a refusal only from here."""
        if not self.errors:
            try:
                with transaction.atomic():
                    house.change_calendar(**self.change())
                    transaction.set_rollback(True)
            except DomainError as error:
                raise forms.ValidationError(error.message) from error


@admin.register(Calendar)
class CalendarAdmin(ManagedAdmin):
    """A calendar is never changed, only followed by another."""

    form = CalendarForm
    list_display = ["since", "time_zone", "shift_starts"]
    list_display_links = None

    @admin.display(description=_("From gaming day"))
    def since(self, calendar: Calendar) -> str:
        return str(_("The beginning") if calendar.first_day == date.min else calendar.first_day)

    @admin.display(description=_("Shifts"))
    def shift_starts(self, calendar: Calendar) -> str:
        return _shift_starts(calendar)

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        return self.list_display if obj else ["latest", "first_day", "time_zone", "starts", "seen"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return self.has_view_permission(request)

    def save_model(self, request: Any, obj: Calendar, form: Any, change: bool) -> None:
        house_settings.change_calendar(**form.change(), actor=request.user)
        obj.pk = Calendar.objects.latest("pk").pk


class RecordAdmin(ManagedAdmin):
    ordering = ["-pk"]
    show_full_result_count = False

    def get_paginator(self, request: HttpRequest, queryset: Any, per_page: int, *args: Any, **kwargs: Any) -> Any:
        """Count only as far as the next few pages, since a count of every record grows with the history."""
        nearby = queryset[: per_page * (page_wanted(request, PAGE_VAR) + _PAGES_AHEAD)]
        return super().get_paginator(request, nearby, per_page, *args, **kwargs)

    def has_view_permission(self, request: Any, obj: Any = None) -> bool:
        # Managing staff must not show the cage what its boxes should hold.
        return super().has_view_permission(request) and bool(May.SEE_BOOKS.allows(request.user))

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        return [_column(field.name) for field in self.model._meta.fields if field.editable]

    def view_on_site(self, obj: Any) -> str:
        """Return the address of the record's page in the ledger, which says more."""
        if isinstance(obj, Account):
            return reverse("account", args=[obj.pk])
        return reverse("entry", args=[obj.hand_id if isinstance(obj, Bet) else getattr(obj, "entry_id", obj.pk)])


def _column(name: str) -> Any:
    if not name.endswith("_minor"):
        return name
    return admin.display(description=name.removesuffix("_minor").replace("_", " "))(
        lambda row: money(getattr(row, name))
    )


for _model, _columns in {
    Entry: "id book_id sequence kind actor gaming_day memo",
    Transfer: "id entry_id debit_id credit_id amount_minor",
    Account: "id book_id kind holder balance_minor",
    Hand: "entry_id shoe_id number player_cards banker_cards winner",
    Bet: "id hand_id wager stake_minor chip_set coupon_minor result net_minor commission_minor",
    BuyIn: "entry_id position_id patron rating_id amount_minor",
    Rating: "entry_id table patron started_at ended_at average_bet_minor",
    TrayCount: "entry_id table purpose total_minor expected_minor",
    BoxCount: "entry_id box_id attempt counted_minor",
    Slip: "entry_id kind number table total_minor status",
    Marker: "entry_id number patron amount_minor",
}.items():
    admin.site.register(_model, RecordAdmin, list_display=[_column(name) for name in _columns.split()])
