from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("staff", "0005_devices"),
    ]

    operations = [
        migrations.AddField(
            model_name="user",
            name="withdrawn",
            field=models.BooleanField(db_default=False, default=False, editable=False),
        ),
    ]
