"""The supervisor's forms, which open, change, pause, move and close a rating, or enter one from a paper card."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any, ClassVar

from django import forms
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from casino.core.errors import WrongState
from casino.core.house import currency
from casino.core.text import natural_order
from casino.pit.forms.base import Action, Section, TableAction
from casino.pit.forms.fields import CardField, MoneyField, RecentMomentField, TableField
from casino.pit.forms.seatless import new_card_warning
from casino.pit.labels import SIDE_WAGERS
from casino.pit.rating_warnings import above_maximum, overlaps
from casino.pit.tags import card_and_name, moment, money, rated_hands
from casino.pit.usual_bets import usual_bets_minor
from casino.staff.roles import May
from tables.models import Rating, Table
from tables.patrons.cards import find_patron
from tables.ratings import actions
from tables.ratings.play import open_ratings, play_of
from tables.transaction import table_transaction


def _optional_amount(label: Any, **kwargs: Any) -> MoneyField:
    return MoneyField(label=label, required=False, allow_zero=True, **kwargs)


def _estimate_in_words(rating: Rating) -> str:
    play = play_of([rating], timezone.now())[rating.pk]
    if play.is_spot_check:
        return str(_("The table keys its bets, so this is a spot check and changes no figure."))
    facts = {"hands": rated_hands(play), "theo": money(play.theo_win_minor)}
    if facts["hands"] == "1":
        return _("That is an estimated 1 hand, and %(theo)s of theoretical win.") % facts
    return _("That is an estimated %(hands)s hands, and %(theo)s of theoretical win.") % facts


class SupervisorAction(TableAction):
    """A form for one hand on a tablet. It acts at the first tap, unless it has a warning."""

    needs = (May.RATE_PATRONS,)
    confirms = False
    page_template = "pit/rate/form.html"
    # The fields that stay folded away until they are wanted.
    folded: ClassVar[tuple[str, ...]] = ()

    def at_table(self, table: Table) -> None:
        super().at_table(table)
        self.back, self.has_decimals = reverse("rate"), currency().digits > 0

    def sections(self) -> Iterator[Section]:
        shown = [field for field in self.visible_fields() if field.name not in ("usual", "average_bet_minor", "to")]
        yield Section("", [field for field in shown if field.name not in self.folded])
        yield Section(str(_("More")), [field for field in shown if field.name in self.folded], folded=True)


class BetAction(SupervisorAction):
    """A form that takes an average bet, from the button of a usual amount or from the keypad."""

    average_bet_minor = MoneyField(label=_("Average bet"), required=False)
    usual = MoneyField(required=False)

    def at_table(self, table: Table) -> None:
        super().at_table(table)
        self.usual_bets = usual_bets_minor(table.rules.table_rules)

    def add_side_fields(self, like: Rating | None) -> None:
        """At baccarat, ask for the side and the side bet. The side starts as that of the rating `like`."""
        if not self.table.is_baccarat:
            return
        self.fields["side"] = forms.ChoiceField(
            label=_("Usual side"), choices=Rating.Side.choices, widget=forms.RadioSelect
        )
        self.initial["side"] = (like and like.side) or Rating.Side.MIXED
        self.fields["side_bet_minor"] = _optional_amount(_("Average side bet"))
        offered = [*self.table.rules.table_rules.side_bets, "tie"]
        choices = {name: SIDE_WAGERS[name] for name in offered}
        self.fields["side_wager"] = forms.ChoiceField(label=_("Side bet on"), choices=choices)

    def clean(self) -> None:
        values = self.cleaned_data
        values["average_bet_minor"] = values.pop("usual", None) or values.get("average_bet_minor")
        if "side_bet_minor" in values:
            values["side_bet_minor"] = values["side_bet_minor"] or 0


class OpenRating(BetAction):
    title = _("Open a rating")
    button = _("Open")
    page_template = "pit/rate/open.html"
    folded = ("side_bet_minor", "side_wager", "chips_in_minor")

    def prepare(self, **route: Any) -> None:
        super().prepare(**route)
        card = self.request.GET.get("card")
        self.patron = find_patron(card) if card else None
        theirs = Rating.objects.standing().filter(patron__in=self.patron.card_ids() if self.patron else [])
        self.last_rating = theirs.filter(table__game=self.table.game).order_by("started_at", "pk").last()
        self.still_open = theirs.filter(ended_at=None).select_related("table")
        self.subject = f"{card_and_name(self.patron)}, {self.table}"
        self.add_side_fields(self.last_rating)
        self.fields["cash_in_minor"] = _optional_amount(_("Cash in"))
        self.fields["chips_in_minor"] = _optional_amount(_("Chips brought"))

    def clean(self) -> None:
        super().clean()
        if not self.errors and not self.cleaned_data["average_bet_minor"]:
            self.add_error("average_bet_minor", _("Tap an amount, or key one."))

    def require_ready(self) -> None:
        if not self.table.is_open:
            raise WrongState("table_not_open", "{table} is not open.", table=self.table)

    def perform(self, **values: Any) -> str:
        with self.tx() as tx:
            tx.require_open()
            rating = actions.open_rating(tx, card=self.patron and self.patron.card, **values)
        self.warnings = list(above_maximum(self.table, rating.average_bet_minor))
        facts = {"who": card_and_name(self.patron), "bet": money(rating.average_bet_minor), "table": self.table}
        elsewhere = self.still_open.exclude(pk=rating.pk)
        also = [_("Their rating at %s is still open too.") % other.table for other in elsewhere]
        return " ".join([_("%(who)s is rated at %(bet)s a hand, at %(table)s.") % facts, *also])


class RatingAction(SupervisorAction):
    """An action on a rating that is open."""

    def prepare(self, **route: Any) -> None:
        self.rating = rating = actions.find_rating(route["id"])
        self.at_table(rating.table)
        self.who = card_and_name(rating.patron)
        self.subject = f"{self.who}, {self.table}"

    def require_ready(self) -> None:
        if not open_ratings().filter(pk=self.rating.pk).exists():
            raise WrongState("rating_closed", "This rating has been closed or voided.")


class ChangeRating(BetAction, RatingAction):
    title = _("Rating")
    button = _("Save")
    page_template = "pit/rate/change.html"
    folded = ("side_bet_minor", "side_wager", "whole_visit", "card")

    def prepare(self, **route: Any) -> None:
        super().prepare(**route)
        rating = self.rating
        self.fields["average_bet_minor"].label = _("New average bet")
        self.add_side_fields(rating)
        self.initial.update(side_bet_minor=rating.side_bet_minor or None, side_wager=rating.side_wager)
        label = _("The new average is for the whole visit, and not only from now")
        self.fields["whole_visit"] = forms.BooleanField(label=label, required=False)
        if rating.patron is None:
            self.fields["card"] = CardField(label=_("Card, if they have now shown one"), required=False)

    def perform(self, **values: Any) -> str:
        bet_minor, whole_visit, card = (values.pop(name, None) for name in ("average_bet_minor", "whole_visit", "card"))
        values |= {"average_bet_minor": bet_minor} if bet_minor else {}
        values |= {"card": find_patron(card).card} if card else {}
        with self.tx() as tx:
            rating = actions.change_rating(tx, self.rating.pk, whole_visit=bool(whole_visit), **values)
        self.warnings = list(above_maximum(self.table, bet_minor))
        facts = {"who": card_and_name(actions.find_rating(rating.pk).patron), "bet": money(rating.latest_bet_minor)}
        if bet_minor and whole_visit:
            return _("%(who)s is rated at %(bet)s a hand for the whole visit.") % facts
        if bet_minor:
            return _("%(who)s is rated at %(bet)s a hand from now.") % facts
        return _("The rating of %(who)s is saved.") % facts


class AddCash(RatingAction):
    title = _("Add cash in")
    button = _("Add")

    amount = MoneyField(label=_("More cash"))

    def prepare(self, **route: Any) -> None:
        super().prepare(**route)
        hint = _("The rating has %s so far. Cash that the dealer also recorded is booked only once.")
        self.fields["amount"].help_text = hint % money(self.rating.cash_in_minor or 0)

    def perform(self, **values: Any) -> str:
        with self.tx() as tx:
            # Read under the table's lock, since another supervisor may just have added some.
            total_minor = (actions.find_rating(self.rating.pk).cash_in_minor or 0) + values["amount"]
            actions.change_rating(tx, self.rating.pk, cash_in_minor=total_minor)
        return _("%(who)s has %(total)s of cash in on this visit.") % {"who": self.who, "total": money(total_minor)}


class PauseRating(RatingAction):
    title = _("Pause a rating")
    button = _("Pause")

    def perform(self, **values: Any) -> str:
        with self.tx() as tx:
            actions.pause_rating(tx, self.rating.pk)
        return _("The rating of %s is paused.") % self.who


class ResumeRating(RatingAction):
    title = _("Resume a rating")
    button = _("Resume")

    def perform(self, **values: Any) -> str:
        with self.tx() as tx:
            rating = actions.resume_rating(tx, self.rating.pk)
        return _("%(who)s is playing again, at %(bet)s.") % {"who": self.who, "bet": money(rating.latest_bet_minor)}


class MoveRating(RatingAction):
    title = _("Move to another table")
    page_template = "pit/rate/move.html"

    chips_minor = _optional_amount(_("Chips carried over, if you saw them"))
    to = forms.CharField(error_messages={"required": _("Tap the table that they moved to.")})

    def prepare(self, **route: Any) -> None:
        super().prepare(**route)
        others = sorted(Table.objects.exclude(box=None).exclude(pk=self.table.pk), key=lambda t: natural_order(t.code))
        self.near = [table for table in others if table.pit == self.table.pit]
        self.far = [table for table in others if table.pit != self.table.pit]

    def perform(self, **values: Any) -> str:
        moved = actions.move_rating(
            self.rating.pk, code=values["to"], actor=self.user, chips_minor=values["chips_minor"]
        )
        facts = {"who": self.who, "bet": money(moved.average_bet_minor), "table": moved.table}
        self.warnings = list(above_maximum(moved.table, moved.average_bet_minor))
        self.back = reverse("change-rating", args=[moved.pk])
        sentences = [_("%(who)s has moved to %(table)s, and is rated there at %(bet)s a hand.") % facts]
        if self.rating.is_paused:
            sentences.append(str(_("They were paused, and their time now counts again.")))
        if moved.table.game != self.table.game:
            games = {"was": self.table.game, "now": moved.table.game}
            sentences.append(_("That was their bet at %(was)s, so change it if they bet otherwise at %(now)s.") % games)
        return " ".join(sentences)


class CloseRating(RatingAction):
    title = _("Close a rating")
    button = _("Close")

    chips_out_minor = _optional_amount(_("Chips taken away, if you saw them"))
    ended_at = RecentMomentField(label=_("Left at, if not just now"), required=False)

    def clean_ended_at(self) -> datetime | None:
        ended_at: datetime | None = self.cleaned_data["ended_at"]
        if ended_at:
            RecentMomentField.require_come(self["ended_at"].data, ended_at, after=self.rating.started_at)
        return ended_at

    def perform(self, **values: Any) -> str:
        given = {name: value for name, value in values.items() if value is not None}
        with self.tx() as tx:
            rating = actions.close_rating(tx, self.rating.pk, **given)
        return f"{_('The rating of %s is closed.') % self.who} {_estimate_in_words(rating)}"


class EnterPaperRating(Action):
    needs = (May.RATE_PATRONS,)
    title = _("Enter a rating card")
    shows_ledger = False

    table = TableField(required=True, empty_label="–")
    card = CardField(required=False, help_text=_("Leave it empty for an unknown patron."))
    started_at = RecentMomentField(label=_("From"))
    ended_at = RecentMomentField(label=_("To"))
    average_bet_minor = MoneyField(label=_("Average bet"))
    cash_in_minor = _optional_amount(_("Cash in"), help_text=_("The visit's total."))
    chips_in_minor = _optional_amount(_("Chips brought"))
    chips_out_minor = _optional_amount(_("Chips taken away"))
    side = forms.ChoiceField(label=_("Usual side"), choices=[("", "–"), *Rating.Side.choices], required=False)
    side_bet_minor = _optional_amount(_("Average side bet"))
    side_wager = forms.ChoiceField(label=_("Side bet on"), choices={"": "–"} | SIDE_WAGERS, required=False)

    def prepare(self, **route: Any) -> None:
        self.back = reverse("rate")

    def clean_ended_at(self) -> datetime:
        ended_at: datetime = self.cleaned_data["ended_at"]
        if started_at := self.cleaned_data.get("started_at"):
            RecentMomentField.require_come(self["ended_at"].data, ended_at, after=started_at)
        return ended_at

    def sections(self) -> Iterator[Section]:
        of_baccarat = [field for field in self if field.name.startswith("side")]
        yield Section("", [field for field in self if field not in of_baccarat], "pairs")
        yield Section(str(_("Only at baccarat")), of_baccarat, "grid")

    def perform(self, **values: Any) -> str:
        table, warning = values.pop("table"), new_card_warning(values["card"])
        with table_transaction(table, self.user) as tx:
            rating = actions.open_rating(tx, **{name: value for name, value in values.items() if value is not None})
        self.warnings = [*above_maximum(table, rating.average_bet_minor), *overlaps(rating)]
        played = _("%(who)s played %(bet)s a hand at %(table)s, from %(start)s to %(end)s.") % {
            "who": card_and_name(rating.patron),
            "bet": money(rating.average_bet_minor),
            "table": table,
            "start": moment(rating.started_at)[:16],
            "end": moment(rating.ended_at)[:16],
        }
        cash = [_("Their cash in was %s.") % money(rating.cash_in_minor)] if rating.cash_in_minor else []
        return " ".join([played, _estimate_in_words(rating), *cash, *warning])
