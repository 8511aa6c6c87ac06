from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("ledger", "0003_seals"),
        ("reports", "0009_closed_months"),
    ]

    operations = [
        migrations.RemoveConstraint(
            model_name="alert",
            name="one_alert_a_day",
        ),
        migrations.AddConstraint(
            model_name="alert",
            constraint=models.UniqueConstraint(
                condition=models.Q(("withdrawn", False)), fields=("day", "kind", "subject"), name="one_alert_a_day"
            ),
        ),
    ]
