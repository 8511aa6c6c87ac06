"""The script of the imports: each day a hand log and a file of markers, whose commands are killed and run again."""

import csv
import signal
import time
from collections import Counter
from datetime import timedelta

from tests.faults.pitbook import DIE_IN_IMPORT
from tests.faults.script import Script, money
from tests.faults.table import STAKES, WAGERS, draw, exact_theo_win, new_shoe, noon
from tests.model import figures, floor, rules

_HANDS_IN_SHOE, _MARKERS = 60, 25
# A command also fails when its database is killed.
_MOST_ATTEMPTS = 30


class Importer(Script):
    def __init__(self, code, setup, seed):
        super().__init__(code, seed)
        self._setup, self._markers, self._last_log = setup, Counter(), None
        self.model = floor.Table(code, 7, rules.Rules())

    def play_day(self, day, hands, before_each_file):
        """The log is of today and of yesterday by turns."""
        is_first, self.day = self.day is None, day
        before_each_file(0)
        self._import_log(day if is_first else day - timedelta(days=day.day % 2), hands)
        before_each_file(1)
        self._import_markers()

    def figures(self, day):
        if not (hands := figures.standing_hands([self.model], [day])):
            return None
        play = figures.of_play(hands) | {"hands": len(hands), "theo_win": exact_theo_win(hands)}
        return play | {"commission_collected": play["commission_assessed"]}

    def debts(self):
        return Counter({("marker", None, card): amount for card, amount in self._markers.items()})

    def repeat_carelessly(self):
        self._setup.output(*self._last_log, "--table", f"{self.code}b")

    def _import_log(self, day, hands):
        rng, model, rows, stakes = self.rng, self.model, [], 0
        for index in range(hands):
            if index % _HANDS_IN_SHOE == 0:
                cards, model.shoe = new_shoe(rng), floor.Shoe(len(model.shoes) + 1, model.rules)
                model.shoes.append(model.shoe)
            bets = [floor.Bet(seat, rng.choice(WAGERS), rng.choice(STAKES)) for seat in range(1, 4)]
            hand = floor.Hand(model, model.shoe, model.shoe.next_number, noon(day), None, None, (), draw(cards), bets)
            model.shoe.hands.append(hand)
            sides = [" ".join(side) for side in hand.cards]
            rows += [(model.shoe.number, hand.number, *sides, seat, on, money(stake)) for seat, on, stake, *_ in bets]
            stakes += sum(bet.stake for bet in bets)
        header = ("shoe", "hand", "player_cards", "banker_cards", "seat", "bet", "amount")
        self._last_log = "import_hands", self._write("log", header, rows), "--day", str(day)
        # Its second commit follows one that stored some hands, and leaves the import unfinished.
        self._run(2, *self._last_log, "--table", self.code)
        self.imports.append((f"log-{self.day}.csv", hands, stakes, "finished"))

    def _import_markers(self):
        rows = [
            (f"M-{self.day}-{n}", f"O{self.rng.randrange(100)}", self.rng.randrange(1, 5000_00))
            for n in range(_MARKERS)
        ]
        file = self._write("markers", ("number", "patron", "amount"), [(*row[:2], money(row[2])) for row in rows])
        self._run(1, "import_records", "markers", file)
        for _, card, amount in rows:
            self._markers[card] += amount
        self.expect_in_house(*["marker_issued"] * len(rows))
        self.imports.append((file, len(rows), sum(amount for *_, amount in rows), "finished"))

    def _write(self, kind, header, rows):
        path = self._setup.folder / f"{kind}-{self.day}.csv"
        with path.open("w", newline="") as file:
            csv.writer(file).writerows([header, *rows])
        return path.name

    def _run(self, fatal_commit, *command):
        """Run it until it has been killed part-way, and then until it succeeds."""
        fate = {DIE_IN_IMPORT: str(fatal_commit)}
        for _ in range(_MOST_ATTEMPTS):
            result = self._setup.run(*command, **fate)
            if result.returncode == 0:
                return
            if result.returncode == -signal.SIGKILL:
                self.situations["importers killed part-way"] += 1
                fate = {}
            else:
                last_words = result.stderr.strip().rpartition("\n")[2][:60]
                self.situations[f"imports run again after {last_words!r}"] += 1
                time.sleep(1)
        raise AssertionError(f"`pitbook {' '.join(command)}` failed {_MOST_ATTEMPTS} times:\n{result.stderr}")
