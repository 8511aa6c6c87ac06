"""Amounts, dates and times: read exactly, or not at all."""

from datetime import datetime

import pytest

from tables.models import Bet, Hand
from tests.tables.files.logs import CLEAN, CLEAN_PLAY, STAND_INS, as_csv, respelt, rows_of, stored_play


def bets_of(*amounts):
    return as_csv([("winner", "bet", "amount"), *(("B", "banker", amount) for amount in amounts)])


def hands_at(*times, header="time"):
    return as_csv([("table", header, "winner"), *(("BAC-1", at, "B") for at in times)])


def stakes():
    return list(Bet.objects.order_by("pk").values_list("stake_minor", flat=True))


def times():
    return [hand[2] for hand in stored_play()]


@pytest.mark.parametrize(
    "amount",
    [
        "$1,250.00",
        "$1,250",
        "1.250,00",
        "1 250,00 $",
        "1\xa0250",
        "1'250.00",
        "USD 1250",
        "1250 usd",
        "1.25E+03",
        "１２５０",
        "1250,-",
    ],
)
def test_an_amount_may_be_spelt_in_many_ways(clerk, amount):
    clerk.imports(bets_of(amount), *STAND_INS)
    assert stakes() == [1250_00]


def test_an_amount_that_reads_two_ways_waits_for_an_option(clerk):
    assert clerk.is_refused(bets_of("25", "1,250"), *STAND_INS).bad_rows == {
        3: "'1,250' could be 1250 (--decimal point) or 1.250 (--decimal comma); say which."
    }
    clerk.imports(bets_of("25", "1,250"), *STAND_INS, "--decimal", "point")
    assert stakes() == [25_00, 1250_00]


def test_a_later_amount_settles_an_earlier_one(clerk):
    clerk.imports(bets_of("1.250", "12,50"), *STAND_INS)
    assert stakes() == [1250_00, 12_50]


@pytest.mark.parametrize(
    ("amount", "cause"),
    [
        ("0", "more than zero"),
        ("-5", "cannot be negative"),
        ("($5.00)", "cannot be negative"),
        ("NaN", "not a number"),
        ("5k", "not a number"),
        ("1,25,0", "not a number"),
        ("10.005", "finer than USD"),
        ("12,50", "but line 2 needs --decimal point"),
        ("€5.00", "in '€', but the books are kept in USD"),
        ("1e20", "above the largest amount"),
        ("", "no amount"),
    ],
)
def test_a_wrong_amount_is_a_bad_row(clerk, amount, cause):
    bad_rows = clerk.is_refused(bets_of("1.00", "2.00", amount), *STAND_INS).bad_rows
    assert list(bad_rows) == [4]
    assert cause in bad_rows[4]


def test_an_unquoted_thousands_comma_is_not_read_as_one_dollar(clerk):
    log = "winner,bet,amount,note\nB,banker,5.00,\nP,banker,5.00,\nB,banker,1,250.00,\n"
    assert "more cells than the header" in clerk.is_refused(log, *STAND_INS).bad_rows[4]


@pytest.mark.parametrize(
    "spelling",
    [
        "%d/%m/%Y %H:%M:%S",
        "%m/%d/%Y %I:%M:%S %p",
        "%d.%m.%y %H.%M.%S",
        "%Y/%m/%d %H:%M:%S.250",
        "%Y-%m-%dT%H:%M:%SZ",
        "%Y%m%d%H%M%S",
        "%Y%m%dT%H:%M:%S",
        "%d-%b-%y %H:%M:%S",
        "%A, %B %dth, %Y at %I:%M:%S %p",
        "%a, %d %b %Y %H:%M:%S GMT",
        "%Y年%m月%d日 %H:%M:%S",
    ],
)
def test_a_time_may_be_spelt_in_many_ways(clerk, spelling):
    clerk.imports(respelt(CLEAN, "time", lambda text: datetime.fromisoformat(text).strftime(spelling)))
    assert stored_play() == CLEAN_PLAY


@pytest.mark.parametrize(
    "text",
    [
        "46095.834143519",
        "1773518470",
        "2026-03-15 04:01:10+08:00",
        "2026-03-15 04:01:10 Asia/Macau",
        "14 März 2026 20:01:10",
    ],
)
def test_serial_numbers_and_zones_name_the_same_moment(clerk, text):
    clerk.imports(hands_at(text))
    assert times() == ["03-14 20:01:10"]


def test_a_date_that_reads_two_ways_waits_for_an_option(clerk):
    assert clerk.is_refused(hands_at("01/02/2026 20:00")).bad_rows == {
        2: "'01/02/2026 20:00' could be 2026-02-01 (--date-order dmy) or 2026-01-02 (--date-order mdy); say which."
    }
    clerk.imports(hands_at("01/02/2026 20:00"), "--date-order", "mdy")
    assert times() == ["01-02 20:00:00"]


def test_a_later_date_settles_an_earlier_one(clerk):
    clerk.imports(hands_at("12/02/2026 20:00", "13/02/2026 20:00"))
    assert times() == ["02-12 20:00:00", "02-13 20:00:00"]


@pytest.mark.parametrize(
    ("texts", "cause"),
    [
        (["25/03/14 20:00"], "2025-03-14 (--date-order ymd)"),
        (["13/02/2026 20:00", "02/14/2026 20:00"], "write them alike"),
        (["2026-02-30 20:00"], "not a date or time"),
        ([f"0st{'9' * 32}h -"], "not a date or time"),
        (["1899-12-30 20:00"], "not between"),
        (["2026-03-14 20:00 IST"], "not a clear time zone"),
        (["2026-03-14", "2026-03-14 20:00"], "no time of day"),
    ],
)
def test_a_doubtful_time_is_a_bad_row(clerk, texts, cause):
    assert cause in clerk.is_refused(hands_at(*texts)).bad_rows[2]


def test_times_without_dates_run_past_midnight_within_the_day(clerk):
    clerk.imports(hands_at("11:59 pm", "12:01 am", "05:59"), "--day", "2026-03-14")
    assert [hand[2:4] for hand in stored_play()] == [
        ("03-14 23:59:00", "03-14"),
        ("03-15 00:01:00", "03-14"),
        ("03-15 05:59:00", "03-14"),
    ]


def test_date_and_time_may_have_a_column_each(clerk):
    names, *rows = rows_of(CLEAN)
    clerk.imports(as_csv([["date", *names], *([*row[0].split(), *row[1:]] for row in rows)]))
    assert stored_play() == CLEAN_PLAY


def test_a_date_that_stays_the_same_past_midnight_must_be_named_as_the_gaming_day(clerk):
    log = "table,date,time,hand,winner\nBAC-1,2026-03-14,23:59,1,B\nBAC-1,2026-03-14,00:01,2,P\n"
    assert "--column day=HEADER" in clerk.is_refused(log).bad_rows[3]

    clerk.imports(log, "--column", "day=date")
    assert times() == ["03-14 23:59:00", "03-15 00:01:00"]


def test_a_date_with_no_time_is_the_gaming_day_and_no_shift(clerk):
    clerk.imports(hands_at("2026-03-14 00:00:00", header="date"))
    entry = Hand.objects.get().entry
    assert (str(entry.gaming_day), entry.shift) == ("2026-03-14", "")


@pytest.mark.usefixtures("in_new_york")
class TestInNewYork:
    def test_a_time_with_no_zone_is_the_casinos(self, clerk):
        clerk.imports(hands_at("2025-07-01 20:00", "2025-07-01 20:05 EDT"))
        assert times() == ["07-02 00:00:00", "07-02 00:05:00"]

    def test_a_header_may_name_the_zone(self, clerk):
        clerk.imports(hands_at("2025-07-01 20:00", header="Time (UTC)"))
        assert times() == ["07-01 20:00:00"]

    @pytest.mark.parametrize("step", [1, -1], ids=["oldest first", "newest first"])
    def test_the_order_of_rows_settles_the_hour_that_comes_twice(self, clerk, step):
        clock = ["00:50", "01:10", "01:50", "01:20", "01:55", "02:05"][::step]
        clerk.imports(hands_at(*(f"2025-11-02 {at}" for at in clock)))
        assert [at[6:11] for at in times()] == ["04:50", "05:10", "05:50", "06:20", "06:55", "07:05"]

    def test_a_lone_time_in_that_hour_waits_for_an_option(self, clerk):
        log = hands_at("2025-11-02 01:30")
        assert "2025-11-02 01:30:00 came twice" in clerk.is_refused(log).bad_rows[2]

        clerk.imports(log, "--repeated-hour", "second")
        assert times() == ["11-02 06:30:00"]

    def test_a_time_that_the_clocks_skipped_must_be_from_another_zone(self, clerk):
        log = hands_at("2025-03-09 02:30")
        assert "--time-zone" in clerk.is_refused(log).bad_rows[2]

        clerk.imports(log, "--time-zone", "UTC")
        assert times() == ["03-09 02:30:00"]
