from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("tables", "0009_brought_in"),
    ]

    operations = [
        migrations.AddField(
            model_name="pitcall",
            name="was_served",
            field=models.BooleanField(default=False),
        ),
    ]
