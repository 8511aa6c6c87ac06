from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Calendar",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("first_day", models.DateField()),
                ("time_zone", models.CharField(max_length=64)),
                ("shifts", models.JSONField()),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="GamingDay",
            fields=[
                ("day", models.DateField(primary_key=True, serialize=False)),
                ("starts_at", models.DateTimeField(db_index=True)),
                ("ends_at", models.DateTimeField()),
                ("time_zone", models.CharField(max_length=64)),
                ("shifts", models.JSONField()),
                ("signed_off", models.BooleanField(default=False)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="House",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(blank=True, default="", max_length=100)),
                ("currency", models.CharField(max_length=3)),
                ("currency_digits", models.PositiveSmallIntegerField()),
                ("installed_at", models.DateTimeField()),
                ("over_short_tolerance_minor", models.BigIntegerField(default=0)),
                ("cash_listed_from_minor", models.BigIntegerField()),
                ("cash_flagged_above_minor", models.BigIntegerField()),
                ("hold_variation_points", models.PositiveSmallIntegerField(default=5)),
                ("report_recipients", models.JSONField(blank=True, default=list)),
                ("gl_accounts", models.JSONField(blank=True, default=dict)),
            ],
            options={
                "verbose_name": "casino",
                "verbose_name_plural": "casino",
                "constraints": [models.CheckConstraint(condition=models.Q(("id", 1)), name="one_house")],
            },
        ),
    ]
