from datetime import timedelta
from typing import Any

import django.db.models.deletion
from django.db import migrations, models
from django.db.models import Exists, OuterRef, Q
from django.utils import timezone


def check_affected_days_again(apps: Any, schema_editor: Any) -> None:
    """Zero is wrong in the new columns on these days. Reports read the books until a worker has kept them afresh."""
    same_day = {"entry__book": OuterRef("book"), "entry__gaming_day": OuterRef("day")}
    imported = apps.get_model("tables", "Hand").objects.filter(shoe__imported=True, **same_day)
    while_closed = apps.get_model("ledger", "Transfer").objects.filter(
        Q(debit__kind="over_short") | Q(credit__kind="over_short"), entry__period=None, **same_day
    )
    apps.get_model("reports", "BookDay").objects.filter(Exists(imported) | Exists(while_closed)).update(done=-1)


def look_at_stored_reports_again(apps: Any, schema_editor: Any) -> None:
    """Each day's latest revision may be out of date already, and files were written before any review or signature."""
    reports, comparison = apps.get_model("reports", "StoredReport").objects, apps.get_model("reports", "Comparison")
    superseded = Exists(reports.filter(day=OuterRef("day"), revision__gt=OuterRef("revision")))
    latest = reports.filter(~superseded).values_list("pk", flat=True)
    comparison.objects.bulk_create([comparison(report_id=pk) for pk in latest], batch_size=500)
    reviewed = Exists(apps.get_model("reports", "Review").objects.filter(day=OuterRef("day")))
    reports.filter(superseded | reviewed | Q(sign_off__isnull=False)).update(published=False)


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
        ("tables", "0001_initial"),
        ("ledger", "0002_release_0_2"),
        ("reports", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="AdoptedCalibration",
            fields=[
                (
                    "entry",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="ledger.entry",
                    ),
                ),
                ("applies_from", models.DateField()),
                ("first", models.DateField()),
                ("last", models.DateField()),
                ("text", models.TextField()),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="ClosedMonth",
            fields=[
                (
                    "entry",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="ledger.entry",
                    ),
                ),
                ("last_day", models.DateField(unique=True)),
                ("text", models.TextField()),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Comparison",
            fields=[
                ("wanted", models.BigIntegerField(default=0)),
                ("done", models.BigIntegerField(default=-1)),
                ("leased_until", models.DateTimeField(null=True)),
                (
                    "report",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="comparison",
                        serialize=False,
                        to="reports.storedreport",
                    ),
                ),
                (
                    "staleness",
                    models.CharField(
                        blank=True,
                        choices=[("", "None"), ("to_date", "To Date"), ("day", "Day"), ("premature", "Premature")],
                        max_length=9,
                    ),
                ),
                ("heads", models.JSONField(null=True)),
                ("revision_requested", models.BooleanField(default=False)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="HistoryFault",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("night", models.DateField()),
                ("finding_id", models.CharField(max_length=32)),
                ("finding", models.JSONField()),
            ],
        ),
        migrations.RemoveConstraint(
            model_name="alert",
            name="one_alert_a_day",
        ),
        migrations.AddField(
            model_name="alert",
            name="withdrawn",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="bookday",
            name="checked_on",
            field=models.DateField(null=True),
        ),
        migrations.AddField(
            model_name="bookday",
            name="movements",
            field=models.JSONField(null=True),
        ),
        migrations.AddField(
            model_name="bookday",
            name="recheck_on",
            field=models.DateField(db_index=True, null=True),
        ),
        migrations.AddField(
            model_name="dailyfigures",
            name="imported_luck",
            field=models.FloatField(default=0),
            preserve_default=False,
        ),
        migrations.AddField(
            model_name="dailyfigures",
            name="imported_win",
            field=models.BigIntegerField(default=0),
            preserve_default=False,
        ),
        migrations.AddField(
            model_name="dailyfigures",
            name="over_short_while_closed",
            field=models.BigIntegerField(default=0),
            preserve_default=False,
        ),
        migrations.AddField(
            model_name="dailyfigures",
            name="premium",
            field=models.JSONField(null=True),
        ),
        migrations.AddField(
            model_name="dailyfigures",
            name="rated",
            field=models.JSONField(null=True),
        ),
        migrations.AddIndex(
            model_name="dailyfigures",
            index=models.Index(
                condition=models.Q(("grouping", "patron")), fields=["key", "day"], name="daily_by_patron"
            ),
        ),
        migrations.AddIndex(
            model_name="dailyfigures",
            index=models.Index(
                condition=models.Q(("premium__isnull", False)), fields=["grouping", "day"], name="daily_premium"
            ),
        ),
        migrations.AddConstraint(
            model_name="alert",
            constraint=models.UniqueConstraint(
                condition=models.Q(("withdrawn", False)), fields=("day", "kind", "subject"), name="one_alert_a_day"
            ),
        ),
        migrations.AddConstraint(
            model_name="historyfault",
            constraint=models.UniqueConstraint(fields=("night", "finding_id"), name="one_history_fault_a_night"),
        ),
        migrations.RunPython(check_affected_days_again, migrations.RunPython.noop),
        migrations.RunPython(look_at_stored_reports_again, migrations.RunPython.noop),
        migrations.RunPython(give_each_day_its_turn, migrations.RunPython.noop),
    ]
