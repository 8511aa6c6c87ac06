from tests.support.cast import give_credit


def lend(table, card, amount, *, limit="500000"):
    """Issue a marker, and return the ids of its entry and its debt."""
    give_credit(card, limit)
    debts = table.boss.post(f"{table.path}/markers", patron=card, amount=amount)["debts"]
    return latest(table.boss, "marker_issued"), max(debt["id"] for debt in debts)


def latest(boss, kind):
    return boss.get("/entries", kind=kind)["entries"][0]["id"]


def account(staff, card="Mei"):
    return staff.get(f"/patrons/{card}")


def approve(staff, request):
    return staff.post(f"/approvals/{request}/approve")


def refusal(staff, request, action="approve"):
    return staff.refused(f"/approvals/{request}/{action}")
