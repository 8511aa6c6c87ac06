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
            name="Alert",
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
                ("kind", models.CharField(max_length=32)),
                ("subject", models.CharField(max_length=64)),
                ("text", models.TextField()),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("day", "kind", "subject"), name="one_alert_a_day")],
            },
        ),
        migrations.CreateModel(
            name="Review",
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
                ("day", models.DateField(db_index=True)),
                ("item", models.CharField(max_length=32)),
                (
                    "verdict",
                    models.CharField(choices=[("explained", "Explained"), ("cleared", "Cleared")], max_length=9),
                ),
                (
                    "alert",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="reviews",
                        to="reports.alert",
                    ),
                ),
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
                ("evidence", models.JSONField(default=dict)),
                ("iou_changes", models.JSONField(default=list)),
                ("rules", models.JSONField(default=list)),
                ("figures_kept", models.BooleanField(default=False)),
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
        migrations.CreateModel(
            name="DailyFigures",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("day", models.DateField()),
                ("grouping", models.CharField(max_length=6)),
                ("key", models.CharField(blank=True, max_length=24)),
                ("hands", models.BigIntegerField()),
                ("bets", models.BigIntegerField()),
                ("handle", models.BigIntegerField()),
                ("actual_win", models.BigIntegerField()),
                ("commission_assessed", models.BigIntegerField()),
                ("denominator", models.BigIntegerField()),
                ("theo_whole", models.BigIntegerField()),
                ("theo_high", models.BigIntegerField()),
                ("theo_low", models.BigIntegerField()),
                ("variance", models.FloatField()),
                ("third_cumulant", models.FloatField()),
                ("fourth_cumulant", models.FloatField()),
                ("commission_collected", models.BigIntegerField()),
                ("commission_written_off", models.BigIntegerField()),
                ("commission_brought_in", models.BigIntegerField()),
                ("adjustments", models.BigIntegerField()),
                ("adjustments_written_off", models.BigIntegerField()),
                ("counted", models.SmallIntegerField()),
                ("uncounted", models.SmallIntegerField()),
                ("provisional", models.SmallIntegerField()),
                ("opener", models.BigIntegerField()),
                ("closer", models.BigIntegerField()),
                ("box_count", models.BigIntegerField()),
                ("cut_off", models.BigIntegerField()),
                ("fills", models.BigIntegerField()),
                ("credits", models.BigIntegerField()),
                ("markers_issued", models.BigIntegerField()),
                ("markers_repaid_in_chips", models.BigIntegerField()),
                ("markers_repaid_in_cash", models.BigIntegerField()),
                ("over_short", models.BigIntegerField()),
                ("carried", models.BigIntegerField()),
                ("carried_from", models.DateField(null=True)),
                (
                    "book",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="ledger.book"
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "daily figures",
                "constraints": [
                    models.UniqueConstraint(
                        fields=("grouping", "day", "book", "key", "denominator"), name="one_daily_row"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Delivery",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("address", models.CharField(max_length=254)),
                ("attempts", models.PositiveSmallIntegerField(default=0)),
                ("due_at", models.DateTimeField(null=True)),
                ("sent_at", models.DateTimeField(null=True)),
                ("error", models.TextField(blank=True)),
                (
                    "report",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="deliveries",
                        to="reports.storedreport",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "deliveries",
                "indexes": [
                    models.Index(condition=models.Q(("due_at__isnull", False)), fields=["due_at"], name="delivery_due")
                ],
                "constraints": [models.UniqueConstraint(fields=("report", "address"), name="one_delivery_per_address")],
            },
        ),
    ]
