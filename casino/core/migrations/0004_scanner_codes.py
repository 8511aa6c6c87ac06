from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("core", "0003_patron_mail_and_two_steps")]

    operations = [migrations.AddField("house", "scanner_codes", models.JSONField(blank=True, default=dict))]
