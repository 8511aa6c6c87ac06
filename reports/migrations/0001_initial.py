import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("ledger", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="BookCursor",
            fields=[
                (
                    "book",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="cursor",
                        serialize=False,
                        to="ledger.book",
                    ),
                ),
                ("seen_sequence", models.BigIntegerField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name="Night",
            fields=[
                ("wanted", models.BigIntegerField(default=0)),
                ("done", models.BigIntegerField(default=-1)),
                ("leased_until", models.DateTimeField(null=True)),
                ("day", models.DateField(primary_key=True, serialize=False)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="StoredReport",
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
                ("day", models.DateField()),
                ("revision", models.PositiveIntegerField()),
                ("text", models.TextField()),
                ("published", models.BooleanField(default=False)),
            ],
            options={
                "indexes": [
                    models.Index(condition=models.Q(("published", False)), fields=["day"], name="report_unpublished")
                ],
                "constraints": [models.UniqueConstraint(fields=("day", "revision"), name="one_report_per_revision")],
            },
        ),
        migrations.CreateModel(
            name="SignOff",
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
                (
                    "report",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT, related_name="sign_off", to="reports.storedreport"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="BookDay",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("wanted", models.BigIntegerField(default=0)),
                ("done", models.BigIntegerField(default=-1)),
                ("leased_until", models.DateTimeField(null=True)),
                ("day", models.DateField()),
                ("findings", models.JSONField(default=list)),
                ("faults", models.PositiveIntegerField(default=0)),
                (
                    "book",
                    models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name="+", to="ledger.book"),
                ),
            ],
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(("wanted__gt", models.F("done"))), fields=["day"], name="book_day_due"
                    )
                ],
                "constraints": [models.UniqueConstraint(fields=("day", "book"), name="one_check_per_book_and_day")],
            },
        ),
    ]
