from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("core", "0006_patron_retention"),
    ]

    operations = [
        migrations.AddField(
            model_name="house",
            name="approval_above_minor",
            field=models.BigIntegerField(blank=True, null=True),
        ),
    ]
