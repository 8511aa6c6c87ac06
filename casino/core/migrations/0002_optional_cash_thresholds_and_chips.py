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
    dependencies = [("core", "0001_initial"), ("ledger", "0001_initial")]

    operations = [
        migrations.AddField("house", "chip_denominations_minor", models.JSONField(blank=True, default=list)),
        migrations.AlterField("house", "cash_listed_from_minor", models.BigIntegerField(blank=True, null=True)),
        migrations.AlterField("house", "cash_flagged_above_minor", models.BigIntegerField(blank=True, null=True)),
        migrations.RunPython(clear_thresholds_meant_for_dollars),
    ]
