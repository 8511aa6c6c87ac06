"""The debts that were open at the end of a gaming day, with their ages then."""

from datetime import date

from msgspec import structs

from casino.core.days import LATEST_DAY, ONE_DAY
from reports.hold.movements import movements_on
from reports.hold.outstanding import IousInScope
from reports.hold.scope import Scope
from reports.months.schema import AgedDebt
from reports.schema import as_amount
from tables.credit import debts
from tables.models import Patron


def debts_as_at(day: date) -> list[AgedDebt]:
    """List the debts, oldest first. Each balance is the sum of its own transfers, so later play cannot disturb it."""
    # A debt that was open then is either still open, or has moved since.
    ids = set(debts.open_debts().values_list("pk", flat=True))
    ids.update(iou.account_id for iou in IousInScope(Scope(day, day)).at_end_of(day))
    ids.update(debt for _, movements in movements_on(day + ONE_DAY, LATEST_DAY) for *_kinds, debt, _amount in movements)
    accounts = debts.debt_accounts().filter(pk__among=ids)
    parties = dict(accounts.values_list("pk", "party"))
    return [
        AgedDebt(
            id=debt.id,
            kind=debt.kind,
            table=debt.table,
            marker=debt.marker,
            old_number=debt.old_number,
            patron_id=parties[debt.id],
            since=debt.since,
            age_days=debt.age_days,
            amount=as_amount(debt.amount_minor),
        )
        for debt in debts.describe(accounts, as_at=day)
        if debt.amount_minor
    ]


def with_cards(aged: list[AgedDebt]) -> list[AgedDebt]:
    """Give each debt its patron's main card as it is now, so that a person's debts add up together."""
    patrons = Patron.objects.filter(pk__among={debt.patron_id for debt in aged if debt.patron_id})
    cards = {pk: main or card for pk, card, main in patrons.values_list("pk", "card", "merged_into__card")}
    return [structs.replace(debt, patron=cards.get(debt.patron_id or 0)) for debt in aged]
