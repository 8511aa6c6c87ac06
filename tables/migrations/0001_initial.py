import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("ledger", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Box",
            fields=[
                (
                    "entry",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="ledger.entry",
                    ),
                ),
                ("number", models.BigIntegerField()),
                ("day", models.DateField(db_index=True)),
                ("shift", models.CharField(max_length=16)),
                ("awaits_count", models.BooleanField(default=False)),
            ],
            options={
                "verbose_name_plural": "boxes",
            },
        ),
        migrations.CreateModel(
            name="BuyIn",
            fields=[
                (
                    "entry",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="ledger.entry",
                    ),
                ),
                ("amount_minor", models.BigIntegerField()),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Counter",
            fields=[
                ("name", models.CharField(max_length=16, primary_key=True, serialize=False)),
                ("last", models.BigIntegerField(default=0)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Hand",
            fields=[
                (
                    "entry",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="ledger.entry",
                    ),
                ),
                ("number", models.BigIntegerField()),
                ("revision", models.PositiveSmallIntegerField(default=0)),
                ("player_cards", models.CharField(blank=True, max_length=8)),
                ("banker_cards", models.CharField(blank=True, max_length=8)),
                ("winner", models.CharField(max_length=6)),
                ("late", models.BooleanField(default=False)),
            ],
        ),
        migrations.CreateModel(
            name="Table",
            fields=[
                (
                    "book",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="table",
                        serialize=False,
                        to="ledger.book",
                    ),
                ),
                ("code", models.CharField(max_length=32, unique=True)),
                ("key", models.TextField(unique=True)),
                (
                    "kind",
                    models.CharField(choices=[("mini", "mini"), ("midi", "midi"), ("full", "full")], max_length=8),
                ),
                ("seats", models.JSONField()),
                ("simulated", models.BooleanField(default=False)),
                ("shoe_holder", models.CharField(blank=True, max_length=16)),
                (
                    "box",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="tables.box",
                    ),
                ),
                (
                    "dealer",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="table",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Position",
            fields=[
                (
                    "entry",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="ledger.entry",
                    ),
                ),
                ("seat", models.CharField(max_length=16)),
                ("behind", models.BooleanField(default=False)),
                ("chips_in_minor", models.BigIntegerField(null=True)),
                ("imported", models.BooleanField(default=False)),
                (
                    "origin",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="tables.position"
                    ),
                ),
                (
                    "table",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="positions", to="tables.table"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Patron",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("card", models.CharField(max_length=64, unique=True)),
                ("key", models.TextField(unique=True)),
                ("name", models.CharField(blank=True, max_length=200)),
                ("name_key", models.TextField(blank=True)),
                ("credit_limit_minor", models.BigIntegerField(default=0)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Rules",
            fields=[
                (
                    "entry",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="ledger.entry",
                    ),
                ),
                ("version", models.PositiveIntegerField()),
                ("stored_terms", models.JSONField()),
            ],
            options={
                "verbose_name_plural": "rules",
            },
        ),
        migrations.CreateModel(
            name="Shoe",
            fields=[
                (
                    "entry",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="ledger.entry",
                    ),
                ),
                ("number", models.BigIntegerField()),
                ("imported", models.BooleanField(default=False)),
                ("label", models.CharField(blank=True, max_length=80)),
                ("first_day", models.DateField()),
                ("counts_cards", models.BooleanField(default=True)),
                ("last_hand", models.BigIntegerField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="BuyInVoid",
            fields=[
                (
                    "entry",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="ledger.entry",
                    ),
                ),
                (
                    "buy_in",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT, related_name="void", to="tables.buyin"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="DebtSettlement",
            fields=[
                (
                    "entry",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="ledger.entry",
                    ),
                ),
                ("amount_minor", models.BigIntegerField()),
                (
                    "account",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="ledger.account"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="HandInProgress",
            fields=[
                (
                    "table",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="hand_in_progress",
                        serialize=False,
                        to="tables.table",
                    ),
                ),
                ("bets", models.JSONField()),
                ("cards", models.CharField(blank=True, max_length=20)),
                ("override_reason", models.TextField(blank=True)),
                ("locked_at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="DealerChange",
            fields=[
                (
                    "entry",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="ledger.entry",
                    ),
                ),
                (
                    "dealer",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "table",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="dealer_changes", to="tables.table"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.AddField(
            model_name="box",
            name="table",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name="boxes", to="tables.table"
            ),
        ),
        migrations.CreateModel(
            name="HandVoid",
            fields=[
                (
                    "entry",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="ledger.entry",
                    ),
                ),
                (
                    "chips",
                    models.CharField(
                        choices=[
                            ("put_right", "They were put right at the table just now"),
                            ("record_wrong", "They were right all along; only the record was wrong"),
                            ("pending", "They have still to come back from the patrons, or to go to them"),
                        ],
                        max_length=12,
                    ),
                ),
                (
                    "hand",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT, related_name="void", to="tables.hand"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Departure",
            fields=[
                (
                    "entry",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="ledger.entry",
                    ),
                ),
                ("chips_out_minor", models.BigIntegerField(null=True)),
                (
                    "position",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT, related_name="departure", to="tables.position"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.AddField(
            model_name="buyin",
            name="position",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="buy_ins", to="tables.position"
            ),
        ),
        migrations.AddField(
            model_name="position",
            name="patron",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.PROTECT, related_name="positions", to="tables.patron"
            ),
        ),
        migrations.CreateModel(
            name="OpeningIou",
            fields=[
                (
                    "entry",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="ledger.entry",
                    ),
                ),
                ("amount_minor", models.BigIntegerField()),
                (
                    "patron",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="tables.patron"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="MarkerPayment",
            fields=[
                (
                    "entry",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="ledger.entry",
                    ),
                ),
                (
                    "means",
                    models.CharField(
                        choices=[
                            ("chips", "in chips at the table"),
                            ("cash", "in cash at the table"),
                            ("cage", "at the cage"),
                        ],
                        max_length=5,
                    ),
                ),
                ("amount_minor", models.BigIntegerField()),
                (
                    "patron",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="marker_payments", to="tables.patron"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Marker",
            fields=[
                (
                    "entry",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="ledger.entry",
                    ),
                ),
                ("number", models.BigIntegerField(unique=True)),
                ("amount_minor", models.BigIntegerField()),
                (
                    "position",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="markers",
                        to="tables.position",
                    ),
                ),
                (
                    "patron",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="markers", to="tables.patron"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.AddField(
            model_name="table",
            name="rules",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="tables.rules"
            ),
        ),
        migrations.AddField(
            model_name="rules",
            name="table",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="rule_versions",
                to="tables.table",
            ),
        ),
        migrations.AddField(
            model_name="table",
            name="shoe",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="tables.shoe",
            ),
        ),
        migrations.AddField(
            model_name="shoe",
            name="rules",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="tables.rules"
            ),
        ),
        migrations.AddField(
            model_name="shoe",
            name="table",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name="shoes", to="tables.table"
            ),
        ),
        migrations.AddField(
            model_name="hand",
            name="shoe",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name="hands", to="tables.shoe"
            ),
        ),
        migrations.CreateModel(
            name="Discard",
            fields=[
                (
                    "entry",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="ledger.entry",
                    ),
                ),
                (
                    "cause",
                    models.CharField(
                        choices=[("burn", "burn"), ("exposed", "exposed card"), ("misdeal", "misdeal")], max_length=8
                    ),
                ),
                ("cards", models.TextField(blank=True)),
                ("unseen", models.PositiveSmallIntegerField(default=0)),
                (
                    "shoe",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="discards", to="tables.shoe"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="ShoeEnd",
            fields=[
                (
                    "entry",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="ledger.entry",
                    ),
                ),
                (
                    "shoe",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT, related_name="end", to="tables.shoe"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Signature",
            fields=[
                (
                    "entry",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="ledger.entry",
                    ),
                ),
                (
                    "count",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT, related_name="signature", to="ledger.entry"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Slip",
            fields=[
                (
                    "entry",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="ledger.entry",
                    ),
                ),
                ("kind", models.CharField(choices=[("fill", "fill"), ("credit", "credit")], max_length=6)),
                ("number", models.BigIntegerField()),
                ("chips", models.JSONField()),
                ("total_minor", models.BigIntegerField()),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("requested", "requested"),
                            ("issued", "issued"),
                            ("received", "received"),
                            ("voided", "voided"),
                        ],
                        db_index=True,
                        default="requested",
                        max_length=9,
                    ),
                ),
                (
                    "table",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="slips", to="tables.table"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="SlipStep",
            fields=[
                (
                    "entry",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="ledger.entry",
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("requested", "requested"),
                            ("issued", "issued"),
                            ("received", "received"),
                            ("voided", "voided"),
                        ],
                        max_length=9,
                    ),
                ),
                (
                    "slip",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="steps",
                        to="tables.slip",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="TrayCount",
            fields=[
                (
                    "entry",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="ledger.entry",
                    ),
                ),
                (
                    "purpose",
                    models.CharField(
                        choices=[("opener", "opener"), ("shift", "shift count"), ("closer", "closer")], max_length=8
                    ),
                ),
                ("closes_box", models.BooleanField(default=False)),
                ("chips", models.JSONField()),
                ("total_minor", models.BigIntegerField()),
                ("expected_minor", models.BigIntegerField(null=True)),
                (
                    "box",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="tray_counts",
                        to="tables.box",
                    ),
                ),
                (
                    "table",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="tray_counts", to="tables.table"
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="hand",
            name="counted_by",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="tables.traycount",
            ),
        ),
        migrations.AddField(
            model_name="box",
            name="opener",
            field=models.OneToOneField(
                on_delete=django.db.models.deletion.PROTECT, related_name="opened_box", to="tables.traycount"
            ),
        ),
        migrations.CreateModel(
            name="WriteOff",
            fields=[
                (
                    "entry",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="ledger.entry",
                    ),
                ),
                ("amount_minor", models.BigIntegerField()),
                (
                    "account",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="ledger.account"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="BoxCount",
            fields=[
                (
                    "entry",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="ledger.entry",
                    ),
                ),
                ("attempt", models.PositiveSmallIntegerField()),
                ("counted_minor", models.BigIntegerField()),
                (
                    "box",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="counts",
                        to="tables.box",
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("box", "attempt"), name="one_count_per_attempt")],
            },
        ),
        migrations.CreateModel(
            name="DayTotals",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("day", models.DateField()),
                ("win_minor", models.BigIntegerField()),
                ("theo_win", models.FloatField()),
                ("drop_minor", models.BigIntegerField()),
                (
                    "table",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="day_totals",
                        to="tables.table",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "day totals",
                "constraints": [models.UniqueConstraint(fields=("table", "day"), name="one_total_a_day")],
            },
        ),
        migrations.CreateModel(
            name="Occupancy",
            fields=[
                (
                    "position",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="occupancy",
                        serialize=False,
                        to="tables.position",
                    ),
                ),
                ("holder", models.BigIntegerField(unique=True)),
                ("chips_minor", models.BigIntegerField(null=True)),
                (
                    "table",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="occupancies", to="tables.table"
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "occupancies",
            },
        ),
        migrations.CreateModel(
            name="CommissionPayment",
            fields=[
                (
                    "entry",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="ledger.entry",
                    ),
                ),
                (
                    "occasion",
                    models.CharField(
                        choices=[("early", "Early"), ("shoe_end", "Shoe End"), ("leaving", "Leaving")], max_length=8
                    ),
                ),
                ("owed_minor", models.BigIntegerField()),
                ("paid_minor", models.BigIntegerField()),
                (
                    "position",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="commission_payments",
                        to="tables.position",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(("paid_minor__gte", 0), ("paid_minor__lte", models.F("owed_minor"))),
                        name="paid_at_most_owed",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Bet",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("wager", models.CharField(max_length=24)),
                ("stake_minor", models.BigIntegerField()),
                ("result", models.CharField(max_length=4)),
                ("net_minor", models.BigIntegerField()),
                ("commission_minor", models.BigIntegerField()),
                ("outside_limits", models.BooleanField(default=False)),
                (
                    "hand",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="bets", to="tables.hand"
                    ),
                ),
                (
                    "position",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="bets", to="tables.position"
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(("commission_minor__gte", 0), ("stake_minor__gt", 0)), name="bet_has_a_stake"
                    )
                ],
            },
        ),
        migrations.AddConstraint(
            model_name="rules",
            constraint=models.UniqueConstraint(fields=("table", "version"), name="one_rules_per_version"),
        ),
        migrations.AddConstraint(
            model_name="shoe",
            constraint=models.UniqueConstraint(fields=("table", "number"), name="one_shoe_per_number"),
        ),
        migrations.AddConstraint(
            model_name="shoe",
            constraint=models.UniqueConstraint(
                condition=models.Q(("imported", True)), fields=("table", "first_day", "label"), name="one_logged_shoe"
            ),
        ),
        migrations.AddConstraint(
            model_name="slip",
            constraint=models.UniqueConstraint(fields=("kind", "number"), name="one_slip_per_number"),
        ),
        migrations.AddConstraint(
            model_name="slipstep",
            constraint=models.UniqueConstraint(fields=("slip", "status"), name="each_step_once"),
        ),
        migrations.AddIndex(
            model_name="traycount",
            index=models.Index(
                condition=models.Q(("purpose", "opener")), fields=["table", "entry"], name="table_openers"
            ),
        ),
        migrations.AddConstraint(
            model_name="traycount",
            constraint=models.UniqueConstraint(
                condition=models.Q(("closes_box", True)), fields=("box",), name="box_closes_once"
            ),
        ),
        migrations.AddConstraint(
            model_name="hand",
            constraint=models.UniqueConstraint(fields=("shoe", "number", "revision"), name="one_hand_per_number"),
        ),
        migrations.AddIndex(
            model_name="box",
            index=models.Index(condition=models.Q(("awaits_count", True)), fields=["day"], name="box_awaiting_count"),
        ),
        migrations.AddConstraint(
            model_name="box",
            constraint=models.UniqueConstraint(fields=("table", "number"), name="one_box_per_number"),
        ),
    ]
