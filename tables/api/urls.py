from tables.api import audit, corrections, custody, debts, hands, seats, shoes, slips, tables

_GROUPS = (tables, shoes, seats, hands, corrections, custody, slips, debts, audit)

urlpatterns = [url for group in _GROUPS for url in group.routes.urls]
