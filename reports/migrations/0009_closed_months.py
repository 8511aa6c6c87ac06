from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("reports", "0008_figures_by_patron")]

    operations = [
        migrations.AddField("bookday", "movements", models.JSONField(null=True)),
        migrations.CreateModel(
            "ClosedMonth",
            [
                (
                    "entry",
                    models.OneToOneField(
                        "ledger.entry", models.PROTECT, primary_key=True, related_name="+", serialize=False
                    ),
                ),
                ("last_day", models.DateField(unique=True)),
                ("text", models.TextField()),
            ],
            options={"abstract": False},
        ),
    ]
