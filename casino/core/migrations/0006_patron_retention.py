from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("core", "0005_minimum_age"),
    ]

    operations = [
        migrations.AddField(
            model_name="house",
            name="patron_retention_years",
            field=models.PositiveSmallIntegerField(db_default=7, default=7),
        ),
    ]
