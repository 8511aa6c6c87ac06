"""Building one hand from its rows, some of which may have been written twice."""

import math
from collections import Counter
from collections.abc import Iterable
from operator import attrgetter

from casino.core.db.queries import named
from casino.core.sentences import Sentence
from casino.core.text import lookup_key
from tables.files.logs.play import LONGEST_HAND_SECONDS, LoggedBet, LoggedHand, LoggedTable, Row, line_of
from tables.files.logs.spool import Spool
from tables.files.sheets.findings import Notes

WRITTEN_TWICE = "Hands written out twice were taken once"

_Bet = tuple[str, str, str, int, str]
_as_bet = attrgetter(*LoggedBet._fields)


def build_hand(rows: list[Row], number: int, table: LoggedTable, spool: Spool, notes: Notes) -> LoggedHand | None:
    """Return the hand that these rows describe, or None if any of them is bad."""
    rows = sorted(rows)
    fullest = max(rows, key=lambda row: (len(row.player_cards), bool(row.winner)))
    earliest = min(rows, key=attrgetter("at"))
    copies = [rows] if table.shuffled else _copies(rows)
    causes = _disagreements(rows, fullest) or _changed_stakes(copies)
    for key, cause in causes.items():
        spool.refuse(key, cause)
    if causes or any(row.spoilt for row in rows):
        return None
    kept = _without_repeats(copies, notes)
    if len(kept) < len(rows) and (causes := _unclear_repeats(copies, kept)):
        for key, cause in causes.items():
            spool.refuse(key, cause)
        return None
    if len(kept) < len(rows):
        notes.add(WRITTEN_TWICE, line_of(min({row.key for row in rows} - {row.key for row in kept})))
    return LoggedHand(
        key=rows[0].key,
        number=number,
        at=earliest.at,
        day=earliest.day,
        dealer=next((row.dealer for row in rows if row.dealer), ""),
        deal=fullest.deal,
        bets=tuple(named(LoggedBet, [_as_bet(row) for row in kept if row.wager])),
        keys=tuple(row.key for row in rows),
    )


def _disagreements(rows: list[Row], fullest: Row) -> dict[int, Sentence]:
    if not fullest.winner:
        cause = Sentence("The hand has no cards and no winner.")
        return {} if any(row.spoilt for row in rows) else {row.key: cause for row in rows}
    # Every row is compared with the first of those that give the most detail.
    model = next(row for row in rows if row.winner and bool(row.player_cards) == bool(fullest.player_cards))
    deal, causes = model.deal, {}
    for row in rows:
        if row.winner and not deal.agrees_with(row.deal):
            causes[row.key] = Sentence(
                "Hand {number} is {here} here, but {deal} on line {line}.",
                number=row.number,
                here=row.deal,
                deal=deal,
                line=line_of(model.key),
            )
        elif abs(row.at - model.at) > LONGEST_HAND_SECONDS:
            causes[row.key] = Sentence(
                "Hand {number} of this shoe is on line {line} too, at another time.",
                number=row.number,
                line=line_of(model.key),
            )
    return causes


def _copies(rows: list[Row]) -> list[list[Row]]:
    """Split a hand's rows into copies of it, wherever other hands of the table come between them."""
    stretches = [[rows[0]]]
    for row in rows[1:]:
        if row.place == stretches[-1][-1].place + 1:
            stretches[-1].append(row)
        else:
            stretches.append([row])
    return stretches


def _bet(row: Row) -> _Bet:
    return row.seat, lookup_key(row.patron), row.wager, row.stake_minor, row.ticket


def _bets(rows: Iterable[Row]) -> Counter[_Bet]:
    return Counter(map(_bet, rows))


def _changed_stakes(copies: list[list[Row]]) -> dict[int, Sentence]:
    """Find the rows in which a second copy of a hand gives someone's bet another amount."""
    causes: dict[int, Sentence] = {}
    earlier: dict[tuple[str, ...], dict[int, int]] = {}
    for copy in copies if len(copies) > 1 else ():
        named = [row for row in copy if (row.seat or row.patron or row.ticket) and not row.spoilt]
        for row in named:
            stakes = earlier.get((*_bet(row)[:3], row.ticket))
            if stakes and row.stake_minor not in stakes:
                causes[row.key] = Sentence(
                    "Line {line} has the same bet on this hand, with another amount.",
                    line=line_of(min(stakes.values())),
                )
        for row in named:
            earlier.setdefault((*_bet(row)[:3], row.ticket), {}).setdefault(row.stake_minor, row.key)
    return causes


def _unclear_repeats(copies: list[list[Row]], kept: list[Row]) -> dict[int, Sentence]:
    """Find the bets that would be dropped as repeats of their neighbours, although an unread column differs."""
    causes, kept_keys = {}, {row.key for row in kept}
    for copy in copies:
        firsts = {_bet(row): row for row in reversed(copy)}
        for row in copy:
            first = firsts[_bet(row)]
            if row.wager and not row.ticket and row.key not in kept_keys and row.unread != first.unread:
                causes[row.key] = Sentence(
                    "Line {line} has the same bet, and differs only in a column that is not read. If they are two "
                    "bets, name that column with --column ticket=HEADER, and if they are one, with --ignore HEADER.",
                    line=line_of(first.key),
                )
    return causes


def _without_repeats(copies: list[list[Row]], notes: Notes) -> list[Row]:
    if len(copies) == 1 and len({(row.seat, row.wager, row.stake_minor) for row in copies[0]}) == len(copies[0]):
        return copies[0]
    rows: list[Row] = []
    for copy in sorted(copies, key=len, reverse=True):
        if not _bets(copy) <= _bets(rows):
            rows += copy
    rows.sort()
    counts = _bets(rows)
    # Two strangers may well bet alike, so rows side by side are repeats only if they say whose they are.
    named = [
        count for (seat, patron, wager, _, ticket), count in counts.items() if seat or patron or ticket or not wager
    ]
    times_written = math.gcd(*counts.values()) if named else 1
    allowed = Counter({bet: count // times_written for bet, count in counts.items()})
    kept = []
    for row in rows:
        allowed[_bet(row)] -= 1
        if allowed[_bet(row)] >= 0:
            kept.append(row)
    if max(named, default=1) > times_written:
        notes.add(
            "A bet that is repeated, where the rest of its hand is not, was taken as two bets", line_of(rows[0].key)
        )
    return kept
