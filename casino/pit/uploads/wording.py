"""Rewording the importers' messages, which name a command's options, so that they name the page's fields."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

IGNORED = _("Does not matter")

_FIELDS = {
    "date": _("Calendar date"),
    "day": _("Gaming day"),
    "hand": _("Hand number"),
    "cards": _("All the cards"),
    "player_cards": _("Player's cards"),
    "banker_cards": _("Banker's cards"),
    "bet": _("Bet on"),
    "patron": _("Patron's card"),
    "admin": _("Manages staff"),
    "since": _("Issued on"),
    "on": _("Usual side"),
}
_PHRASES = {
    "Run it without --skip-bad": _("Press Check again"),
    "; rename one.": _("; say below which one to read."),
    "Say what it holds with --column FIELD=HEADER, or that it does not matter with --ignore HEADER.": _(
        "Under “Columns”, choose what it holds, or choose “Does not matter”."
    ),
}
# Text from the file, which stays as it is; an option, with the words around it; or a field's name.
_PART = re.compile(
    r"""(?<!\w)(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""
    r"|(?P<verb>with |say )?(?<![\w-])--(?P<option>[a-z]+(?:-[a-z]+)*)(?P<value> [\w=-]+)?"
    r"|\b(?P<field>[a-z]+(?:_[a-z0-9]+)+)\b"
)
_OR_A_COMMAND = re.compile(r" or (?:with )?`pitbook [^`]*`")


def field_label(field: str) -> str:
    return str(_FIELDS.get(field) or field.replace("_", " ").capitalize())


def options_named(messages: Iterable[str]) -> set[str]:
    """Return the form fields about which these messages ask."""
    parts = (part for message in messages for part in _PART.finditer(message))
    return {part["option"].replace("-", "_") for part in parts if part["option"]}


def reworded(message: str, form_fields: Mapping[str, forms.Field], file_fields: Iterable[str]) -> str:
    def words_for(part: re.Match[str]) -> str:
        if part["field"] in file_fields:
            return field_label(part["field"]).lower()
        name, verb, value = (part["option"] or "").replace("-", "_"), part["verb"] or "", part["value"] or ""
        if name in ("column", "ignore"):
            return _about_columns(name, value.strip(), is_a_means=verb == "with ")
        if name not in form_fields:
            return part[0]
        field: Any = form_fields[name]
        if choice := dict(getattr(field, "choices", ())).get(value.strip()):
            return f"{verb}“{field.label}: {choice}”"
        return f"{verb}“{field.label}”{value}"

    for for_a_command, for_a_page in _PHRASES.items():
        message = message.replace(for_a_command, str(for_a_page))
    return _PART.sub(words_for, _OR_A_COMMAND.sub("", message))


def _about_columns(option: str, value: str, *, is_a_means: bool) -> str:
    field, _equals, header = value.partition("=")
    if field == "FIELD":
        return str(_("under “Columns”"))
    choice = field_label(field) if option == "column" and header else IGNORED
    return (_("by choosing “%s” under “Columns”") if is_a_means else _("choose “%s” under “Columns”")) % choice
