from django.db import migrations, models

ROLES = [
    ("dealer", "dealer"),
    ("pit_boss", "pit boss"),
    ("cage", "cage"),
    ("auditor", "auditor"),
    ("device", "device"),
]


class Migration(migrations.Migration):
    dependencies = [("staff", "0004_erase_stored_secrets")]

    operations = [
        migrations.RemoveConstraint("user", "known_role"),
        migrations.AlterField("user", "role", models.CharField(choices=ROLES, max_length=16, verbose_name="role")),
        migrations.AddField(
            "user",
            "device_table",
            models.CharField(blank=True, default="", max_length=64, verbose_name="device's table"),
        ),
        migrations.AddConstraint(
            "user",
            models.CheckConstraint(condition=models.Q(role__in=[role for role, _ in ROLES]), name="known_role"),
        ),
    ]
