"""Pitbook's answers about a mixed floor against the model's."""

import re
from collections import Counter
from datetime import timedelta
from fractions import Fraction
from itertools import combinations

from tests.model.driver import cents
from tests.model.floor import day_of
from tests.model.rated.actions import OLD_DEBTOR
from tests.model.rated.floor import LEEWAY, figures_of
from tests.support.cast import findings, hold, journal


def _boxes(driver):
    return [box for table in driver.tables for box in table.boxes]


def _days(driver):
    first, last = day_of(min(box.on_at for box in _boxes(driver))), day_of(driver.now)
    return [first + timedelta(days=n) for n in range((last - first).days + 2)]


def _report(days, *options):
    return hold("--from", str(days[0]), "--to", str(days[-1]), *options)


def _agree(row, expected, where):
    for name, value in expected.items():
        found = row[name] if name == "basis" else cents(row[name])
        if isinstance(value, Fraction) and found is not None:
            assert abs(found - value) < 1, (where, name, found, float(value))
        else:
            assert found == value, (where, name, found, value)


def check_ratings(driver):
    listed = {each["id"]: each for each in driver.boss.get("/ratings", limit=200)["ratings"]}
    ratings = [rating for table in driver.tables for rating in table.ratings]
    assert listed.keys() == {rating.id for rating in ratings}
    for rating in ratings:
        parts = {box: play for box in rating.table.boxes if (play := rating.play_under(box, driver.now)) is not None}
        play, found = [each for part in parts.values() for each in part], listed[rating.id]
        assert abs(found["hands"] - sum(hands for _, hands in play)) <= 0.5, rating.id
        _agree(found, {"theo_win": Fraction(rating.theo_win(play))}, rating.id)
        assert found["spot_check"] == (bool(parts) and not any(box.is_rated for box in parts)), rating.id
        assert (found["ended_at"] is None, found["patron"]) == (rating.end is None, rating.patron), rating.id
        driver.note("a spot check", found["spot_check"])
        driver.note("a rating across two days", len({box.day for box in parts if box.is_rated}) > 1)


def check_debts(driver):
    found, expected = Counter(), Counter()
    for debt in driver.boss.get("/debts")["debts"]:
        found[debt["kind"], debt["patron"]] += cents(debt["amount"]) if debt["patron"] != OLD_DEBTOR else 0
    for box in _boxes(driver):
        for record in box.of("marker", "unpaid"):
            expected["marker" if record.kind == "marker" else "commission", record.patron] += record.amount
    assert found == expected


def check_days(driver):
    """Each table's days, which must be the same whatever else the report covers."""
    days = _days(driver)
    by_day = {
        t: {row["key"]: row for row in _report(days, "--by=day", "--table", t.code)["rows"]} for t in driver.tables
    }
    for day in sorted({box.day for box in _boxes(driver)}):
        rows = {row["key"]: row for row in _report([day])["rows"]}
        for table in (table for table in driver.tables if any(box.day == day for box in table.boxes)):
            expected = figures_of(driver.tables, table, day)
            if table.code not in rows:
                assert not any(value for name, value in expected.items() if name != "basis"), (table.code, day)
                continue
            _agree(rows[table.code], expected, (table.code, day))
            _agree(by_day[table][str(day)], expected, (table.code, day, "by day"))
            driver.note(f"a day that is {expected['basis']}", expected["counted_win"])
            driver.note("unrated drop estimated", expected.get("unrated_drop") and expected["theo_win"])
            driver.note("a win with no theoretical win", expected.get("win_without_theo"))


def check_reconciliation(driver):
    found = findings()
    assert [each for each in found if each["level"] == "fault"] == []

    def numbers(code, pattern):
        return {
            (each["table"], *map(int, re.match(pattern, each["message"]).groups()))
            for each in found
            if each["code"] == code
        }

    def keys(boxes):
        return {(box.table.code, box.number) for box in boxes}

    counted, today = [box for box in _boxes(driver) if box.counted is not None], day_of(driver.now)
    assert numbers("bets_not_keyed", r"Box (\d+)") == keys(box for box in _boxes(driver) if box.is_unkeyed)
    known = keys(box for box in _boxes(driver) if box.is_rated or box in counted)
    assert numbers("over_short", r"Box (\d+)") & known == keys(box for box in counted if box.over_short)
    ratings = [rating for table in driver.tables for rating in table.ratings]
    closed = {(rating.table.code, rating.id) for rating in ratings if rating.closed_with_table}
    stale = {(r.table.code, r.id) for r in ratings if not r.end and r.last_moment < driver.now}
    assert closed <= numbers("rating_left_open", r"Rating (\d+)") <= closed | stale, today
    overlaps = {
        (earlier.table.code, later.id)
        for earlier, later in combinations(sorted(ratings, key=lambda rating: (rating.start, rating.id)), 2)
        if earlier.patron and (earlier.table, earlier.patron) == (later.table, later.patron)
        if later.start + LEEWAY < earlier.last_moment
    }
    assert numbers("ratings_overlap", r"Ratings \d+ and (\d+)") == overlaps
    driver.note("an unkeyed box", any(box.is_unkeyed for box in _boxes(driver)))
    driver.note("a rated box short", any(box.is_rated and box.over_short for box in counted))
    driver.note("ratings that overlap", overlaps)


def check_all_so_far(driver):
    check_ratings(driver)
    check_debts(driver)
    check_days(driver)
    check_reconciliation(driver)


def check_closed_floor(driver):
    """With every box counted, the other ways of cutting the report and the journal are known in full."""
    days = _days(driver)
    for by in ("pit", "game", "shift"):
        report = _report(days, "--by", by)
        rows = {row["key"]: row for row in report["rows"]} if by != "shift" else {}
        for key, row in (*rows.items(), (None, report["totals"])):
            boxes = [box for box in _boxes(driver) if key is None or getattr(box.table, by) == key]
            rated = [box for box in boxes if box.is_rated]
            expected = {
                "drop": sum(box.drop for box in boxes),
                "counted_win": sum(box.counted_win for box in boxes),
                "actual_win": sum(box.total("hand") for box in boxes) + sum(box.rated_win for box in rated),
                "commission_assessed": sum(box.total("unpaid") for box in rated),
                "unrated_drop": sum(box.unrated_drop for box in rated),
            }
            _agree(row, expected, (by, key))
    posted = Counter()
    for day in days:
        posted.update({account: cents(amount) for account, amount in journal(str(day)).items()})
    boxes = _boxes(driver)
    while_closed = sum(
        box.opener.amount - box.table.boxes[box.number - 2].closer.amount for box in boxes if box.number > 1
    )
    assert -posted["game_win"] == sum(box.counted_win - box.over_short for box in boxes)
    assert -posted["over_short"] == sum(box.over_short for box in boxes) + while_closed
