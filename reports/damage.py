"""A row that was changed behind Pitbook's back may hold anything. Reconciliation is what reports it."""

from django.core.exceptions import ObjectDoesNotExist

from casino.core.errors import DomainError

# What reading a damaged record can raise.
UNREADABLE = (DomainError, ObjectDoesNotExist, LookupError, TypeError, ValueError, ArithmeticError, AttributeError)
