from typing import Any

from django.db import migrations, models


def clear_thresholds_meant_for_dollars(apps: Any, schema_editor: Any) -> None:
    """Release 0.1.0 seeded 3,000 and 10,000 in any currency. A casino that chose its own has that in its trail."""
    chosen = apps.get_model("ledger", "Entry").objects.filter(
        kind="settings_changed", memo__startswith="Cash and chips are listed from "
    )
    if not chosen.exists():
        houses = apps.get_model("core", "House").objects.exclude(currency="USD")
        houses.update(cash_listed_from_minor=None, cash_flagged_above_minor=None)


class Migration(migrations.Migration):
    dependencies = [
        ("ledger", "0001_initial"),
        ("core", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="house",
            name="approval_above_minor",
            field=models.BigIntegerField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="house",
            name="chip_denominations_minor",
            field=models.JSONField(blank=True, default=list),
        ),
        migrations.AddField(
            model_name="house",
            name="minimum_age",
            field=models.PositiveSmallIntegerField(default=21),
        ),
        migrations.AddField(
            model_name="house",
            name="patron_data_recipients",
            field=models.JSONField(blank=True, default=list),
        ),
        migrations.AddField(
            model_name="house",
            name="patron_retention_years",
            field=models.PositiveSmallIntegerField(db_default=7, default=7),
        ),
        migrations.AddField(
            model_name="house",
            name="scanner_codes",
            field=models.JSONField(blank=True, default=dict),
        ),
        migrations.AddField(
            model_name="house",
            name="tax_lines",
            field=models.JSONField(blank=True, default=list),
        ),
        migrations.AddField(
            model_name="house",
            name="tax_tiers",
            field=models.JSONField(blank=True, default=list),
        ),
        migrations.AddField(
            model_name="house",
            name="two_step_roles",
            field=models.JSONField(blank=True, default=list),
        ),
        migrations.AlterField(
            model_name="house",
            name="cash_flagged_above_minor",
            field=models.BigIntegerField(blank=True, null=True),
        ),
        migrations.AlterField(
            model_name="house",
            name="cash_listed_from_minor",
            field=models.BigIntegerField(blank=True, null=True),
        ),
        migrations.RunPython(clear_thresholds_meant_for_dollars),
    ]
