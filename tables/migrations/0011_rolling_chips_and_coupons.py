from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("tables", "0010_calls_about_late_entries"),
    ]

    operations = [
        migrations.RemoveConstraint(
            model_name="bet",
            name="bet_has_a_stake",
        ),
        migrations.AddField(
            model_name="bet",
            name="chip_set",
            field=models.CharField(db_default="cash", default="cash", max_length=7),
        ),
        migrations.AddField(
            model_name="bet",
            name="coupon_commission_minor",
            field=models.BigIntegerField(db_default=0, default=0),
        ),
        migrations.AddField(
            model_name="bet",
            name="coupon_minor",
            field=models.BigIntegerField(db_default=0, default=0),
        ),
        migrations.AddField(
            model_name="bet",
            name="coupon_net_minor",
            field=models.BigIntegerField(db_default=0, default=0),
        ),
        migrations.AddField(
            model_name="slip",
            name="rolling_chips",
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name="slip",
            name="rolling_minor",
            field=models.BigIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="traycount",
            name="rolling_chips",
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name="traycount",
            name="rolling_expected_minor",
            field=models.BigIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="traycount",
            name="rolling_minor",
            field=models.BigIntegerField(default=0),
        ),
        migrations.AddIndex(
            model_name="bet",
            index=models.Index(
                condition=models.Q(("chip_set", "rolling"), ("coupon_minor__gt", 0), _connector="OR"),
                fields=["hand"],
                name="premium_bets",
            ),
        ),
        migrations.AddConstraint(
            model_name="bet",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("commission_minor__gte", 0), ("stake_minor__gt", 0)),
                    models.Q(("commission_minor", 0), ("coupon_minor__gt", 0), ("stake_minor", 0)),
                    _connector="OR",
                ),
                name="bet_has_a_stake",
            ),
        ),
    ]
