"""Writing logs, importing them as a person would, and reading the books back."""

import csv
import io
import json
import random
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

import openpyxl
from django.core.management import CommandError, call_command

from ledger.models import Account, Entry
from tables import baccarat
from tables.models import Bet, Hand, Patron, Shoe, Table
from tests.support.cast import run

HEADER = "time,table,shoe,hand,player_cards,banker_cards,seat,patron,bet,amount"

CLEAN = f"""{HEADER}
2026-03-14 20:01:10,BAC-1,1,1,K 6,4 5,1,P1001,banker,200.00
2026-03-14 20:01:10,BAC-1,1,1,K 6,4 5,2,,tie,25.00
2026-03-14 20:02:15,BAC-1,1,2,9 K,4 3,1,P1001,banker,1250.50
2026-03-14 20:02:15,BAC-1,1,2,9 K,4 3,3,José,player,12500.00
2026-03-14 20:03:20,BAC-1,1,3,A 2 3,K 7,,,,
2026-03-15 05:59:00,BAC-2,7,1,8 K,Q 8,1,P1002,tie,10.00
2026-03-15 06:01:00,BAC-2,7,2,K 6,4 5,1,P1002,banker,75.25
"""

# Table, hand, time, gaming day, cards, and each bet's seat, patron, wager, stake, net and commission.
CLEAN_PLAY = [
    ("BAC-1", 1, "03-14 20:01:10", "03-14", "K 6/4 5", [
        ("1", "P1001", "banker", 200_00, 200_00, 10_00), ("2", "", "tie", 25_00, -25_00, 0)]),
    ("BAC-1", 2, "03-14 20:02:15", "03-14", "9 K/4 3", [
        ("1", "P1001", "banker", 1250_50, -1250_50, 0), ("3", "José", "player", 12500_00, 12500_00, 0)]),
    ("BAC-1", 3, "03-14 20:03:20", "03-14", "A 2 3/K 7", []),
    ("BAC-2", 1, "03-15 05:59:00", "03-14", "8 K/Q 8", [("1", "P1002", "tie", 10_00, 80_00, 0)]),
    ("BAC-2", 2, "03-15 06:01:00", "03-15", "K 6/4 5", [("1", "P1002", "banker", 75_25, 75_25, 3_77)]),
]  # fmt: skip

STAND_INS = ("--table", "BAC-1", "--day", "2026-03-14")


@dataclass
class Run:
    status: int
    out: str
    err: str

    @property
    def bad_rows(self):
        lines = (
            line.removeprefix("line ").split(": ", 1) for line in self.err.splitlines() if line.startswith("line ")
        )
        return {int(number): cause for number, cause in lines}


@dataclass
class Clerk:
    folder: Path

    def tries(self, log, *options):
        path = self.folder / "log"
        path.write_bytes(log.encode() if isinstance(log, str) else log)
        out, err = io.StringIO(), io.StringIO()
        try:
            call_command("import_hands", str(path), *options, stdout=out, stderr=err)
        except CommandError as error:
            return Run(error.returncode, out.getvalue(), f"{err.getvalue()}{error}")
        return Run(0, out.getvalue(), err.getvalue())

    def imports(self, log, *options):
        run = self.tries(log, *options)
        assert run.status == 0, run.err
        return run

    def undoes(self, import_id=None):
        """Undo an import, by default the latest that stands."""
        standing = (each["id"] for each in imports() if not each["undone_at"])
        return run("undo_import", str(import_id or next(standing)), "--reason", "The wrong file")

    def is_refused(self, log, *options):
        before = everything_stored()
        run = self.tries(log, *options)
        assert (run.status, run.out) == (1, "")
        assert everything_stored() == before
        return run


def imports():
    return json.loads(run("imports", "--format", "json"))["imports"]


def everything_stored():
    return [model.objects.count() for model in (Entry, Table, Patron, Entry.actor.field.related_model)]


def stored_play():
    bets = {}
    fields = ("position__seat", "position__patron__card", "wager", "stake_minor", "net_minor", "commission_minor")
    for hand_id, seat, card, *rest in Bet.objects.values_list("hand_id", *fields):
        bets.setdefault(hand_id, []).append((seat, card or "", *rest))
    hands = Hand.objects.standing().select_related("entry", "shoe__table")
    return [
        (
            hand.shoe.table.code,
            hand.number,
            f"{hand.entry.occurred_at:%m-%d %H:%M:%S}",
            f"{hand.entry.gaming_day:%m-%d}",
            f"{hand.player_cards}/{hand.banker_cards}" if hand.player_cards else hand.winner,
            sorted(bets.get(hand.pk, [])),
        )
        for hand in hands.order_by("shoe__table__code", "entry__occurred_at", "shoe__number", "number")
    ]


def stored_shoes():
    shoes = Shoe.objects.standing().order_by("table__code", "first_day", "number")
    return [(shoe.label, f"{shoe.first_day:%m-%d}", shoe.hands.standing().count()) for shoe in shoes]


def balance(kind):
    return sum(Account.objects.filter(kind=kind).values_list("balance_minor", flat=True))


def rows_of(log):
    return list(csv.reader(io.StringIO(log)))


def as_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n"} | dialect).writerows(rows)
    return text.getvalue()


def respelt(log, header, spell, **dialect):
    """The log with one column's values written another way."""
    names, *rows = rows_of(log)
    column = names.index(header)
    return as_csv([names, *([*r[:column], r[column] and spell(r[column]), *r[column + 1 :]] for r in rows)], **dialect)


def without(log, *headers):
    rows = rows_of(log)
    kept = [i for i, name in enumerate(rows[0]) if name not in headers]
    return as_csv([row[i] for i in kept] for row in rows)


def some_rows(log, start=0, stop=None):
    header, *rows = log.splitlines(keepends=True)
    return "".join([header, *rows[start:stop]])


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    saved = io.BytesIO()
    book.save(saved)
    return saved.getvalue()


def dealt(*shoes, hands=12, seed=1):
    """A log of shuffled shoes, each given as (label, start), with a hand every 70 seconds and one bet on each."""
    chance, lines = random.Random(seed), [f"{HEADER},winner"]
    for label, start in shoes:
        cards = [baccarat.Card(rank) for rank in baccarat.RANKS] * 32
        chance.shuffle(cards)
        for number in range(1, hands + 1):
            drawn = []
            while not (outcome := baccarat.progress(drawn).outcome):
                drawn.append(cards.pop())
            at = datetime.fromisoformat(start) + timedelta(seconds=70 * (number - 1))
            sides = f"{baccarat.format_cards(outcome.player_cards)},{baccarat.format_cards(outcome.banker_cards)}"
            lines.append(f"{at},BAC-1,{label},{number},{sides},1,Mei,banker,100.00,{outcome.winner}")
    return "\n".join(lines) + "\n"
