"""The part of a form that asks how many chips there are of each denomination."""

import re
from collections.abc import Mapping
from typing import Any

from django import forms
from django.utils.translation import gettext as _

from casino.core.chips import MOST_DENOMINATIONS, denominations_minor
from casino.core.house import currency
from casino.pit.forms.fields import MoneyField, WholeNumberField
from casino.pit.tags import round_money
from tables.models import Table

_FIELD_NAME = re.compile(r"chips_([1-9][0-9]{0,13})")


def _how_many(label: str, denomination: int | None = None) -> WholeNumberField:
    field = WholeNumberField(label=label, required=False, max_value=10**9)
    field.widget.attrs["data-chip"] = denomination or ""
    return field


class ChipFields(forms.Form):
    """After `add_chip_fields`, the cleaned data has `chips`: how many of each denomination, in minor units."""

    denominations: list[int] | None = None

    def add_chip_fields(self, table: Table, initial: Mapping[int, int] | None = None) -> None:
        """Offer the casino's denominations, those of the table's last count and those of `initial`."""
        counted = table.tray_counts.standing().in_order().values_list("chips", flat=True).last() or []
        # A denomination that was offered when the form was opened keeps its count, whatever has changed since.
        sent = [int(match[1]) for name in self.data if (match := _FIELD_NAME.fullmatch(name)) and self.data[name]]
        offered = {*denominations_minor(), *dict(counted), *(initial or {}), *sent[: 3 * MOST_DENOMINATIONS]}
        self.denominations, self.currency_digits = sorted(offered, reverse=True), currency().digits
        for value in self.denominations:
            self.fields[f"chips_{value}"] = _how_many(_("%s chips") % round_money(value), value)
        self.fields["other_value"] = MoneyField(label=_("Value of another chip"), required=False)
        self.fields["other_count"] = _how_many(_("How many of those"))
        self.initial.update({f"chips_{value}": how_many for value, how_many in (initial or {}).items()})

    def chip_fields(self) -> list[forms.BoundField]:
        return [field for field in self if field.name.startswith(("chips_", "other_"))]

    def clean(self) -> dict[str, Any]:
        values = super().clean() or self.cleaned_data
        if self.denominations is None:
            return values
        chips = {value: values.pop(f"chips_{value}", None) for value in self.denominations}
        other_value, other_count = values.pop("other_value", None), values.pop("other_count", None)
        if other_value and other_count is not None:
            chips[other_value] = (chips.get(other_value) or 0) + other_count
        elif (other_value or other_count) and not self.errors:
            self.add_error("other_count" if other_value else "other_value", _("Give both the value and how many."))
        if not self.errors and all(how_many is None for how_many in chips.values()):
            raise forms.ValidationError(_("Enter how many chips there are of each kind."))
        return values | {"chips": {value: how_many for value, how_many in chips.items() if how_many}}
