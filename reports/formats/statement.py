"""A patron's win and loss statement as a document."""

from collections.abc import Callable, Iterator
from datetime import date
from decimal import Decimal

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from reports import formats
from reports.formats.documents import Document
from reports.formats.sections import Section
from reports.formats.wording import Value, estimated_if, shown
from reports.patrons.statement import Statement, WinLoss
from reports.schema import as_json


def _outcome(amount: Decimal) -> str:
    if not amount:
        return _("neither a win nor a loss")
    return (_("a win of %s") if amount > 0 else _("a loss of %s")) % shown(abs(amount))


def _summary(statement: Statement) -> Iterator[str]:
    facts = {
        "name": statement.name,
        "cards": ", ".join(statement.cards),
        "made": statement.made_at[:16].replace("T", " "),
    }
    whose = ngettext("card %(cards)s", "cards %(cards)s", len(statement.cards)) % facts
    yield (_("For %(name)s, %(whose)s.") if statement.name else _("For %(whose)s.")) % (facts | {"whose": whose})
    unknown, with_result = statement.visits_without_result, statement.rated_visits - statement.visits_without_result
    if not statement.rows:
        yield _("No play is recorded on these days.")
    if statement.hands:
        yield ngettext(
            "Bets were recorded on %(hands)s hand, for %(outcome)s after %(commission)s of commission. This is exact.",
            "Bets were recorded on %(hands)s hands, for %(outcome)s after %(commission)s of commission. This is exact.",
            statement.hands,
        ) % {
            "hands": shown(statement.hands),
            "outcome": _outcome(statement.keyed_win_loss),
            "commission": shown(statement.commission),
        }
    if with_result:
        yield ngettext(
            "%(visits)s rated visit came to %(outcome)s. This is an estimate, from the chips that staff saw.",
            "%(visits)s rated visits came to %(outcome)s. This is an estimate, from the chips that staff saw.",
            with_result,
        ) % {"visits": shown(with_result), "outcome": _outcome(statement.rated_win_loss or Decimal())}
    if unknown:
        yield ngettext(
            "The result of %s visit to a rated table is not known, so neither is the total.",
            "The results of %s visits to rated tables are not known, so neither is the total.",
            unknown,
        ) % shown(unknown)
    if statement.rolling_commission:
        yield _("Trips paid %s in rolling commission, which is not in these figures.") % shown(
            statement.rolling_commission
        )
    if statement.rebates:
        yield _("Trips paid %s in loss rebates, which is not in these figures.") % shown(statement.rebates)
    if statement.open_trip:
        yield _("Trip %s has not been settled.") % statement.open_trip
    if statement.front_money:
        yield _("The cage held %s of front money at the end of the last day.") % shown(statement.front_money)
    yield _("It covers table games played on a card, as the records stood at %(made)s. It is not a tax form.") % facts


def _rated(row: WinLoss) -> Value:
    return estimated_if(bool(row.rated_visits), row.rated_win_loss)


def _whole(row: WinLoss) -> Value:
    return estimated_if(row.basis != "exact", row.win_loss)


def _table(statement: Statement) -> Section:
    columns: dict[str, Callable[[WinLoss], Value]] = {
        _("Hands"): lambda row: row.hands,
        _("Staked"): lambda row: row.staked,
        _("Commission"): lambda row: row.commission,
    }
    if statement.rated_visits:
        columns = columns | {_("Recorded bets"): lambda row: row.keyed_win_loss} if statement.hands else {}
        columns |= {
            _("Rated visits"): lambda row: row.rated_visits,
            _("With no result"): lambda row: row.visits_without_result,
            _("Rated play"): _rated,
        }
    columns[_("Win or loss")] = _whole
    by_day = statement.by == "day"
    labelled: list[tuple[Value, WinLoss]] = [
        (date.fromisoformat(row.key) if by_day else row.key, row) for row in statement.rows
    ]
    rows = [[label, *(cell(row) for cell in columns.values())] for label, row in [*labelled, (_("Total"), statement)]]
    note = _("A win is the patron's, and a loss has a minus sign.")
    if statement.rated_visits:
        note += " " + _("“est.” marks an estimate, and a dash is a figure that is not known.")
    title, heading = (_("By gaming day"), _("Day")) if by_day else (_("By month"), _("Month"))
    return Section(title, [heading, *columns], rows, note, has_total=True, explains_marks=True)


def statement_document(statement: Statement) -> Document:
    marks = [_("%(first)s to %(last)s") % {"first": statement.first, "last": statement.last}]
    marks += [_("in %s") % statement.currency]
    marks += [_("the last day is not over")] if statement.day_open else []
    marks += [_("SIMULATED")] if statement.simulated else []
    tiles = {_("Win or loss"): _whole(statement)}
    if statement.rated_visits:
        if statement.win_loss is None:
            has_estimate = statement.rated_win_loss is not None
            known = statement.known_win_loss if has_estimate or statement.hands else None
            tiles[_("The part that is known")] = estimated_if(has_estimate, known)
        tiles |= {_("Recorded bets"): statement.keyed_win_loss, _("Rated play"): _rated(statement)}
    summary, title = list(_summary(statement)), _("Win and loss statement")
    return Document(title, statement.casino, marks, summary, tiles, [_table(statement)], as_json(statement))


def statement_file(statement: Statement, form: str) -> formats.File:
    stem = f"statement-{statement.first}-to-{statement.last}"
    return formats.document_file(statement_document(statement), form, stem=stem)
