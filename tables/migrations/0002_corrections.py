from typing import Any

import django.db.models.deletion
from django.db import migrations, models


def find_when_limits_were_set(apps: Any, schema_editor: Any) -> None:
    changes = apps.get_model("ledger", "Entry").objects.filter(
        kind="patron_changed", memo__contains="credit limit from"
    )
    last_set = {memo.rpartition(": ")[0]: pk for pk, memo in changes.order_by("pk").values_list("pk", "memo")}
    for card, entry_id in last_set.items():
        apps.get_model("tables", "Patron").objects.filter(card=card).update(limit_set_by=entry_id)


class Migration(migrations.Migration):
    dependencies = [
        ("ledger", "0002_corrections"),
        ("tables", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Amendment",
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
                ("was", models.JSONField()),
                ("now", models.JSONField()),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.RemoveConstraint(
            model_name="box",
            name="one_box_per_number",
        ),
        migrations.RemoveConstraint(
            model_name="boxcount",
            name="one_count_per_attempt",
        ),
        migrations.RemoveConstraint(
            model_name="slip",
            name="one_slip_per_number",
        ),
        migrations.RemoveConstraint(
            model_name="traycount",
            name="box_closes_once",
        ),
        migrations.AddField(
            model_name="box",
            name="revision",
            field=models.PositiveSmallIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="boxcount",
            name="revision",
            field=models.PositiveSmallIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="departure",
            name="corrected_time",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="marker",
            name="revision",
            field=models.PositiveSmallIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="markerpayment",
            name="cage_means",
            field=models.CharField(
                blank=True,
                choices=[("cash", "cash"), ("chips", "chips"), ("cheque", "cheque"), ("wire", "wire transfer")],
                default="",
                max_length=6,
            ),
        ),
        migrations.AddField(
            model_name="markerpayment",
            name="marker_number",
            field=models.BigIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="patron",
            name="limit_set_by",
            field=models.BigIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="position",
            name="corrected_time",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="shoe",
            name="corrected_time",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="shoeend",
            name="revision",
            field=models.PositiveSmallIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="slip",
            name="revision",
            field=models.PositiveSmallIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="traycount",
            name="revision",
            field=models.PositiveSmallIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="writeoff",
            name="follows_correction",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="writeoff",
            name="of_all",
            field=models.BooleanField(default=False),
        ),
        migrations.AlterField(
            model_name="marker",
            name="number",
            field=models.BigIntegerField(),
        ),
        migrations.AlterField(
            model_name="shoeend",
            name="shoe",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name="ends", to="tables.shoe"
            ),
        ),
        migrations.AddConstraint(
            model_name="box",
            constraint=models.UniqueConstraint(fields=("table", "number", "revision"), name="one_box_per_number"),
        ),
        migrations.AddConstraint(
            model_name="boxcount",
            constraint=models.UniqueConstraint(fields=("box", "attempt", "revision"), name="one_count_per_attempt"),
        ),
        migrations.AddConstraint(
            model_name="marker",
            constraint=models.UniqueConstraint(fields=("number", "revision"), name="one_marker_per_number"),
        ),
        migrations.AddConstraint(
            model_name="shoeend",
            constraint=models.UniqueConstraint(fields=("shoe", "revision"), name="shoe_ends_once"),
        ),
        migrations.AddConstraint(
            model_name="slip",
            constraint=models.UniqueConstraint(fields=("kind", "number", "revision"), name="one_slip_per_number"),
        ),
        migrations.AddConstraint(
            model_name="traycount",
            constraint=models.UniqueConstraint(
                condition=models.Q(("closes_box", True)), fields=("box", "revision"), name="box_closes_once"
            ),
        ),
        migrations.RunPython(find_when_limits_were_set, migrations.RunPython.noop),
    ]
