"""Checking the names and labels that people type, and wording text for them to read."""

import re
import unicodedata
from collections.abc import Sequence

from django.core.exceptions import ValidationError
from django.core.validators import validate_email

from casino.core.errors import Malformed, quoted

# Controls and lone surrogates: PostgreSQL cannot store some, and others would drive a terminal.
_UNSTORABLE = {"Cc", "Cs", "Zl", "Zp"}
LONGEST_REASON = 500


def clean_label(text: str, *, what: str, longest: int) -> str:
    """Return one trimmed line of text, or refuse it. `what` names it in the refusal."""
    label = unicodedata.normalize("NFC", text.strip())
    if not label:
        raise Malformed("invalid_text", "The {what} is empty.", what=what)
    if len(label) > longest:
        raise Malformed(
            "invalid_text",
            "The {what} {label} is longer than {longest} characters.",
            what=what,
            label=quoted(label),
            longest=longest,
        )
    if not label.isprintable() and any(unicodedata.category(character) in _UNSTORABLE for character in label):
        raise Malformed(
            "invalid_text", "The {what} {label} contains a control character.", what=what, label=quoted(label)
        )
    return label


def clean_reason(text: str) -> str:
    return clean_label(" ".join(text.split()), what="reason", longest=LONGEST_REASON)


def clean_addresses(text: str) -> list[str]:
    """Read email addresses that are separated by commas, semicolons or spaces."""
    addresses = list(dict.fromkeys(filter(None, re.split(r"[\s,;]+", text))))
    for address in addresses:
        try:
            validate_email(clean_label(address, what="address", longest=254))
        except ValidationError:
            raise Malformed("invalid_address", "{address} is not an email address.", address=quoted(address)) from None
    return addresses


def lookup_key(label: str) -> str:
    """Return the form in which labels are compared, so that `BAC-1` and `bac-1` are the same on every database."""
    return unicodedata.normalize("NFC", label.strip()).casefold()


def natural_order(label: str) -> list[tuple[int, str]]:
    """Return a sort key that puts BAC-2 before BAC-10."""
    return [(int(part), part) if part.isdecimal() else (-1, part) for part in re.split(r"(\d+)", lookup_key(label))]


def counted(how_many: int, noun: str, plural: str = "") -> str:
    """Write a number with its noun, such as `1 hand` or `1,200 hands`."""
    return f"{how_many:,} {noun if how_many == 1 else plural or noun + 's'}"


def columns(rows: Sequence[Sequence[str]]) -> str:
    """Lay rows out as a table for a terminal, with the first column aligned left and the rest right."""
    # Importing tabulate is slow, and most processes never print a table.
    from tabulate import tabulate

    return tabulate(
        rows,
        tablefmt="plain",
        colglobalalign="right",
        colalign=["left"],
        disable_numparse=True,
        preserve_whitespace=True,
    )


def listed(names: Sequence[str], *, most: int = 10) -> str:
    """Join the first few names with commas, and say how many more there are."""
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if names[most:] else "")
