from tables.api import approvals, audit, corrections, custody, debts, hands, held, ratings, seats, shoes, slips, tables

_GROUPS = (tables, shoes, seats, hands, held, ratings, corrections, custody, slips, debts, approvals, audit)

urlpatterns = [url for group in _GROUPS for url in group.routes.urls]
