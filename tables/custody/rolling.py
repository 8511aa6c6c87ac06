"""Where the casino's rolling chips are."""

from ledger.models import Account
from tables.kinds import AccountKind
from tables.models import Table, Trip


def casino_has_premium_play() -> bool:
    """Say whether the casino has had a trip or rolling chips. Until it has, the pages offer nothing for them."""
    trays = Account.objects.filter(book__in=Table.objects.values("pk"), holder=0, kind=AccountKind.ROLLING_TRAY)
    return Trip.objects.exists() or trays.exists()
