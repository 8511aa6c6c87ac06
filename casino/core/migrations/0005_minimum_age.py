from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("core", "0004_scanner_codes"),
    ]

    operations = [
        migrations.AddField(
            model_name="house",
            name="minimum_age",
            field=models.PositiveSmallIntegerField(default=21),
        ),
    ]
