"""What an alert says: its sentences, its evidence and the hands to look at."""

from collections.abc import Callable, Iterator
from datetime import date
from heapq import nlargest
from statistics import median
from typing import Any, NamedTuple

from casino.core.house import currency
from casino.staff.models import User
from reports.alerts import first_card, rated_win, side_bets
from reports.alerts.detection import Suspicion
from reports.alerts.table_day import HandRecord, ShoeRecord, TableDay, id_of, type_of
from tables.baccarat import MAIN_BETS, SIDE_BETS
from tables.models import Position, Table
from tables.patrons.cards import mention

MOST_HANDS = 50

PlayOf = Callable[[str, date], TableDay]


class _Words(NamedTuple):
    message: str
    evidence: list[tuple[str, str]]
    hands: list[dict[str, Any]]
    search: dict[str, str]


def _money(minor: float) -> str:
    return currency().grouped(round(minor))


def _won(minor: float) -> str:
    return f"{'lost' if minor < 0 else 'won'} {_money(abs(minor))}"


class _Writer:
    """Puts one suspicion into words. Each public method is named for the kind of alert that it writes."""

    def __init__(self, suspicion: Suspicion, play_of: PlayOf) -> None:
        self._window, self._play_of, self._facts = suspicion.case.window, play_of, suspicion.result.facts
        self._subject, self.about = suspicion.case.subject, type_of(suspicion.case.subject)
        tables = Table.objects.filter(pk__in={id_of(each.table) for each in self._window})
        self._codes = {f"table {pk}": code for pk, code in tables.values_list("pk", "code")}
        self.table = self._codes[self._window[0].table] if len(self._codes) == 1 else None
        self.name, self._title, self.search = self._identify(id_of(self._subject))
        first, last = self._window[0].day, self._window[-1].day
        self._when = f"on {last}" if first == last else f"from {first} to {last}"
        self.search |= {"first": first.isoformat(), "last": last.isoformat()}

    def _identify(self, pk: int) -> tuple[str, str, dict[str, str]]:
        """Return the subject's name, what a sentence calls it, and the search that finds its hands."""
        table = self.table or ""
        match self.about:
            case "table":
                return table, f"Table {table}", {"table": table}
            case "dealer":
                name = User.objects.get(pk=pk).username
                return name, f"Dealer {name}", {"dealer": name}
            case "patron":
                return mention(pk), f"Patron {mention(pk)}", {"patron": mention(pk)}
            case "visit":
                seat = Position.objects.get(pk=pk).seat
                title = f"The unknown patron who took seat {seat} at {table}"
                return f"{table} seat {seat}", title, {"table": table, "visit": str(pk)}
        number = self._facts["number"]
        return f"{table} shoe {number}", f"Shoe {number} at {table}", {"table": table}

    def _days(self) -> Iterator[TableDay]:
        """Read the play of each table and day in the window, latest first."""
        return (self._play_of(each.table, each.day) for each in reversed(self._window))

    def _hands(self) -> Iterator[tuple[str, ShoeRecord, HandRecord]]:
        return ((day.table, shoe, hand) for day in self._days() for shoe in day.shoes for hand in shoe.hands)

    def _listed(self, table: str, shoe: ShoeRecord, hand: HandRecord, note: str) -> dict[str, Any]:
        return {"id": hand.id, "table": self._codes[table], "shoe": shoe.number, "number": hand.number, "note": note}

    def beyond_luck(self) -> _Words:
        facts = self._facts
        actual, theo, std_dev = facts["actual"], facts["theo"], facts["std_dev"]
        z = (actual - theo) / std_dev

        def house_win(table: str, hand: HandRecord) -> int:
            whole = self._subject in (table, hand.dealer)
            return sum(win for bettor, _, _, win in hand.bets if whole or bettor == self._subject)

        wins = (
            (win, self._listed(table, shoe, hand, f"The house {_won(win)}."))
            for table, shoe, hand in self._hands()
            if (win := house_win(table, hand)) * z > 0
        )
        if self.about in ("patron", "visit"):
            result = (
                f"{self._title} {_won(-actual)} on {facts['hands']:,} hands {self._when}, and should have {_won(-theo)}"
            )
        else:
            result = (
                f"{self._title} {_won(actual)} for the house on {facts['hands']:,} hands {self._when}, "
                f"and should have {_won(theo)}"
            )
        evidence = [
            ("Hands", f"{facts['hands']:,}"),
            ("The house's actual win", _money(actual)),
            ("Theoretical win", _money(theo)),
            ("Luck", _money(actual - theo)),
            ("Standard deviation", _money(std_dev)),
        ]
        hands = [listed for _, listed in nlargest(MOST_HANDS, wins, key=lambda pair: abs(pair[0]))]
        return _Words(f"{result}. That is {abs(z):.1f} standard deviations out.", evidence, hands, {})

    def running_short(self) -> _Words:
        boxes = self._facts["boxes"]
        short, over = sum(box < 0 for box in boxes), sum(box > 0 for box in boxes)
        message = (
            f"{self._title} ran {_money(-sum(boxes))} short {self._when}, tray and box together. "
            f"Of {len(boxes)} boxes, {short} came up short and {over} over."
        )
        evidence = [
            ("Net over/short", _money(sum(boxes))),
            ("Boxes short, exact and over", f"{short}, {len(boxes) - short - over}, {over}"),
            ("Middle box", _money(median(boxes))),
            ("Worst box", _money(min(boxes))),
            (f"Average of the floor's {self._facts['floor_boxes']:,} boxes", _money(self._facts["usual"])),
        ]
        worst = sorted(self._window, key=lambda each: sum(each.figures))[:10]
        evidence += [
            (f"Over/short at {self._codes[each.table]} on {each.day}", _money(sum(each.figures)))
            for each in sorted(worst)
        ]
        return _Words(message, evidence, [], {})

    def below_estimate(self) -> _Words:
        actual, theo, std_dev = (self._facts[name] for name in ("actual", "theo", "std_dev"))
        message = (
            f"{self._title} {_won(actual)} for the house {self._when}, and its ratings say that it should have won "
            f"about {_money(theo)}. That is more than luck explains. Chips or cash may have been taken, "
            "or large bets may have gone unrated."
        )
        evidence = [
            ("Actual win, from the counts", _money(actual)),
            ("Theoretical win, estimated", _money(theo)),
            (f"{rated_win.SURE_SHARE:.0%} of it, in case the estimate is high", _money(rated_win.SURE_SHARE * theo)),
            ("Standard deviation, estimated", _money(std_dev)),
        ]
        worst = sorted(self._window, key=lambda each: each.figures[0] - each.figures[1])[:10]
        evidence += [
            (f"Actual less theoretical win on {day}", _money(won[0] - won[1])) for day, _, won in sorted(worst)
        ]
        return _Words(message, evidence, [], {})

    def boxes_short(self) -> _Words:
        facts = self._facts
        message = (
            f"{self._title} had {facts['short']} of {facts['boxes']} boxes short of the cash that was recorded "
            f"going in {self._when}, by {_money(facts['missing'])} in all."
        )
        evidence = [
            ("Boxes short", f"{facts['short']} of {facts['boxes']}"),
            ("At the other rated tables", f"{facts['others_short']:,} of {facts['others']:,}"),
        ]
        worst = nlargest(10, (each for each in self._window if each.figures[2]), key=lambda each: each.figures[2])
        evidence += [(f"Short on {each.day}", _money(each.figures[2])) for each in sorted(worst)]
        return _Words(message, evidence, [], {})

    def uncollected_commission(self) -> _Words:
        facts = self._facts
        own = f"{facts['short']:,} of {facts['asked']:,}"
        rate, usual = facts["short"] / facts["asked"], facts["others_short"] / facts["others_asked"]
        message = (
            f"{self._title} left {own} commission IOUs short {self._when}, {_money(facts['unpaid'])} in all. "
            f"That is {rate:.1%}, against {usual:.1%} on the rest of the floor."
        )
        evidence = [
            ("IOUs left short", f"{own} ({rate:.1%})"),
            ("On the rest of the floor", f"{facts['others_short']:,} of {facts['others_asked']:,} ({usual:.1%})"),
            ("Left unpaid when asked", _money(facts["unpaid"])),
        ]
        return _Words(message, evidence, [], {})

    def first_card(self) -> _Words:
        facts, hands = self._facts, []
        bets, right = facts["player"] + facts["banker"], facts["player_right"] + facts["banker_right"]
        for table, shoe, hand in self._hands():
            on_player = dict(first_card.sides_chosen(hand)).get(self._subject)
            if hand.end > hand.start and on_player == (shoe.cards[hand.start].value in first_card.FAVOURS_PLAYER):
                note = f"Bet on {'Player' if on_player else 'Banker'}; the first card was {shoe.cards[hand.start]}."
                hands.append(self._listed(table, shoe, hand, note))
                if len(hands) == MOST_HANDS:
                    break
        message = (
            f"{self._title} chose the side that the first card favoured on {right:,} of {bets:,} hands {self._when}. "
            f"Someone who could not see it would have on about {facts['expected']:,.0f}."
        )
        evidence = [
            ("Player bets on which the first card was 6 to 9", f"{facts['player_right']:,} of {facts['player']:,}"),
            ("Banker bets on which it was any other", f"{facts['banker_right']:,} of {facts['banker']:,}"),
            ("Expected by chance, in all", f"{facts['expected']:,.1f} of {bets:,}"),
        ]
        return _Words(message, evidence, hands, {})

    def side_bets(self) -> _Words:
        by_wager, wagers = self._facts["by_wager"], MAIN_BETS | SIDE_BETS
        bets, staked, expected, fresh = (sum(column) for column in zip(*by_wager.values(), strict=True))
        message = (
            f"{self._title} placed {bets:,.0f} side bets in {self._facts['shoes']} shoes {self._when}, just when the "
            f"cards left favoured them. They stood to return {expected / staked:+.1%}, "
            f"against {fresh / staked:+.1%} off a fresh shoe."
        )
        evidence = [
            ("Shoes", f"{self._facts['shoes']}"),
            ("Staked", _money(staked)),
            ("Their expectation, from the cards then left", f"{_money(expected)} ({expected / staked:+.2%})"),
            ("The same bets off a fresh shoe", f"{_money(fresh)} ({fresh / staked:+.2%})"),
        ]
        evidence += [
            (f"{wagers[name].title} bets: {count:,.0f}", f"{own / stakes:+.2%}, against {usual / stakes:+.2%} fresh")
            for name, (count, stakes, own, usual) in by_wager.items()
        ]
        priced = (
            (day.table, bet)
            for day in self._days()
            for bet in side_bets.priced_bets(day)
            if bet.bettor == self._subject
        )
        hands = []
        for table, bet in nlargest(MOST_HANDS, priced, key=lambda pair: pair[1].expectation - pair[1].fresh):
            note = f"{_money(bet.stake_minor)} on {bet.title}: {bet.expectation:+.2%}, against {bet.fresh:+.2%} fresh."
            hands.append(self._listed(table, bet.shoe, bet.hand, note))
        return _Words(message, evidence, hands, {"wager": next(iter(by_wager))} if len(by_wager) == 1 else {})

    def card_run(self) -> _Words:
        run = self._facts
        if run["copies"] is None:
            pattern = "in the order of a new deck"
        else:
            source = "earlier in the same shoe" if run["copies"] == run["number"] else f"shoe {run['copies']}"
            pattern = f"that repeat a run from {source}{', backwards' if run['backwards'] else ''}"
        length = len(run["cards"].split())
        message = f"{self._title} dealt at least {length} cards {pattern}. It showed at hand {run['showed_at']}."
        evidence = [("The cards", run["cards"]), ("Showed at hand", str(run["showed_at"]))]
        notes = {run["showed_at"]: "The run showed here."}
        hands = [
            {
                "id": pk,
                "table": self.table,
                "shoe": run["number"],
                "number": n,
                "note": notes.get(n, "Part of the run."),
            }
            for pk, n, _ in run["hands"]
        ]
        return _Words(message, evidence, hands, {})


def text_of(suspicion: Suspicion, play_of: PlayOf) -> dict[str, Any]:
    """Write the `text` of an alert. Only the table-days that it lists hands from are read."""
    writer = _Writer(suspicion, play_of)
    words: _Words = getattr(writer, suspicion.kind)()
    return {
        "about": writer.about,
        "name": writer.name,
        "table": writer.table,
        "from": suspicion.first_day.isoformat(),
        "message": words.message,
        "chance": suspicion.result.chance,
        "tested": suspicion.tested,
        "chance_in_a_month": suspicion.chance_in_a_month,
        "evidence": words.evidence,
        "hands": words.hands,
        "search": writer.search | words.search,
    }
