from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("tables", "0012_front_money_and_trips")]

    operations = [
        migrations.AddField(
            model_name=model_name,
            name="patron_corrected",
            field=models.BooleanField(db_default=False, default=False),
        )
        for model_name in ("marker", "markerpayment")
    ]
