"""A month's hold against its base period, where play is rated or only counted."""

from datetime import date

import pytest
from msgspec import structs

from casino.core.house import house
from reports.formats import sections
from reports.nightly import statement
from reports.nightly.sections.months import months_up_to
from reports.schema import NightlyReport, as_json
from tests.support.cast import RatedTable, as_chips

DAYS = ("2025-12-10", "2026-01-10", "2026-02-10", "2026-03-10")


@pytest.fixture
def play(clock, boss, dealer, cage):
    """Runs blackjack for a day of each month, with a drop of 1,000.00. A rating has 105.00 of theoretical win."""

    def run(wins, *, rated=False):
        table, tray = None, 30000
        for day, won in zip(DAYS[-len(wins) :], wins, strict=True):
            clock(f"{day} 20:00")
            if table:
                boss.post(f"{table.path}/open", chips=as_chips(str(tray)))
            table = table or RatedTable("BJ-1", boss, dealer, cage, game="blackjack")
            if rated:
                boss.post(f"{table.path}/ratings", average_bet="100", cash_in="1000")
            clock(f"{day} 21:00")
            tray += won - 1000
            table.close_with(str(tray), box="1000")
        return months_up_to(date(2026, 3, 31), house())

    return run


def test_a_month_with_no_theoretical_win_is_flagged_once_its_base_has_three_months(play):
    months = play([100, 200, 300, 50])

    assert [(row.base_months, row.variation_points, row.luck_points, row.beyond_limit) for row in months.rows] == [
        *((0, None, None, False), (1, 10, None, False), (2, 15, None, False), (3, -15, None, True))
    ]


def test_rated_luck_counts_as_an_estimate(play):
    march = play([200, 50], rated=True).rows[-1]

    assert (march.variation_points, march.luck_points, march.basis) == (-15, -15, "rated")


@pytest.mark.slow
def test_the_report_says_that_a_base_is_too_short(mixed_floor, night):
    report = NightlyReport.from_json(night())
    section = next(sections.months(report))
    older = structs.replace(report, months=structs.replace(report.months, least_base_months=0))

    assert section.rows[0][-1] == "Base too short: 0 of 3 months"
    assert "No month is flagged until its base has counted drop in 3 months." in section.note
    assert next(sections.months(older)).rows[0][-1] == ""


def test_a_month_that_the_first_release_flagged_on_a_short_base_still_agrees_with_the_books(play):
    months = play([200, 50])
    stored = as_json(months)
    del stored["least_base_months"]
    for row in (*stored["rows"], *stored["this_month"]["table"], *stored["this_month"]["shift"]):
        del row["basis"], row["base_months"]
        row["beyond_limit"] = row["variation_points"] is not None

    assert statement.agree(stored, months)
    stored["rows"][-1]["variation_points"] = -14.0
    assert not statement.agree(stored, months)
