from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("staff", "0002_past_settings")]

    operations = [
        migrations.AddField("user", "sign_in_version", models.PositiveIntegerField(default=0, editable=False)),
    ]
