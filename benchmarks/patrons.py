"""Search, a patron's page and a statement, with 100,000 patrons and ten million bets that SQL loads."""

from decimal import Decimal

from benchmarks import play
from benchmarks.copying import Database, loading
from benchmarks.results import ms, show
from benchmarks.rig import Books, Rig
from benchmarks.timing import require

PATRONS, DAYS, TABLES, VISITS_A_DAY, HANDS_A_VISIT, BOXES_A_DAY = 100_000, 1825, 4, 4, 49, 3
TARGET_SECONDS = 0.5
# The card of the patron who has seat 1 at the first table all day, and is rated too, on every day.
REGULAR = "T1-1"
_RATED_LOSS = 100
# The ids of each kind of loaded record start from its own multiple of this.
_FAR = 10**9
_SEAT, _LEFT, _HAND, _BOX, _COUNT, _RATING, _BUY_IN, _MARKER = (n * _FAR for n in range(1, 9))


def _copy(database: Database, table: str, source: str, like: str = "true", **changed: object) -> None:
    """Add a copy of one of a table's real rows for each row of `source`, with some of its columns changed."""
    columns = [column.name for column in database.execute(f"SELECT * FROM {table} LIMIT 0").description or ()]
    values = ", ".join(str(changed.get(name, f'real."{name}"')) for name in columns)
    database.execute(
        f"INSERT INTO {table} SELECT {values} FROM {source}, (SELECT * FROM {table} WHERE {like} LIMIT 1) real"
    )


def _entries(database: Database, source: str, kind: str, entry_id: str, at: str, period: str = "NULL") -> None:
    """Add entries with no transfers and no true hashes. Their sequence numbers mark them as checked already."""
    filed = {"book_id": "s.book", "gaming_day": "s.day", "occurred_at": at, "period": period}
    _copy(database, "ledger_entry", source, f"kind = '{kind}'", id=entry_id, sequence=f"-({entry_id})", **filed)


def _load_keyed_play(database: Database, patrons: int, days: int) -> None:
    names = "initcap(substr(md5(n::text), 1, 6) || ' ' || substr(md5(n::text), 7, 8))"
    card = {"card": "'C' || n", "key": "'c' || n", "name": names, "name_key": f"lower({names})"}
    _copy(database, "tables_patron", f"generate_series(1, {patrons}) n", id=f"{_FAR} + n", **card)
    # A sitting is seven patrons' visits to one table, for the same hands.
    database.execute(f"""
        CREATE TEMPORARY TABLE sittings AS
        SELECT row_number() OVER (ORDER BY d DESC, v, t.book_id) n, t.book_id book, t.code, current_date - 3 - d AS day,
            (current_date - 3 - d) + interval '8 hours' + v * interval '2 hours' AS at,
            (SELECT min(entry_id) FROM tables_shoe WHERE table_id = t.book_id) shoe
        FROM generate_series(1, {days}) d, generate_series(1, {VISITS_A_DAY}) v, tables_table t WHERE t.code ~ '^T'""")
    database.execute("ANALYZE sittings")
    seats, seat = f"sittings s, generate_series(1, {play.SEATS}) place", f"s.n * {play.SEATS} + place"
    regular = f"(SELECT id FROM tables_patron WHERE card = '{REGULAR}')"
    who = f"CASE WHEN place = 1 AND s.code = 'T1' THEN {regular} ELSE {_FAR} + 1 + ({seat}) * 7919 % {patrons} END"
    _entries(database, seats, "patron_sat", f"{_SEAT} + {seat}", "s.at")
    sat = {"table_id": "s.book", "seat": "place", "patron_id": who, "imported": "false"}
    _copy(database, "tables_position", seats, entry_id=f"{_SEAT} + {seat}", **sat)
    _entries(database, seats, "patron_left", f"{_LEFT} + {seat}", "s.at + interval '1 hour'")
    _copy(database, "tables_departure", seats, entry_id=f"{_LEFT} + {seat}", position_id=f"{_SEAT} + {seat}")

    hands, hand = f"sittings s, generate_series(1, {HANDS_A_VISIT}) h", f"{_HAND} + s.n * {HANDS_A_VISIT} + h"
    _entries(database, hands, "hand", hand, "s.at + h * interval '1 minute'")
    _copy(database, "tables_hand", hands, entry_id=hand, number=hand, shoe_id="s.shoe")
    stake, won = "2500 * (1 + (s.n + h * place) % 40)", "(s.n + h) % 2 = 0"
    bet = {"id": f"({hand}) * {play.SEATS} + place", "hand_id": hand, "position_id": f"{_SEAT} + {seat}"}
    bet |= {"wager": "'banker'", "stake_minor": stake, "result": f"CASE WHEN {won} THEN 'win' ELSE 'lose' END"}
    bet |= {"net_minor": f"CASE WHEN {won} THEN {stake} ELSE -{stake} END"}
    bet |= {"commission_minor": f"CASE WHEN {won} THEN {stake} / 20 ELSE 0 END"}
    _copy(database, "tables_bet", f"{hands}, generate_series(1, {play.SEATS}) place", **bet)
    database.execute("ANALYZE")

    # What the nightly job would have kept of each patron's day, except for theoretical win and its variance.
    sums = f"""(
        SELECT row_number() OVER () n, e.book_id book, e.gaming_day AS day, p.patron_id, sum(bets) bets,
            sum(handle) handle, sum(commission) commission, sum(won) won
        FROM (SELECT position_id, count(*) bets, sum(stake_minor) handle, sum(commission_minor) commission,
                sum(commission_minor - net_minor) won FROM tables_bet WHERE position_id > {_SEAT} GROUP BY 1) b
            JOIN tables_position p ON p.entry_id = b.position_id JOIN ledger_entry e ON e.id = p.entry_id
        GROUP BY 2, 3, 4) s"""
    kept = {"id": f"{_FAR} + s.n", "book_id": "s.book", "day": "s.day", "key": "s.patron_id", "hands": "s.bets"}
    kept |= {"bets": "s.bets", "handle": "s.handle", "commission_assessed": "s.commission", "actual_win": "s.won"}
    _copy(database, "reports_dailyfigures", sums, "\"grouping\" = 'patron'", **kept)


def _load_rated_play(database: Database, days: int) -> None:
    """Give the regular a rating on each day, with a buy-in, that runs across a change of box."""
    database.execute(f"""
        CREATE TEMPORARY TABLE boxes AS
        SELECT row_number() OVER (ORDER BY d DESC, shift) n, shift, t.book_id book, current_date - 3 - d AS day,
            (current_date - 3 - d) + interval '6 hours' + shift * interval '8 hours' AS at
        FROM generate_series(1, {days}) d, generate_series(0, {BOXES_A_DAY - 1}) shift, tables_table t
        WHERE t.code = 'R1'""")
    box, closer = f"{_BOX} + s.n", f"{_COUNT} + s.n"
    _entries(database, "boxes s", "tray_counted", closer, "s.at + interval '8 hours'", box)
    closes = {"table_id": "s.book", "box_id": box, "closes_box": "true", "purpose": "'shift'"}
    _copy(database, "tables_traycount", "boxes s", entry_id=closer, **closes)
    _entries(database, "boxes s", "box_opened", box, "s.at", box)
    numbered = {"number": f"s.n - {days * BOXES_A_DAY}", "day": "s.day", "opener_id": f"{closer} - 1"}
    _copy(
        database, "tables_box", "(SELECT * FROM boxes WHERE n > 1) s", "tracking = 'ratings'", entry_id=box, **numbered
    )

    visits, start = "(SELECT * FROM boxes WHERE shift = 1) s", "s.at + interval '6 hours'"
    _entries(database, visits, "rating_opened", f"{_RATING} + s.n", start, box)
    times = {"started_at": start, "ended_at": "s.at + interval '9 hours'"}
    chips = {"cash_in_minor": "NULL", "chips_out_minor": f"(1000 - {_RATED_LOSS}) * 100"}
    _copy(database, "tables_rating", visits, entry_id=f"{_RATING} + s.n", **times, **chips)
    _entries(database, visits, "buy_in", f"{_BUY_IN} + s.n", start, box)
    _copy(database, "tables_buyin", visits, "position_id IS NULL", entry_id=f"{_BUY_IN} + s.n")
    kept = {"id": f"{2 * _FAR} + s.n", "book_id": "s.book", "day": "s.day"}
    kept |= dict.fromkeys(("hands", "bets", "handle", "commission_assessed", "actual_win"), "0")
    kept |= {"key": f"(SELECT id FROM tables_patron WHERE card = '{REGULAR}')"}
    kept |= {"rated": """'{"ratings": 1, "hands": 180000000, "handle": 1800000000000}'"""}
    _copy(database, "reports_dailyfigures", visits, "\"grouping\" = 'patron'", **kept)


def _load_debts(database: Database) -> None:
    """Give every visit an IOU, and each of the regular's a marker too. All have been paid."""
    visits = f"""(
        SELECT entry_id n, table_id book, patron_id, gaming_day AS day, occurred_at AS at, card
        FROM tables_position JOIN ledger_entry e ON e.id = entry_id JOIN tables_patron p ON p.id = patron_id
        WHERE entry_id > {_SEAT} {{}}) s"""
    regulars, marker = visits.format(f"AND card = '{REGULAR}'"), f"s.n - {_SEAT} + {_MARKER}"
    _entries(database, regulars, "buy_in", marker, "s.at")
    database.execute(
        "INSERT INTO tables_marker (entry_id, number, revision, patron_id, position_id, amount_minor) "
        f"SELECT {marker}, s.n, 0, s.patron_id, s.n, 100000 FROM {regulars}"
    )
    tray = "(SELECT min(id) FROM ledger_account WHERE kind = 'tray')"
    for source, kind, holder in ((visits.format(""), "commission_due", "s.n"), (regulars, "markers", marker)):
        held = {
            "book_id": "s.book",
            "kind": f"'{kind}'",
            "holder": holder,
            "party": "s.patron_id",
            "balance_minor": "0",
        }
        _copy(database, "ledger_account", source, id=holder, **held)
        for step, (debit, credit) in enumerate(((holder, tray), (tray, holder))):
            moved = {"entry_id": holder, "debit_id": debit, "credit_id": credit, "amount_minor": "100000"}
            _copy(database, "ledger_transfer", source, id=f"2 * ({holder}) + {step}", **moved)


def _loaded(rig: Rig, patrons: int, days: int) -> Books:
    books = rig.installation("patrons")
    play.write_log(books.folder / "log.csv", tables=TABLES, days=1, shoes=1)
    books.pitbook("import_hands", books.folder / "log.csv")
    books.probe("open_floor", tables=TABLES)
    books.probe("regular_at_play", card=REGULAR)
    books.pitbook("nightly")
    with books.connect() as database, loading(database, ("tables_bet", "ledger_entry", "ledger_transfer")):
        _load_keyed_play(database, patrons, days)
        _load_rated_play(database, days)
        _load_debts(database)
    books.settle()
    return books


def patrons(rig: Rig) -> None:
    how_many, days = rig.scaled(PATRONS, least=100), rig.scaled(DAYS, least=3)
    books = _loaded(rig, how_many, days)
    theirs = f"""
        SELECT count(*), sum(net_minor - commission_minor) FROM tables_bet JOIN tables_position p
        ON p.entry_id = position_id JOIN tables_patron ON tables_patron.id = patron_id WHERE card = '{REGULAR}'"""
    with books.connect() as database:
        (all_bets,) = database.execute("SELECT count(*) FROM tables_bet").fetchone() or (0,)
        bets, won_minor = database.execute(theirs).fetchone() or (0, 0)
    found = books.probe("patron_pages", regular=REGULAR, casual="C1")
    statement = found.pop("statement")
    require(100 * Decimal(statement["keyed_win_loss"]) == won_minor, "the statement and the bets differ")
    require(Decimal(statement["rated_win_loss"]) == -_RATED_LOSS * days, "the statement and the ratings differ")
    show("Patrons", f"{how_many:,}, with {all_bets:,} bets", f"the regular has {bets:,} bets and {days:,} ratings")
    for work, (seconds, megabytes) in found.items():
        verdict = f"target under {ms(TARGET_SECONDS)}: {'met' if seconds < TARGET_SECONDS else 'MISSED'}"
        show(work, f"{ms(seconds)}, {megabytes:.1f} MB", verdict)
