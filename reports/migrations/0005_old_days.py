from datetime import timedelta
from typing import Any

from django.db import migrations, models
from django.utils import timezone


def give_each_day_its_turn(apps: Any, schema_editor: Any) -> None:
    """A day was checked on the morning after it, if not since."""
    checks, today, cycle = (
        apps.get_model("reports", "BookDay").objects.filter(done__gte=0),
        timezone.now().date(),
        timedelta(days=30),
    )
    for day in list(checks.values_list("day", flat=True).distinct()):
        checks.filter(day=day).update(checked_on=day + timedelta(days=1), recheck_on=today + (day - today) % cycle)


class Migration(migrations.Migration):
    dependencies = [
        ("reports", "0004_withdrawn_alerts"),
    ]

    operations = [
        migrations.AddField(
            model_name="bookday",
            name="checked_on",
            field=models.DateField(null=True),
        ),
        migrations.AddField(
            model_name="bookday",
            name="recheck_on",
            field=models.DateField(db_index=True, null=True),
        ),
        migrations.CreateModel(
            name="HistoryFault",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("night", models.DateField()),
                ("finding_id", models.CharField(max_length=32)),
                ("finding", models.JSONField()),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("night", "finding_id"), name="one_history_fault_a_night")
                ],
            },
        ),
        migrations.RunPython(give_each_day_its_turn, migrations.RunPython.noop),
    ]
