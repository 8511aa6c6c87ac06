from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("ledger", "0003_seals"),
        ("reports", "0007_calibrations"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="dailyfigures",
            index=models.Index(
                condition=models.Q(("grouping", "patron")), fields=["key", "day"], name="daily_by_patron"
            ),
        ),
    ]
