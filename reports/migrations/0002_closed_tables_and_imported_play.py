from django.apps.registry import Apps
from django.db import migrations, models
from django.db.models import Exists, OuterRef, Q


def check_affected_days_again(apps: Apps, schema_editor: object) -> None:
    """Zero is wrong in the new columns on these days. Reports read the books until a worker has kept them afresh."""
    same_day = {"entry__book": OuterRef("book"), "entry__gaming_day": OuterRef("day")}
    imported = apps.get_model("tables", "Hand").objects.filter(shoe__imported=True, **same_day)
    while_closed = apps.get_model("ledger", "Transfer").objects.filter(
        Q(debit__kind="over_short") | Q(credit__kind="over_short"), entry__period=None, **same_day
    )
    apps.get_model("reports", "BookDay").objects.filter(Exists(imported) | Exists(while_closed)).update(done=-1)


class Migration(migrations.Migration):
    dependencies = [("ledger", "0001_initial"), ("reports", "0001_initial"), ("tables", "0001_initial")]

    operations = [
        migrations.AddField("dailyfigures", "imported_luck", models.FloatField(default=0), preserve_default=False),
        migrations.AddField("dailyfigures", "imported_win", models.BigIntegerField(default=0), preserve_default=False),
        migrations.AddField(
            "dailyfigures", "over_short_while_closed", models.BigIntegerField(default=0), preserve_default=False
        ),
        migrations.RunPython(check_affected_days_again, migrations.RunPython.noop),
    ]
