"""The form fields that the pit's pages share, for amounts, counts, days, times and tables."""

import re
from collections.abc import Callable
from datetime import datetime, time
from typing import Any

from django import forms
from django.core.validators import MaxValueValidator, MinValueValidator
from django.utils import timezone
from django.utils.dateparse import parse_datetime
from django.utils.translation import gettext_lazy as _

from casino.core.days import EARLIEST_DAY, LATEST_DAY, ONE_DAY, Days
from casino.core.errors import DomainError
from casino.core.house import currency
from casino.core.text import LONGEST_REASON
from casino.core.typed_numbers import parse_amount, parse_count
from casino.pit.card_swipes import read_card
from tables.credit.marker_numbers import clean_old_number
from tables.models import Table
from tables.play.late import CLOCK_SLACK

_CLOCK = re.compile("([01]?[0-9]|2[0-3])[:.]?([0-5][0-9])")


class ParsedField(forms.CharField):
    """Text that one of Pitbook's own parsers reads. Its refusal appears beside the field."""

    def __init__(self, parse: Callable[[str], Any], **kwargs: Any) -> None:
        kwargs.setdefault("widget", forms.TextInput({"autocomplete": "off"}))
        super().__init__(**kwargs)
        self.parse = parse

    def clean(self, value: Any) -> Any:
        text = super().clean(value)
        try:
            return self.parse(text) if text else None
        except DomainError as error:
            raise forms.ValidationError(error.message) from error


class MoneyField(ParsedField):
    def __init__(self, *, allow_zero: bool = False, allow_negative: bool = False, **kwargs: Any) -> None:
        def parse(text: str) -> int:
            is_negative = allow_negative and text[0] in "-−"
            return parse_amount(text[is_negative:], currency(), allow_zero=allow_zero) * (-1 if is_negative else 1)

        # A tablet's keypad for decimals has no minus sign.
        keypad = "text" if allow_negative else "decimal"
        widget = forms.TextInput({"inputmode": keypad, "autocomplete": "off", "class": "amount"})
        super().__init__(parse, widget=widget, **kwargs)

    def prepare_value(self, value: Any) -> Any:
        return currency().grouped(value) if isinstance(value, int) else value


class WholeNumberField(ParsedField):
    """A whole number in the casino's number format. Django's IntegerField would read `1.000` as 1."""

    def __init__(self, *, max_value: int, min_value: int = 0, **kwargs: Any) -> None:
        kwargs.setdefault("widget", forms.TextInput({"inputmode": "numeric", "autocomplete": "off"}))
        super().__init__(parse_count, **kwargs)
        self.min_value, self.max_value = min_value, max_value

    def clean(self, value: Any) -> Any:
        number = super().clean(value)
        if number is not None and not self.min_value <= number <= self.max_value:
            limits = {"least": self.min_value, "most": f"{self.max_value:,}"}
            raise forms.ValidationError(_("Enter a number from %(least)s to %(most)s.") % limits)
        return number


class MarkerField(ParsedField):
    """A marker's number, or the old number of one that was brought in."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(clean_old_number, **kwargs)


class CardField(ParsedField):
    """A patron's card number, typed or swiped."""

    def __init__(self, **kwargs: Any) -> None:
        kwargs.setdefault("label", _("Patron's card"))
        super().__init__(read_card, **kwargs)


class ReasonField(forms.CharField):
    def __init__(self, **kwargs: Any) -> None:
        kwargs.setdefault("label", _("Reason"))
        super().__init__(max_length=LONGEST_REASON, **kwargs)


class DayField(forms.DateField):
    def __init__(self, **kwargs: Any) -> None:
        super().__init__(input_formats=["%Y-%m-%d"], widget=forms.DateInput({"type": "date"}, "%Y-%m-%d"), **kwargs)
        self.validators += [MinValueValidator(EARLIEST_DAY), MaxValueValidator(LATEST_DAY)]


class MomentField(ParsedField):
    """A time on the casino's clock. If it is left unchanged, it gives `was`, with its fraction of a second."""

    def __init__(self, *, was: datetime | None, **kwargs: Any) -> None:
        kwargs.setdefault("help_text", _("On the casino's clock, like 2026-03-14 20:05."))
        super().__init__(lambda text: was if was and text == self.written(was) else self._parse(text), **kwargs)

    @staticmethod
    def written(moment: datetime) -> str:
        return f"{Days().local(moment):%Y-%m-%d %H:%M:%S}"

    @staticmethod
    def _parse(text: str) -> datetime:
        try:
            moment = parse_datetime(text) if ":" in text else None
        except ValueError:
            moment = None
        if moment is None:
            raise forms.ValidationError(_("Enter a date and a time, like 2026-03-14 20:05."))
        return Days().from_clock(moment)

    def prepare_value(self, value: Any) -> Any:
        return self.written(value) if isinstance(value, datetime) else value


class RecentMomentField(MomentField):
    """A time on the casino's clock. With no date, it is the last time that the clock showed it."""

    def __init__(self, **kwargs: Any) -> None:
        kwargs.setdefault("help_text", _("Like 20:05, or 2026-03-14 20:05 if it was over a day ago."))
        super().__init__(was=None, **kwargs)

    @staticmethod
    def _parse(text: str) -> datetime:
        if not (clock := _CLOCK.fullmatch(text)):
            return MomentField._parse(text)
        latest = Days().local(timezone.now() + CLOCK_SLACK).replace(tzinfo=None)
        today = datetime.combine(latest.date(), time(int(clock[1]), int(clock[2])))
        return Days().from_clock(today if today <= latest else today - ONE_DAY)

    @staticmethod
    def require_come(typed: str, moment: datetime, *, after: datetime) -> None:
        """Refuse a time with no date that was read as yesterday's, when one soon `after` another must be meant."""
        if _CLOCK.fullmatch(typed.strip()) and moment < after < moment + ONE_DAY < after + ONE_DAY / 2:
            facts = {"time": f"{Days().local(moment):%H:%M}", "now": f"{Days().local(timezone.now()):%H:%M}"}
            raise forms.ValidationError(_("%(time)s has not come yet. It is %(now)s now.") % facts)


class TableField(forms.ModelChoiceField):
    def __init__(self, **kwargs: Any) -> None:
        defaults: dict[str, Any] = {"label": _("Table"), "required": False, "empty_label": _("All")}
        super().__init__(
            Table.objects.filter(withdrawn=False).order_by("key"), to_field_name="code", **defaults | kwargs
        )


class PlainForm(forms.Form):
    """A form whose labels have no colon after them."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        kwargs["label_suffix"] = ""
        super().__init__(*args, **kwargs)


class CodeField(forms.CharField):
    """The six digits that an authenticator app shows."""

    def __init__(self, **kwargs: Any) -> None:
        widget = forms.TextInput({"autocomplete": "one-time-code", "inputmode": "numeric"})
        super().__init__(label=_("Code"), max_length=16, widget=widget, **kwargs)
