"""The results of the trials, as Markdown tables."""

from collections.abc import Iterator, Mapping, Sequence
from statistics import median_high

from casino.simulation.faults import SIZES, Fault
from casino.simulation.trials.floor import HANDS_A_DAY
from casino.simulation.trials.measuring import Measurements
from reports.alerts.detectors import DETECTORS


def _table(*rows: Sequence[str]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = (rows[0], ["-" * width for width in widths], *rows[1:])
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)


def _catches(measured: Measurements) -> Iterator[Sequence[str]]:
    yield "fault", "size", "caught", "missed", "median catch", "slowest catch"
    for (fault, size), trials in measured.catches.items():
        caught = [after for after in trials if after is not None]
        unit = "hand" if fault is Fault.UNSHUFFLED_CARDS else "night"
        how_soon = (f"{unit} {median_high(caught)}", f"{unit} {max(caught)}") if caught else ("-", "-")
        share, missed = f"{len(caught) / len(trials):.0%}", f"{len(trials) - len(caught)} of {len(trials)}"
        yield fault, SIZES[fault].wording.format(size), share, missed, *how_soon


def _false_alarms(measured: Measurements) -> Iterator[Sequence[str]]:
    yield "alert", "false alarms", "a month", "budget"
    rows = [(each.kind, measured.false_alarms[each.kind], sum(each.budget.values())) for each in DETECTORS]
    for kind, alarms, budget in (*rows, ("all", sum(row[1] for row in rows), sum(row[2] for row in rows))):
        yield kind, str(alarms), f"{alarms / measured.months:.2f}", f"{budget:.2f}"


def _coverage(measured: Measurements) -> Iterator[Sequence[str]]:
    yield "honest days of", "table-days", "inside the 95% band", "ordinary by the real distribution"
    for title, each in measured.coverage.items():
        ordinary = "-" if each.ordinary is None else f"{each.ordinary / each.days:.1%}"
        yield title, f"{each.days:,}", f"{each.in_band / each.days:.1%}", ordinary


def as_text(measured: Measurements) -> str:
    heading = (
        f"Seed {measured.seed}: {measured.tables} tables at {HANDS_A_DAY:,} hands a day, "
        f"for {measured.months} month{'s' * (measured.months > 1)} of 30 days."
    )
    return "\n\n".join([heading, *(_table(*rows(measured)) for rows in (_catches, _false_alarms, _coverage))])


def comparison_as_text(traits: Mapping[str, tuple[float, float]]) -> str:
    rows = [(trait, f"{real:,.1f}", f"{in_memory:,.1f}") for trait, (real, in_memory) in traits.items()]
    return _table(("trait", "in the database", "in memory"), *rows)
