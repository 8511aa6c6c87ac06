from tables.api import audit, corrections, custody, debts, hands, held, seats, shoes, slips, tables

_GROUPS = (tables, shoes, seats, hands, held, corrections, custody, slips, debts, audit)

urlpatterns = [url for group in _GROUPS for url in group.routes.urls]
