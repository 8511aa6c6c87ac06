import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("ledger", "0003_seals"),
        ("tables", "0007_approvals"),
    ]

    operations = [
        migrations.CreateModel(
            name="Import",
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
                ("kind", models.CharField(max_length=16)),
                ("file", models.CharField(max_length=255)),
                ("sha256", models.CharField(db_index=True, max_length=64)),
                ("relies_on", models.JSONField(default=list)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="ImportPart",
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
                ("first_sequence", models.BigIntegerField()),
                ("last_sequence", models.BigIntegerField()),
                ("count", models.BigIntegerField(default=0)),
                ("total_minor", models.BigIntegerField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name="ImportStep",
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
                    "state",
                    models.CharField(
                        choices=[("finished", "Finished"), ("undoing", "Undoing"), ("undone", "Undone")], max_length=8
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.RemoveConstraint(
            model_name="shoe",
            name="one_logged_shoe",
        ),
        migrations.AddField(
            model_name="table",
            name="withdrawn",
            field=models.BooleanField(db_default=False, default=False),
        ),
        migrations.AddIndex(
            model_name="shoe",
            index=models.Index(fields=["table", "first_day"], name="shoe_by_day"),
        ),
        migrations.AddField(
            model_name="importpart",
            name="book",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="ledger.book"
            ),
        ),
        migrations.AddField(
            model_name="importpart",
            name="of_import",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="parts", to="tables.import"
            ),
        ),
        migrations.AddField(
            model_name="importpart",
            name="undoes",
            field=models.OneToOneField(
                null=True, on_delete=django.db.models.deletion.PROTECT, related_name="undoing", to="tables.importpart"
            ),
        ),
        migrations.AddField(
            model_name="importstep",
            name="of_import",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="steps", to="tables.import"
            ),
        ),
        migrations.AddIndex(
            model_name="importpart",
            index=models.Index(fields=["book", "last_sequence"], name="import_part_by_sequence"),
        ),
    ]
