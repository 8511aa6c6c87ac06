import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("ledger", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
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
            ],
        ),
        migrations.AddField(
            model_name="entry",
            name="corrects",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="ledger.entry",
            ),
        ),
        migrations.AddIndex(
            model_name="entry",
            index=models.Index(
                condition=models.Q(("corrects__isnull", False)), fields=["corrects"], name="entry_by_original"
            ),
        ),
        migrations.AddField(
            model_name="seal",
            name="entry",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="seals", to="ledger.entry"
            ),
        ),
        migrations.AddIndex(
            model_name="seal",
            index=models.Index(fields=["subject", "subject_id"], name="seal_by_subject"),
        ),
    ]
