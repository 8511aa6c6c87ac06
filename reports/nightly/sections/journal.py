"""The day's journal for the casino's general ledger: each table's net movement on each kind of account."""

from collections import Counter
from collections.abc import Iterable
from datetime import date

from django.db.models import Q, Sum

from casino.core.models import House
from casino.core.text import natural_order
from ledger.models import Transfer
from reports.hold.scope import Scope
from reports.schema import JournalLine, as_amount, as_minor
from tables.kinds import AccountKind

# Net debits in minor units, by day, table, kind of account and general-ledger code.
Net = Counter[tuple[date, str, str, str]]


def _lines(net: Net) -> list[JournalLine]:
    in_order = sorted(net.items(), key=lambda item: (item[0][0], natural_order(item[0][1]), item[0][2:]))
    return [
        JournalLine(day, table or None, account, code, as_amount(max(0, amount)), as_amount(max(0, -amount)))
        for (day, table, account, code), amount in in_order
        if amount
    ]


def journal_account(kind: str) -> str:
    """Return the journal's name for a kind of account. A general ledger has one game win, however it was known."""
    return AccountKind.GAME_WIN.value if kind == AccountKind.RATED_WIN else kind


def journal_lines(scope: Scope, settings: House, *, leaving_out: Q | None = None) -> list[JournalLine]:
    """Return the journal of some days. Each table's lines balance, since an entry goes whole to its own table."""
    net, codes = Net(), settings.gl_accounts
    fields = ("entry__gaming_day", "entry__book__table__code", "debit__kind", "credit__kind")
    groups = Transfer.objects.filter(scope.entries("entry__"), ~(leaving_out or Q())).values_list(*fields)
    for day, table, debit, credit, amount in groups.annotate(total=Sum("amount_minor")):
        for kind, change in ((debit, amount), (credit, -amount)):
            account = journal_account(kind)
            net[day, table or "", account, codes.get(account, account)] += change
    return _lines(net)


def difference(lines: Iterable[JournalLine], posted: Iterable[JournalLine]) -> list[JournalLine]:
    """Return the lines that a general ledger which holds `posted` still needs in order to hold `lines`."""
    net = Net()
    for sign, some in ((1, lines), (-1, posted)):
        for line in some:
            net[line.day, line.table or "", line.account, line.gl_account] += sign * as_minor(line.debit - line.credit)
    return _lines(net)
