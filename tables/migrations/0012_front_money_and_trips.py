import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("ledger", "0003_seals"),
        ("tables", "0011_rolling_chips_and_coupons"),
    ]

    operations = [
        migrations.AlterField(
            model_name="pitcall",
            name="wanted",
            field=models.CharField(
                choices=[
                    ("seat", "a seat"),
                    ("rating", "a rating"),
                    ("chips", "chips"),
                    ("credit", "credit"),
                    ("deposit", "to deposit front money"),
                    ("trip", "a trip"),
                ],
                max_length=8,
            ),
        ),
        migrations.CreateModel(
            name="FrontMoneySlip",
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
                    "means",
                    models.CharField(
                        choices=[("cash", "cash"), ("chips", "chips"), ("cheque", "cheque"), ("wire", "wire transfer")],
                        max_length=6,
                    ),
                ),
                ("amount_minor", models.BigIntegerField()),
                (
                    "patron",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="tables.patron"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Trip",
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
                ("corrected_time", models.DateTimeField(null=True)),
                ("rolling_rate", models.CharField(blank=True, max_length=40)),
                ("rebate_tiers", models.JSONField(default=list)),
                (
                    "patron",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="trips", to="tables.patron"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Roll",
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
                ("amount_minor", models.BigIntegerField()),
                (
                    "trip",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="rolls", to="tables.trip"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="TripSettlement",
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
                    "means",
                    models.CharField(
                        choices=[("cash", "cash"), ("chips", "chips"), ("cheque", "cheque"), ("wire", "wire transfer")],
                        max_length=6,
                    ),
                ),
                ("turnover_minor", models.BigIntegerField()),
                ("basis", models.CharField(max_length=5)),
                ("theo_win_minor", models.BigIntegerField(null=True)),
                ("actual_win_minor", models.BigIntegerField(null=True)),
                ("is_agreed", models.BooleanField(default=False)),
                ("commission_minor", models.BigIntegerField()),
                ("rebate_minor", models.BigIntegerField()),
                (
                    "trip",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="settlements", to="tables.trip"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
    ]
