from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("ledger", "0003_seals"),
        ("reports", "0010_alerts_raised_again"),
    ]

    operations = [
        migrations.AddField(
            model_name="dailyfigures",
            name="premium",
            field=models.JSONField(null=True),
        ),
        migrations.AddIndex(
            model_name="dailyfigures",
            index=models.Index(
                condition=models.Q(("premium__isnull", False)), fields=["grouping", "day"], name="daily_premium"
            ),
        ),
    ]
