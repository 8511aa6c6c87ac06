import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("tables", "0004_rated_play"),
    ]

    operations = [
        migrations.AddField(
            model_name="patron",
            name="merged_into",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="other_cards",
                to="tables.patron",
            ),
        ),
        migrations.AddField(
            model_name="patron",
            name="removed",
            field=models.CharField(
                blank=True, choices=[("erased", "erased"), ("undone", "import undone")], default="", max_length=8
            ),
        ),
    ]
