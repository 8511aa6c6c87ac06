from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("reports", "0003_comparisons"),
    ]

    operations = [
        migrations.AddField(
            model_name="alert",
            name="withdrawn",
            field=models.BooleanField(default=False),
        ),
    ]
