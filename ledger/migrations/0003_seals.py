import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("ledger", "0002_corrections"),
    ]

    operations = [
        migrations.CreateModel(
            name="Seal",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("subject", models.CharField(max_length=64)),
                ("subject_id", models.BigIntegerField()),
                ("values", models.JSONField()),
                ("salt", models.BinaryField()),
                (
                    "entry",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="seals", to="ledger.entry"
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["subject", "subject_id"], name="seal_by_subject")],
            },
        ),
    ]
