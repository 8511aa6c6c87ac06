import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("ledger", "0003_seals"),
        ("tables", "0008_imports"),
    ]

    operations = [
        migrations.CreateModel(
            name="PastDay",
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
                ("revision", models.PositiveSmallIntegerField(default=0)),
                ("day", models.DateField(db_index=True)),
                ("drop_minor", models.BigIntegerField()),
                ("win_minor", models.BigIntegerField()),
            ],
        ),
        migrations.AddField(
            model_name="marker",
            name="old_key",
            field=models.TextField(blank=True, db_default="", default=""),
        ),
        migrations.AddField(
            model_name="marker",
            name="old_number",
            field=models.CharField(blank=True, db_default="", default="", max_length=32),
        ),
        migrations.AddField(
            model_name="rating",
            name="brought_in",
            field=models.BooleanField(db_default=False, default=False),
        ),
        migrations.AddIndex(
            model_name="marker",
            index=models.Index(fields=["old_key"], name="marker_by_old_number"),
        ),
        migrations.AddField(
            model_name="pastday",
            name="table",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name="past_days", to="tables.table"
            ),
        ),
        migrations.AddConstraint(
            model_name="pastday",
            constraint=models.UniqueConstraint(fields=("table", "day", "revision"), name="one_past_day_per_table"),
        ),
    ]
