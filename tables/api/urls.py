from tables.api import (
    approvals,
    audit,
    corrections,
    custody,
    debts,
    hands,
    held,
    imports,
    offers,
    patrons,
    premium,
    ratings,
    seats,
    shoes,
    slips,
    tables,
)

# `patrons` comes before `debts`, whose route for a card would match any path under it.
_GROUPS = (
    tables,
    shoes,
    seats,
    hands,
    held,
    ratings,
    corrections,
    custody,
    slips,
    patrons,
    debts,
    premium,
    approvals,
    imports,
    offers,
    audit,
)

urlpatterns = [url for group in _GROUPS for url in group.routes.urls]
