from django.apps.registry import Apps
from django.db import migrations, models
from django.db.models import Exists, OuterRef, Q


def look_at_stored_reports_again(apps: Apps, schema_editor: object) -> None:
    """Each day's latest revision may be out of date already, and files were written before any review or signature."""
    reports, comparison = apps.get_model("reports", "StoredReport").objects, apps.get_model("reports", "Comparison")
    superseded = Exists(reports.filter(day=OuterRef("day"), revision__gt=OuterRef("revision")))
    latest = reports.filter(~superseded).values_list("pk", flat=True)
    comparison.objects.bulk_create([comparison(report_id=pk) for pk in latest], batch_size=500)
    reviewed = Exists(apps.get_model("reports", "Review").objects.filter(day=OuterRef("day")))
    reports.filter(superseded | reviewed | Q(sign_off__isnull=False)).update(published=False)


class Migration(migrations.Migration):
    dependencies = [("reports", "0002_closed_tables_and_imported_play")]

    operations = [
        migrations.CreateModel(
            name="Comparison",
            fields=[
                ("wanted", models.BigIntegerField(default=0)),
                ("done", models.BigIntegerField(default=-1)),
                ("leased_until", models.DateTimeField(null=True)),
                (
                    "report",
                    models.OneToOneField(
                        on_delete=models.PROTECT,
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
            options={"abstract": False},
        ),
        migrations.RunPython(look_at_stored_reports_again, migrations.RunPython.noop),
    ]
