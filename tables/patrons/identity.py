"""A patron's name, date of birth and identity document: checking them, and the forms in which they are compared."""

import re
import unicodedata
from datetime import date

from django.utils import timezone

from casino.core.errors import Malformed, quoted
from casino.core.text import clean_label, lookup_key
from tables.models import Patron

_EARLIEST_BIRTH = date(1900, 1, 1)


def _unaccented(text: str) -> str:
    # Only the marks of the Latin, Greek and Cyrillic alphabets: in other scripts a mark makes another letter.
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.casefold()))


def name_words(name: str) -> list[str]:
    """Return a name's words in alphabetical order, without accents or punctuation."""
    if name.isascii() and name.replace(" ", "").isalnum():
        return sorted(name.lower().split())
    letters = re.sub("['\u2019]", "", _unaccented(name))
    return sorted("".join(" " if unicodedata.category(each)[0] in "PS" else each for each in letters).split())


def name_stem(name: str) -> str:
    """Return what names that are spelt alike share: `Smyth, Jon` and `John Smith` are both `jn smt`."""
    words = name_words(name)
    whole = [word for word in words if len(word) > 1] or words
    return " ".join(sorted(re.sub(r"(.)\1+", r"\1", word[0] + re.sub("[aeiouyh]", "", word[1:])) for word in whole))


def document_key(document: str) -> str:
    """Return a document's letters and digits."""
    return "".join(filter(str.isalnum, _unaccented(document)))


def clean_document(text: str) -> str:
    document = clean_label(text, what="identity document", longest=64)
    # A stand-in such as `none` would make one person of everyone who was given it.
    if len(key := document_key(document)) < 4 or not any(each.isdigit() and each != "0" for each in key):
        raise Malformed("invalid_document", "{text} is not the number of an identity document.", text=quoted(document))
    return document


def clean_birth_date(day: date) -> date:
    if not _EARLIEST_BIRTH <= day <= timezone.now().date():
        raise Malformed("invalid_birth_date", "A date of birth must be between 1900 and today.")
    return day


def parse_birth_date(text: str) -> date:
    try:
        return clean_birth_date(date.fromisoformat(text.strip()))
    except ValueError:
        raise Malformed("invalid_birth_date", "Write a date of birth like 1980-03-14.") from None


def age_on(day: date, born_on: date) -> int:
    """Return an age in whole years. Someone born on 29 February gains a year on 1 March."""
    return day.year - born_on.year - ((day.month, day.day) < (born_on.month, born_on.day))


def set_detail(patron: Patron, field: str, value: str | date | None) -> list[str]:
    """Set `name`, `born_on` or `document` with its keys, and return the fields to store and seal, if it changed."""
    if getattr(patron, field) == value:
        return []
    values: dict[str, object] = {field: value}
    if field == "name":
        values |= {"name_key": lookup_key(str(value)), "name_stem": name_stem(str(value))}
    elif field == "document":
        values["document_key"] = document_key(str(value))
    for name, each in values.items():
        setattr(patron, name, each)
    return list(values)
