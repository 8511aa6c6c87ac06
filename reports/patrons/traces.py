"""Looking for a person's cards, names and documents in text that does not refer to them by id."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from django.conf import settings
from django.db.models import Q, QuerySet

from casino.core.text import counted
from ledger.journal import HOUSE_BOOK
from ledger.models import Entry
from reports.models import Delivery, StoredReport
from reports.nightly.files import report_folder
from reports.patrons.records import mentioning
from tables.models import ApprovalRequest, HeldEntry, Import, Patron
from tables.patrons.mentions import whole_words

# The ways in which Pitbook has written a card. A card such as 12 is looked for only in these, or every seat and
# amount of 12 would match.
_AS_A_CARD = ("Patron {}", "{}: added", "{}: name", "{}: credit", 'key":"{}"', 'patron":"{}"', 'card":"{}"')
_FEWEST_DIGITS = 6
_SPACED = str.maketrans("_-", "  ")


class Identity:
    """What identifies one person. Make it before their rows are blanked."""

    def __init__(self, cards: Sequence[Patron]) -> None:
        self.card_ids = [card.pk for card in cards]
        self._words = {word for card in cards for word in (card.name, card.document) if len(word) > 1}
        self._anywhere = whole_words({*self._words, *(card.card for card in cards)})
        for card in (card.card for card in cards):
            is_distinct = len(card) >= (_FEWEST_DIGITS if card.isdecimal() else 2)
            self._words |= {card} if is_distinct else {form.format(card) for form in _AS_A_CARD}
        # Entries and reports quote the name of an imported file, in which "_" and "-" stand for spaces.
        plain = whole_words(word.translate(_SPACED) for word in self._words)
        files = Import.objects.values_list("file", flat=True).distinct()
        self._words |= {file for file in files if plain.search(file.translate(_SPACED))}
        # JSON holds text with its quotes escaped, and perhaps all that is not ASCII too.
        escaped = (json.dumps(word, ensure_ascii=each)[1:-1] for word in self._words for each in (True, False))
        self._words |= set(escaped)
        self._pattern = whole_words(self._words)

    def is_in(self, text: str) -> bool:
        return bool(self._pattern.search(text))

    def may_be_in(self, sentence: str) -> bool:
        """Say whether a sentence has any of the cards or names, however short and common."""
        return bool(self._anywhere.search(sentence))

    def containing(self, field: str) -> Q:
        """Match, in the database, every row whose field `is_in` could be true of."""
        return Q(*(Q(**{f"{field}__icontains": word}) for word in sorted(self._words)), _connector=Q.OR)

    def ids_with(self, rows: QuerySet[Any], field: str) -> set[int]:
        likely = rows.filter(self.containing(field)).values_list("pk", field)
        return {pk for pk, text in likely.iterator(20) if self.is_in(text)}


class NotReached(NamedTuple):
    """How many things an erasure leaves that name the person, or may do."""

    # Hashed, and so unchangeable: entries of release 0.1.0, and reasons that staff typed.
    entries: int
    reports: int
    # Uploads that wait to be imported, and reports of other books that were kept aside.
    other_files: int
    mails_sent: int
    exports: int

    def in_words(self) -> str:
        counts = (
            (self.entries, "entry in the audit trail", "entries in the audit trail"),
            (self.reports, "stored report with its files", "stored reports with their files"),
            (self.other_files, "other file in the data folder", "other files in the data folder"),
            (self.mails_sent, "report already mailed", "reports already mailed"),
            (self.exports, "export of their data", "exports of their data"),
        )
        listed = ", ".join(counted(*count) for count in counts if count[0])
        left = f"These may still name them: {listed}." if listed else "No other record was found to name them."
        return f"{left} Backups, downloads and paper are beyond reach."


def _other_files() -> list[Path]:
    return [*report_folder().glob("*-replaced-*"), *Path(settings.PITBOOK_HOME).glob("uploads/*")]


def _file_has(path: Path, identity: Identity) -> bool:
    try:
        return identity.is_in(path.read_text("utf-8"))
    except UnicodeDecodeError:
        return True  # It cannot be searched, so it may.
    except OSError:
        return False


def not_reached(identity: Identity, reports_by_id: Sequence[int]) -> NotReached:
    """Count what erasure will leave. `reports_by_id` are the stored reports that name the person by id."""
    entries = identity.ids_with(Entry.objects.exclude(memo=""), "memo")
    for model, field in ((HeldEntry, "request"), (ApprovalRequest, "reason")):
        entries |= identity.ids_with(model.objects.all(), field)
    reports = identity.ids_with(StoredReport.objects.all(), "text")
    exported = Entry.objects.filter(
        mentioning("memo", identity.card_ids), book__name=HOUSE_BOOK, kind="patron_exported"
    )
    return NotReached(
        entries=len(entries),
        reports=len(reports),
        other_files=sum(_file_has(path, identity) for path in _other_files()),
        mails_sent=Delivery.objects.filter(report__among={*reports, *reports_by_id}, sent_at__isnull=False).count(),
        exports=exported.count(),
    )
