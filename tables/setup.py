"""Creating tables and changing their rules."""

from collections.abc import Sequence
from datetime import datetime
from functools import lru_cache

from django.db import IntegrityError, transaction

from casino.core.errors import AgainstRules, Malformed, WrongState, quoted
from casino.core.house import currency
from casino.core.text import clean_label, lookup_key, natural_order
from casino.staff.models import User
from casino.staff.roles import May
from ledger.journal import Journal
from ledger.models import Book
from ledger.seals import seal_of
from tables.kinds import EntryKind
from tables.models import BACCARAT, Rules, Table, TrayCount
from tables.rules import RULES, TableRules, Tracking, rules_of_game
from tables.transaction import TableTransaction

DEFAULT_SEATS = {Table.Kind.MINI: 7, Table.Kind.MIDI: 9, Table.Kind.FULL: 14}
MOST_SEATS = 40


def _clean_route_part(text: str, *, what: str, longest: int) -> str:
    label = clean_label(text, what=what, longest=longest)
    if "/" in label or not label.strip(".") or not label.isprintable():
        raise Malformed(
            "invalid_text", "The {what} {label} cannot be part of a web address.", what=what, label=quoted(label)
        )
    return label


def clean_code(text: str) -> str:
    return _clean_route_part(text, what="table code", longest=32)


@lru_cache(maxsize=1024)
def clean_seat(text: str) -> str:
    """Normalise a seat's label: `01` is seat 1, and `3a` is seat 3A."""
    label = _clean_route_part(text.upper(), what="seat", longest=16)
    return str(int(label)) if label.isdecimal() else label


def clean_game(text: str) -> str:
    return clean_label(text.lower(), what="game", longest=24)


def clean_pit(text: str) -> str:
    """Normalise a pit's name, spelling it as the tables already in it do. An empty name is no pit."""
    name = text.strip() and clean_label(text, what="pit", longest=32)
    return next((pit for pit in pits() if lookup_key(pit) == lookup_key(name)), name)


def pits() -> list[str]:
    in_pits = Table.objects.filter(withdrawn=False).exclude(pit="")
    return sorted(in_pits.values_list("pit", flat=True).distinct(), key=natural_order)


def book_name(code: str) -> str:
    return f"table {lookup_key(code)}"


@transaction.atomic
def create_table(
    *,
    code: str,
    actor: User | None,
    table_rules: TableRules,
    kind: Table.Kind = Table.Kind.MINI,
    game: str = BACCARAT,
    pit: str = "",
    seats: Sequence[str] = (),
    confirm_patron_edge: bool = False,
    simulated: bool = False,
    at: datetime | None = None,
) -> Table:
    """Create a table. One of another game than baccarat is always rated, and `kind` gives only its seats."""
    May.SET_UP_TABLES.require(actor)
    code, game = clean_code(code), clean_game(game)
    labels = [clean_seat(seat) for seat in seats] or [str(n + 1) for n in range(DEFAULT_SEATS[kind])]
    if len(set(labels)) < len(labels) or len(labels) > MOST_SEATS:
        raise AgainstRules(
            "invalid_seats",
            "A table has up to {most_seats} seats, each with a label of its own.",
            most_seats=MOST_SEATS,
        )
    try:
        book = Book.objects.create(name=book_name(code))
    except IntegrityError:
        raise WrongState("table_exists", "There is already a table {code}.", code=quoted(code)) from None
    table = Table(
        book=book, code=code, key=lookup_key(code), game=game, pit=clean_pit(pit), seats=labels, simulated=simulated
    )
    table.kind = kind if table.is_baccarat else ""
    with Journal(book) as journal:
        tx = TableTransaction(journal, table, actor)
        tx.now = at or tx.now
        journal.seal(seal_of(table))
        table.rules = _record_rules(tx, table_rules, version=1, confirm_patron_edge=confirm_patron_edge)
    table.save(force_insert=True)
    return table


def change_rules(tx: TableTransaction, table_rules: TableRules, *, confirm_patron_edge: bool = False) -> Rules:
    """Store a new version, which applies from the next shoe. Its tracking applies from the next box."""
    May.SET_UP_TABLES.require(tx.actor)
    current = tx.table.rules
    if table_rules.as_json() == current.table_rules.as_json():
        return current
    rules = _record_rules(tx, table_rules, version=current.version + 1, confirm_patron_edge=confirm_patron_edge)
    tx.change_table(rules=rules)
    return rules


def move_to_pit(tx: TableTransaction, pit: str) -> None:
    May.SET_UP_TABLES.require(tx.actor)
    was, pit = tx.table.pit, clean_pit(pit)
    if pit != was:
        tx.change_table(pit=pit)
        tx.journal.seal(seal_of(tx.table, "pit"))
        tx.post(EntryKind.PIT_CHANGED, memo=f"From {was or 'no pit'} to {pit or 'no pit'}.")


def _require_rules_of_its_game(table: Table, table_rules: TableRules) -> None:
    own, usual = rules_of_game(is_baccarat=table.is_baccarat), TableRules().as_json()
    given = table_rules.as_json()
    for name in (name for name in RULES if name not in own):
        if given[name] != usual[name]:
            raise AgainstRules(
                "invalid_rules", "{rule} is not a rule of {game}.", rule=name.removesuffix("_minor"), game=table.game
            )
    if table.is_baccarat:
        return
    if table_rules.tracking is not Tracking.RATINGS:
        raise AgainstRules("invalid_rules", "Only baccarat's bets can be keyed, so {game} is rated.", game=table.game)
    if table_rules.house_edge is None or table_rules.std_dev is None:
        raise AgainstRules("invalid_rules", "A table of {game} needs its house_edge and std_dev.", game=table.game)


def patron_edges(table_rules: TableRules) -> str:
    """Return a sentence for each wager that favours the patron."""
    return " ".join(
        f"{table_rules.wagers[name].title} favours the patron by {float(-edge.per_bet):.2%} of each bet."
        for name, edge in table_rules.edges.items()
        if edge.per_bet < 0
    )


def _record_rules(tx: TableTransaction, table_rules: TableRules, *, version: int, confirm_patron_edge: bool) -> Rules:
    _require_rules_of_its_game(tx.table, table_rules)
    stored = table_rules.as_json()
    favours = patron_edges(TableRules.from_json(stored))
    if favours and not confirm_patron_edge:
        raise AgainstRules(
            "patron_edge", "{favours} If that is meant, confirm it with confirm_patron_edge.", favours=favours
        )
    rules = Rules(table_id=tx.table.pk, version=version, stored_terms=stored)
    tx.post(EntryKind.RULES_SET, rules, memo=f"Confirmed: {favours}" if favours else "")
    return rules


def step_warnings(tx: TableTransaction) -> list[str]:
    """Warn if commission is rounded to a step that is finer than the tray's smallest chip."""
    table_rules = tx.table.rules.table_rules
    count = TrayCount.objects.standing().filter(table=tx.table).in_order().last()
    if not count or not count.chips or not tx.table.is_baccarat or not table_rules.wagers["banker"].commission:
        return []
    smallest, money = count.chips[-1][0], currency().grouped
    if table_rules.commission_step_minor >= smallest:
        return []
    return [
        f"Commission is rounded to {money(table_rules.commission_step_minor)}, "
        f"which is finer than the tray's smallest chip, {money(smallest)}."
    ]
