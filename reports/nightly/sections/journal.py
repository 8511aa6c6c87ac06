"""The day's journal for the casino's general ledger: each table's net movement on each kind of account."""

from collections import Counter
from collections.abc import Iterable
from decimal import Decimal
from typing import Any

from django.db.models import Sum

from casino.core.house import currency
from casino.core.models import House
from casino.core.text import natural_order
from ledger.models import Transfer
from reports.hold.scope import Scope

Line = dict[str, Any]
# By day, table, account and general-ledger code.
Net = Counter[tuple[str, str, str, str]]


def _lines(net: Net) -> list[Line]:
    money = currency().text
    return [
        {
            "day": day,
            "table": table or None,
            "account": account,
            "gl_account": code,
            "debit": money(max(0, amount)),
            "credit": money(max(0, -amount)),
        }
        for (day, table, account, code), amount in sorted(
            net.items(), key=lambda item: (item[0][0], natural_order(item[0][1]), item[0][2:])
        )
        if amount
    ]


def journal_lines(scope: Scope, settings: House) -> list[Line]:
    """Each table's lines balance, since an entry goes whole to the table at which it was made."""
    net, codes = Net(), settings.gl_accounts
    fields = ("entry__gaming_day", "entry__book__table__code", "debit__kind", "credit__kind")
    groups = Transfer.objects.filter(scope.entries("entry__")).values_list(*fields)
    for day, table, debit, credit, amount in groups.annotate(total=Sum("amount_minor")):
        net[str(day), table or "", debit, codes.get(debit, debit)] += amount
        net[str(day), table or "", credit, codes.get(credit, credit)] -= amount
    return _lines(net)


def difference(lines: Iterable[Line], posted: Iterable[Line]) -> list[Line]:
    """What a general ledger that holds `posted` still needs."""
    net = Net()
    for sign, some in ((1, lines), (-1, posted)):
        for line in some:
            amount = (Decimal(line["debit"]) - Decimal(line["credit"])).scaleb(currency().digits)
            net[line["day"], line["table"] or "", line["account"], line["gl_account"]] += sign * int(amount)
    return _lines(net)
