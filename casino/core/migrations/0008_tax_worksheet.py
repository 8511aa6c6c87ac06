from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("core", "0007_approvals")]

    operations = [
        migrations.AddField("house", "tax_lines", models.JSONField(blank=True, default=list)),
        migrations.AddField("house", "tax_tiers", models.JSONField(blank=True, default=list)),
    ]
