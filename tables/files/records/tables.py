"""Files of tables, with the fields that `POST /tables` takes."""

import json
import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from django.db.models import Min
from django.utils.translation import gettext_lazy as _
from rest_framework.serializers import ValidationError

from casino.core.errors import quoted
from casino.core.text import lookup_key
from casino.staff.models import User
from casino.staff.roles import May
from ledger.models import Entry, Seal
from tables import rules, setup
from tables.api.rules import RulesChange, amend
from tables.baccarat import SIDE_BETS
from tables.corrections.base import named
from tables.files.imports.kinds import Dependent, entries_of
from tables.files.imports.register import OpenPart
from tables.files.imports.withdrawing import created_by, uses_of_tables
from tables.files.records.fields import YES_OR_NO, Amount, Choice, Conventions, Field, Row
from tables.files.records.kind import Kind, Match
from tables.files.sheets.findings import unreadable
from tables.files.sheets.headers import squeezed
from tables.files.sheets.values import whole_number
from tables.models import BACCARAT, Box, Import, ImportPart, Rules, Table
from tables.rules import RULES, TableRules, Tracking
from tables.transaction import table_transaction

_CODE_HEADERS = "tablecode tableno tablenumber tableid table tablename code 台号 枱號 桌号"
# Each rule's name in `TableRules`, by its field.
_RULES = {name.removesuffix("_minor"): name for name in RULES}
# No edge or commission is this high, so a bare number above it is a percentage that has lost its sign.
_HIGHEST_BARE_RATE = Fraction(1, 5)


TABLE_FIELD = Field(
    "table", _CODE_HEADERS, _("The code of a table that exists."), "BAC-1", required=True, clean=setup.clean_code
)


def _game(text: str) -> str:
    """Read a game's name. Taken for another game, `Mini Baccarat` would get a table that deals no hands."""
    game = setup.clean_game(text)
    return BACCARAT if {BACCARAT, "bacc", "banco", "百家乐", "百家樂"} & set(game.replace("-", " ").split()) else game


def _stored(codes: set[str]) -> dict[str, Table]:
    return Table.objects.select_related("rules").in_bulk(set(map(lookup_key, codes)), field_name="key")


def by_table(rows: Sequence[Row], found: Match) -> dict[Table, list[Row]]:
    """Group rows by their tables, in the order in which tables are locked. Refuse a row whose table is unknown."""
    tables, grouped = _stored({row["table"] for row in rows}), defaultdict(list)
    for row in rows:
        if table := tables.get(lookup_key(row["table"])):
            grouped[table].append(row)
        else:
            found.refuse(row, "There is no table {code}; bring in the tables first.", code=quoted(row["table"]))
    return dict(sorted(grouped.items(), key=lambda item: item[0].pk))


def _seats(text: str) -> list[str]:
    """Read seats' labels, or how many seats there are."""
    labels = re.split(r"[\s,;|]+", text.strip(",;|"))
    if len(labels) == 1 and text.isdecimal() and 0 < int(text[:9]) <= setup.MOST_SEATS:
        return [str(number + 1) for number in range(int(text))]
    if len(labels) == 1:
        raise unreadable("The seats {text} are neither a number of seats nor a list like 1 2 3 5 6.", text=quoted(text))
    return list(map(setup.clean_seat, labels))


def _side_bets(text: str) -> tuple[str, ...]:
    names = {squeezed(word): name for name, wager in SIDE_BETS.items() for word in (name, wager.title)}
    given = set()
    for piece in filter(None, map(str.strip, re.split("[,;|/]", text))):
        for word in [piece] if squeezed(piece) in names else piece.split():
            if squeezed(word) not in names:
                known = ", ".join(SIDE_BETS)
                raise unreadable("{name} is not a side bet; they are {known}.", name=quoted(piece), known=known)
            given.add(names[squeezed(word)])
    return tuple(name for name in SIDE_BETS if name in given)


def _factor(text: str) -> Fraction:
    return rules.parse_ratio(text.replace(",", "."))


def _rate(text: str) -> Fraction:
    if (rate := _factor(text)) > _HIGHEST_BARE_RATE and "%" not in text:
        raise unreadable("Write the rate {text} with a percent sign, like 1.5%.", text=quoted(text))
    return rate


@dataclass(frozen=True)
class _Nested(Field):
    """A rule for each wager, in the JSON that the route takes."""

    def read(self, text: str, file: Conventions) -> Any:
        try:
            return RulesChange().fields[self.name].run_validation(json.loads(text))
        except (ValueError, RecursionError, ValidationError):
            cause = "The {field} {text} are not the JSON that the API takes for them."
            raise unreadable(cause, field=self.name, text=quoted(text)) from None


def _rule_field(name: str, headers: str = "", example: str = "") -> Field:
    rule = RULES[_RULES[name]]
    described = name, headers, rule.label or _("By wager, in JSON as the API takes it."), example
    match rule:
        case rules.AmountRule():
            return Amount(*described, allow_zero=rule.allow_zero, total="maximum bets" * (name == "max_bet"))
        case rules.NumberRule():
            return Field(*described, clean=lambda text: whole_number(text, name))
        case rules.RateRule():
            return Field(*described, clean=_factor if isinstance(rule, rules.FactorRule) else _rate)
        case rules.ChoiceRule():
            words = {squeezed(choice): rule.load(str(choice)) for choice in rule.choices}
            return Choice(*described, words=words, offered=" or ".join(rule.choices))
        case rules.SideBetsRule():
            return Field(*described, clean=_side_bets)
    return _Nested(*described)


_USUAL_RULES = {
    "min_bet": ("min minimum minimumbet tablemin tableminimum", "25"),
    "max_bet": ("max maximum maximumbet tablemax tablemaximum", "5000"),
    "tracking": ("", "bets"),
    "house_edge": ("edge houseadvantage houseadv advantage",),
    "hands_per_hour": ("pace handshour handshr handsanhour decisionsperhour roundsperhour", "60"),
    "std_dev": ("standarddeviation sd",),
    "commission_rate": ("commission",),
}


def _rules_in(row: Row, base: TableRules) -> TableRules:
    changes = {rule: row[name] for name, rule in _RULES.items() if name in row}
    if "pay_tables" in changes:
        changes["pay_tables"] = dict(changes["pay_tables"])
    return amend(base, tie_pays=row.get("tie_pays"), **changes)


def _has_no_rules(table: Table) -> bool:
    """Say whether a table has only what a hand log gave it. Any other baccarat table has limits."""
    table_rules = table.rules.table_rules
    return table.is_baccarat and table_rules.min_bet_minor is None and table_rules.max_bet_minor is None


class Tables(Kind):
    name = "tables"
    title = _("Tables")
    noun, total = "table", "maximum bets"
    permission = May.SET_UP_TABLES
    most_rows = 1000
    fields = (
        Field("code", _CODE_HEADERS, _("The table's code."), "BAC-1", required=True, clean=setup.clean_code),
        Field(
            "game",
            "gametype",
            _("By default baccarat. Any other needs house_edge, hands_per_hour and std_dev."),
            BACCARAT,
            clean=_game,
        ),
        Field("pit", "pitno pitname area", _("The pit that it stands in."), "Main"),
        Choice(
            "kind",
            "type size tabletype",
            _("Of a baccarat table: mini, midi or full. It also needs min_bet and max_bet."),
            "mini",
            words={kind: kind for kind in Table.Kind.values} | {"big": "full"},
            offered="mini, midi or full",
        ),
        *(_rule_field(name, *usual) for name, usual in _USUAL_RULES.items()),
        Field("seats", "seatlabels spots positions", _("How many seats it has, or their labels."), clean=_seats),
        Choice("tie_pays", "tie", _("What a tie pays: 8 or 9."), words={"8": 8, "9": 9}, offered="8 or 9"),
        *(_rule_field(name) for name in _RULES if name not in _USUAL_RULES),
        Choice(
            "confirm_patron_edge",
            "",
            _("Yes, if a wager is meant to favour the patron."),
            words=YES_OR_NO,
            offered="yes or no",
        ),
    )
    in_template = ("house_edge", "std_dev")

    def identity(self, row: Row) -> Hashable:
        return lookup_key(row["code"])

    def table_codes(self, rows: Sequence[Row]) -> set[str]:
        return {row["code"] for row in rows}

    def match(self, rows: Sequence[Row], found: Match, actor: User | None) -> None:
        stored = _stored(self.table_codes(rows))
        for row in rows:
            if table := stored.get(lookup_key(row["code"])):
                self._match_stored(row, table, found)
                continue
            is_baccarat = row.get("game", BACCARAT) == BACCARAT
            needed = ("kind", "min_bet", "max_bet") if is_baccarat else ("house_edge", "hands_per_hour", "std_dev")
            if lacking := ", ".join(name for name in needed if name not in row):
                found.refuse(
                    row, "A table of {game} needs its {fields}.", game=row.get("game", BACCARAT), fields=lacking
                )
            elif "kind" in row and not is_baccarat:
                found.refuse(row, "Only a baccarat table has a kind.")
            else:
                found.new.append(row)

    def _match_stored(self, row: Row, table: Table, found: Match) -> None:
        was, same_pit = table.rules.table_rules, lookup_key(table.pit) == lookup_key(row.get("pit", ""))
        known = {
            "game": table.game,
            "kind": table.kind,
            "seats": table.seats,
            "pit": None if same_pit else table.pit or None,
        }
        if self.contradicts(row, known, found, f"Table {table}"):
            return
        with found.refusing(row):
            now = _rules_in(row, was)
            stored, given = was.as_json(), now.as_json()
            differing = [name for name, rule in _RULES.items() if stored[rule] != given[rule]]
            if differing and not _has_no_rules(table):
                text = "Table {table} is stored with another {rule}. Change its rules on its own page."
                found.refuse(row, text, table=table, rule=differing[0])
            elif differing or ("pit" in row and not table.pit):
                found.filling.append(row)

    def rehearse(self, found: Match, actor: User | None) -> None:
        found.rehearse(found.new, lambda row: _create(row, actor))
        found.rehearse(found.filling, lambda row: _fill_in(row, actor))

    def store(self, found: Match, part: OpenPart, actor: User | None) -> Sequence[str]:
        for row in found.new:
            part.created(_create(row, actor))
        for row in found.filling:
            _fill_in(row, actor)
        return ()

    def dependents(self, record: Import) -> Iterator[Dependent]:
        created = created_by(record.parts.all(), Table)
        uses = uses_of_tables(created, record)
        # A table that it only gave rules to is in use once it has been opened under them.
        for part in record.parts.exclude(book__among=created).filter(book__table__isnull=False):
            if first := Box.objects.standing().filter(table=part.book_id, pk__gt=part.pk).aggregate(pk=Min("pk"))["pk"]:
                uses[part.book_id] = Dependent(named(Entry.objects.get(pk=first)), first)
        for table in Table.objects.filter(pk__among=uses).order_by("pk"):
            yield uses[table.pk]._replace(name=f"{uses[table.pk].name} at {table}")

    def undo_part(self, part: ImportPart, actor: User | None, reason: str) -> None:
        """Take back the rules and the pit that a stored table was given, unless they have been changed since."""
        for table in Table.objects.filter(pk=part.book_id) if part.first_sequence > 1 else ():
            with table_transaction(table, actor) as tx:
                made = entries_of(part).values("pk")
                if given := Rules.objects.filter(pk__in=made).filter(pk=tx.table.rules_id).first():
                    earlier = tx.table.rule_versions.get(version=given.version - 1)
                    setup.change_rules(tx, earlier.table_rules, confirm_patron_edge=True)
                moves = Seal.objects.filter(subject=Table._meta.label_lower, subject_id=table.pk, values__has_key="pit")
                if entries_of(part).filter(pk=moves.latest("entry").entry_id).exists():
                    setup.move_to_pit(tx, "")


def _create(row: Row, actor: User | None) -> Table:
    game = row.get("game", BACCARAT)
    return setup.create_table(
        code=row["code"],
        actor=actor,
        table_rules=_rules_in(row, TableRules() if game == BACCARAT else TableRules(tracking=Tracking.RATINGS)),
        kind=Table.Kind(row.get("kind", Table.Kind.MINI)),
        game=game,
        pit=row.get("pit", ""),
        seats=row.get("seats", ()),
        confirm_patron_edge=row.get("confirm_patron_edge", False),
    )


def _fill_in(row: Row, actor: User | None) -> None:
    with table_transaction(row["code"], actor) as tx:
        table_rules = _rules_in(row, tx.table.rules.table_rules)
        setup.change_rules(tx, table_rules, confirm_patron_edge=row.get("confirm_patron_edge", False))
        setup.move_to_pit(tx, row.get("pit", tx.table.pit))
