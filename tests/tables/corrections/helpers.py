from collections import Counter
from csv import DictReader
from decimal import Decimal

from tests.support.cast import findings, hold, run


def last_entry(boss, kind):
    return boss.get("/entries", kind=kind)["entries"][0]["id"]


def correct(boss, entry_id, **changes):
    return boss.post(f"/entries/{entry_id}/correct", reason="Keyed wrongly", **changes)


def void(boss, entry_id, **more):
    return boss.post(f"/entries/{entry_id}/void", reason="Never happened", **more)


def refusal(boss, entry_id, action, **changes):
    return boss.refused(f"/entries/{entry_id}/{action}", reason="Keyed wrongly", **changes)


def figures(day, *names, last=None):
    totals = hold("--from", f"2026-03-{day}", "--to", f"2026-03-{last or day}")["totals"]
    return tuple(totals[name] for name in names)


def journal(day):
    """Each account's net debit on a day of March."""
    net = Counter()
    for line in DictReader(run("journal", "--to", f"2026-03-{day}").splitlines()):
        net[line["account"]] += Decimal(line["debit"]) - Decimal(line["credit"])
    return {account: amount for account, amount in net.items() if amount}


def warned():
    return sorted(each["code"] for each in findings() if each["code"] != "count_unsigned")


def owed(boss, **query):
    return [(debt["patron"], debt["marker"], debt["amount"]) for debt in boss.get("/debts", **query)["debts"]]
