"""Forms that edit a record, and never overwrite a change that their user has not seen."""

from contextlib import suppress
from typing import Any

from django import forms
from django.core import signing
from django.db import transaction
from django.utils.datastructures import MultiValueDict
from django.utils.translation import gettext as _

_SALT = "casino.pit.forms.editing"


def as_posted(field: forms.Field, value: Any) -> list[str]:
    """Return what a browser sends for a field that holds this value."""
    value = field.prepare_value(value)
    if isinstance(value, bool):
        return ["on"] * value
    return [str(each) for each in value] if isinstance(value, list | tuple) else ["" if value is None else str(value)]


def in_words(field: forms.Field, posted: list[str]) -> str:
    """Return a field's posted value as its form shows it."""
    if isinstance(field, forms.BooleanField):
        return _("yes") if posted else _("no")
    labels = {str(value): str(label) for value, label in getattr(field, "choices", ())}
    return ", ".join(labels.get(each, each) for each in posted) or _("nothing")


def describe_change(field: forms.Field, before: list[str], after: list[str]) -> str:
    facts = {"label": field.label, "before": in_words(field, before), "after": in_words(field, after)}
    return _("%(label)s: from %(before)s to %(after)s.") % facts


def _cleaned(field: forms.Field, posted: list[str]) -> Any:
    """Return the cleaned value, or the posted text if it is invalid, so that `5000` equals `5,000.00`."""
    with suppress(forms.ValidationError):
        value = field.clean(field.widget.value_from_datadict(MultiValueDict({"_": posted}), MultiValueDict(), "_"))
        return sorted(value) if isinstance(value, list) else value
    return posted


class _SeenField(forms.CharField):
    widget = forms.HiddenInput

    def has_changed(self, initial: Any, data: Any) -> bool:
        return False


class EditForm(forms.Form):
    """A form that carries the values that it showed. If the record has changed since, it is refused once.

    It is then shown again, says what changed, and holds the new values in every field that its user left alone.
    Validate it in the transaction that saves it, so that the record stays locked in between.
    """

    seen = _SeenField(required=False)

    def stored(self, *, lock: bool) -> dict[str, Any]:
        """Read the record afresh, and return its values by field name. With `lock`, lock it first."""
        raise NotImplementedError

    def show_stored(self) -> None:
        """Start from the stored values. Call this once the form has all its fields."""
        self.stored_values = self.stored(lock=False)
        self.initial.update(self.stored_values, seen=_sign(self._shown()))

    def _shown(self) -> dict[str, list[str]]:
        values = self.stored_values.items()
        return {name: as_posted(self.fields[name], value) for name, value in values if name in self.fields}

    def edited(self, name: str) -> bool:
        """Return whether a valid form's field differs from what is stored."""
        field = self.fields[name]
        return bool(_cleaned(field, self._sent(name)) != _cleaned(field, as_posted(field, self.stored_values[name])))

    def _sent(self, name: str) -> list[str]:
        data: Any = self.data
        return list(data.getlist(name))

    def full_clean(self) -> None:
        changes, clashes = self._merge() if self.is_bound else ([], {})
        super().full_clean()
        if changes:
            lead = _("This was changed while your form was open, so nothing was saved.")
            self.add_error(None, " ".join([lead, *changes, _("Check the form, and save it again.")]))
        for name, now in clashes.items():
            self.add_error(name, _("This is now %s. Saving again replaces that with what you typed.") % now)
        getattr(self, "cleaned_data", {}).pop("seen", None)

    def _merge(self) -> tuple[list[str], dict[str, str]]:
        """Take in other users' changes. Return them in words, and the stored value of each field that both changed."""
        with transaction.atomic():
            self.stored_values = self.stored(lock=True)
        shown, changes, clashes = self._shown(), [], {}
        seen = _unsign(self.data["seen"]) if self.data.get("seen") else shown
        data: Any = self.data
        self.data = data = data.copy()
        data["seen"] = _sign(shown)
        for name, now in shown.items():
            field, then = self.fields[name], seen.get(name)
            if then == now or not (field.disabled or self.edited(name)):
                continue
            changes.append(describe_change(field, ["?"] if then is None else then, now))
            if field.disabled or (then is not None and _cleaned(field, self._sent(name)) == _cleaned(field, then)):
                data.setlist(name, now)
            else:
                clashes[name] = in_words(field, now)
        return changes, clashes


def _sign(shown: dict[str, list[str]]) -> str:
    return signing.Signer(salt=_SALT).sign_object(shown, compress=True)


def _unsign(token: str) -> dict[str, list[str]]:
    """Return the values that a form showed, or none if the token is unreadable, as after a change of secret key."""
    try:
        return dict(signing.Signer(salt=_SALT).unsign_object(token))
    except signing.BadSignature:
        return {}
