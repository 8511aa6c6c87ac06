import re
from typing import Any

from django.db import migrations, models

_AMOUNT = r"([\d,.]*\d)"
# How release 0.1.0 worded each change, and the fields that the groups give.
_MEMOS = {
    rf"The over/short tolerance is {_AMOUNT}\.": ["over_short_tolerance_minor"],
    rf"Cash and chips are listed from {_AMOUNT}, and flagged above {_AMOUNT}\.": [
        "cash_listed_from_minor",
        "cash_flagged_above_minor",
    ],
    r"A month's hold needs explaining beyond (\d+) points from its base period\.": ["hold_variation_points"],
}


def read_the_audit_trail(apps: Any, schema_editor: Any) -> None:
    """Replay the changes made so far, from the settings with which every casino began."""
    house = apps.get_model("core", "House").objects.first()
    if house is None:
        return
    in_dollars = house.currency == "USD"
    values: dict[str, Any] = {
        "over_short_tolerance_minor": 0,
        "cash_listed_from_minor": 3_000_00 if in_dollars else None,
        "cash_flagged_above_minor": 10_000_00 if in_dollars else None,
        "hold_variation_points": 5,
        "gl_accounts": {},
    }
    changes = apps.get_model("ledger", "Entry").objects.filter(book__name="house", kind="settings_changed")
    for at, memo in changes.order_by("sequence").values_list("recorded_at", "memo"):
        changed: dict[str, Any] = {}
        for pattern, names in _MEMOS.items():
            if match := re.fullmatch(pattern, memo):
                changed = {
                    name: int(re.sub("[,.]", "", text)) for name, text in zip(names, match.groups(), strict=True)
                }
        if match := re.fullmatch(r"The journal calls (\w+) (.*)\.", memo):
            changed = {"gl_accounts": values["gl_accounts"] | {match[1]: match[2]}}
        if changed:
            before = {name: values[name] for name in changed}
            apps.get_model("staff", "PastSettings").objects.create(replaced_at=at, values=before)
            values |= changed


class Migration(migrations.Migration):
    dependencies = [
        ("core", "0001_initial"),
        ("ledger", "0001_initial"),
        ("staff", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="PastSettings",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("replaced_at", models.DateTimeField()),
                ("values", models.JSONField()),
            ],
            options={
                "verbose_name_plural": "past settings",
            },
        ),
        migrations.RemoveConstraint(
            model_name="user",
            name="known_role",
        ),
        migrations.AddField(
            model_name="user",
            name="device_table",
            field=models.CharField(blank=True, default="", max_length=64, verbose_name="device's table"),
        ),
        migrations.AddField(
            model_name="user",
            name="sign_in_version",
            field=models.PositiveIntegerField(default=0, editable=False),
        ),
        migrations.AddField(
            model_name="user",
            name="withdrawn",
            field=models.BooleanField(db_default=False, default=False, editable=False),
        ),
        migrations.AlterField(
            model_name="user",
            name="role",
            field=models.CharField(
                choices=[
                    ("dealer", "dealer"),
                    ("pit_boss", "pit boss"),
                    ("cage", "cage"),
                    ("auditor", "auditor"),
                    ("device", "device"),
                ],
                max_length=16,
                verbose_name="role",
            ),
        ),
        migrations.AddConstraint(
            model_name="user",
            constraint=models.CheckConstraint(
                condition=models.Q(("role__in", ["dealer", "pit_boss", "cage", "auditor", "device"])), name="known_role"
            ),
        ),
        migrations.RunPython(read_the_audit_trail, migrations.RunPython.noop),
    ]
