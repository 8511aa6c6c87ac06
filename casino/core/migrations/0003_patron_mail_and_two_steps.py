from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("core", "0002_optional_cash_thresholds_and_chips")]

    operations = [
        migrations.AddField("house", "patron_data_recipients", models.JSONField(blank=True, default=list)),
        migrations.AddField("house", "two_step_roles", models.JSONField(blank=True, default=list)),
    ]
