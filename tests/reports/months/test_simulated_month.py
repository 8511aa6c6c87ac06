"""A simulated floor's month closes, and then takes a late correction."""

from datetime import date
from decimal import Decimal

import pytest

from ledger.statements import trial_balance
from tables.models import BoxCount
from tests.support.cast import findings, hold, run
from tests.support.month_end import close, month_end, net_debits
from tests.tables.corrections.helpers import correct


@pytest.mark.slow
@pytest.mark.parametrize("days", [2, pytest.param(28, marks=pytest.mark.exhaustive)])
def test_a_simulated_month_closes_and_then_takes_a_late_correction(db, clock, request, days):
    clock("2026-03-01 12:00")
    run("simulate", "--tables", "1", "--other-games", "1", "--days", str(days), "--hands-a-day", "100")
    boss, auditor = map(request.getfixturevalue, ("boss", "auditor"))
    run("house", "--tax-rate", "10%", "--tax-lines", "credit")

    close(auditor, "2026-02")

    february, totals = month_end("2026-02"), hold("--from", "2026-02-01", "--to", "2026-02-28")["totals"]
    assert [february[name] for name in ("drop", "counted_win")] == [totals["drop"], totals["counted_win"]]
    assert sum(Decimal(step["amount"]) for step in february["bridge"]) == Decimal(totals["counted_win"])
    for name in ("assessed", "collected", "written_off"):
        assert february["commission"][name] == totals[f"commission_{name}"]
    ledger = trial_balance(as_of=date(2026, 2, 28))
    assert Decimal(february["markers"]["closing"]) * 100 == ledger.get("markers", 0)
    assert Decimal(february["commission"]["closing"]) * 100 == ledger.get("commission_due", 0)

    count = BoxCount.objects.filter(box__table__game="baccarat").latest("pk")
    correct(boss, count.pk, counted=str(Decimal(count.counted_minor) / 100 + 500))
    run("nightly")

    march = month_end("2026-03")
    assert month_end("2026-02") == february
    assert march["prior_period_adjustments"] == "500.00"
    assert net_debits(march["prior_period_journal"]) == {"cage": 500, "over_short": -500}
    assert march["markers"]["opening"] == february["markers"]["closing"]
    assert findings(level="fault") == []
