from typing import Any

import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

from tables.patrons.identity import name_stem


def find_when_limits_were_set(apps: Any, schema_editor: Any) -> None:
    changes = apps.get_model("ledger", "Entry").objects.filter(
        kind="patron_changed", memo__contains="credit limit from"
    )
    last_set = {memo.rpartition(": ")[0]: pk for pk, memo in changes.order_by("pk").values_list("pk", "memo")}
    for card, entry_id in last_set.items():
        apps.get_model("tables", "Patron").objects.filter(card=card).update(limit_set_by=entry_id)


def fill_name_stems(apps: Any, schema_editor: Any) -> None:
    patrons = apps.get_model("tables", "Patron").objects
    stems = [(name_stem(name), pk) for pk, name in patrons.exclude(name="").values_list("pk", "name")]
    with schema_editor.connection.cursor() as cursor:
        cursor.executemany("UPDATE tables_patron SET name_stem = %s WHERE id = %s", stems)


class Migration(migrations.Migration):
    dependencies = [
        ("ledger", "0002_release_0_2"),
        ("tables", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Amendment",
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
                ("was", models.JSONField()),
                ("now", models.JSONField()),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="ApprovalDecision",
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
                    "outcome",
                    models.CharField(
                        choices=[("approved", "approved"), ("declined", "declined"), ("withdrawn", "withdrawn")],
                        max_length=9,
                    ),
                ),
                ("entry_ids", models.JSONField(default=list)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="ApprovalRequest",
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
                ("kind", models.CharField(max_length=32)),
                ("terms", models.JSONField()),
                ("amount_minor", models.BigIntegerField(null=True)),
                ("reason", models.TextField(blank=True)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Exclusion",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("since", models.DateField()),
                ("starts_at", models.DateTimeField()),
                ("until", models.DateField(null=True)),
                ("reason", models.TextField(blank=True)),
                ("lifted_at", models.DateTimeField(null=True)),
                ("lift_reason", models.TextField(blank=True)),
                ("withdrawn", models.BooleanField(default=False)),
                ("made_by", models.BigIntegerField(db_index=True)),
                ("lifted_by", models.BigIntegerField(db_index=True, null=True)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="FrontMoneySlip",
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
                            ("cash", "cash"),
                            ("chips", "chips"),
                            ("cheque", "cheque"),
                            ("wire", "wire transfer"),
                            ("prior", "brought in"),
                        ],
                        max_length=6,
                    ),
                ),
                ("amount_minor", models.BigIntegerField()),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="HeldDecision",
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
                    "outcome",
                    models.CharField(
                        choices=[
                            ("booked", "booked"),
                            ("already_booked", "already in the books"),
                            ("dismissed", "dismissed"),
                        ],
                        max_length=14,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="HeldEntry",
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
                ("key", models.CharField(max_length=255)),
                ("route", models.CharField(max_length=200)),
                ("request", models.TextField()),
                (
                    "cause",
                    models.CharField(
                        choices=[
                            ("refused", "refused"),
                            ("kept", "kept for the pit boss"),
                            ("unanswered", "sent and never answered"),
                            ("discarded", "discarded by the dealer"),
                        ],
                        max_length=10,
                    ),
                ),
                ("provisional_position", models.BigIntegerField(null=True)),
                ("passes_shoe", models.BooleanField(default=False)),
                ("commission", models.JSONField(default=list)),
            ],
            options={
                "verbose_name_plural": "held entries",
            },
        ),
        migrations.CreateModel(
            name="Import",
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
                ("kind", models.CharField(max_length=16)),
                ("file", models.CharField(max_length=255)),
                ("sha256", models.CharField(db_index=True, max_length=64)),
                ("relies_on", models.JSONField(default=list)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="ImportPart",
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
                ("first_sequence", models.BigIntegerField()),
                ("last_sequence", models.BigIntegerField()),
                ("count", models.BigIntegerField(default=0)),
                ("total_minor", models.BigIntegerField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name="ImportStep",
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
                    "state",
                    models.CharField(
                        choices=[("finished", "Finished"), ("undoing", "Undoing"), ("undone", "Undone")], max_length=8
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Lookalike",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Merge",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("filled", models.JSONField(default=list)),
                ("made_by", models.BigIntegerField(db_index=True)),
                ("undone_by", models.BigIntegerField(db_index=True, null=True)),
                ("reason", models.TextField(blank=True)),
                ("undo_reason", models.TextField(blank=True)),
            ],
        ),
        migrations.CreateModel(
            name="PastDay",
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
                ("revision", models.PositiveSmallIntegerField(default=0)),
                ("day", models.DateField(db_index=True)),
                ("drop_minor", models.BigIntegerField()),
                ("win_minor", models.BigIntegerField()),
            ],
        ),
        migrations.CreateModel(
            name="PitCall",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "wanted",
                    models.CharField(
                        choices=[
                            ("seat", "a seat"),
                            ("rating", "a rating"),
                            ("chips", "chips"),
                            ("credit", "credit"),
                            ("deposit", "to deposit front money"),
                            ("trip", "a trip"),
                        ],
                        max_length=8,
                    ),
                ),
                ("was_served", models.BooleanField(default=False)),
                ("called_at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="Rating",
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
                ("started_at", models.DateTimeField()),
                ("ended_at", models.DateTimeField(null=True)),
                ("average_bet_minor", models.BigIntegerField()),
                ("bet_changes", models.JSONField(default=list)),
                (
                    "side",
                    models.CharField(
                        blank=True,
                        choices=[("banker", "Banker"), ("player", "Player"), ("mixed", "Mixed")],
                        max_length=6,
                    ),
                ),
                ("side_bet_minor", models.BigIntegerField(default=0)),
                ("side_wager", models.CharField(blank=True, max_length=24)),
                ("cash_in_minor", models.BigIntegerField(null=True)),
                ("chips_in_minor", models.BigIntegerField(null=True)),
                ("chips_out_minor", models.BigIntegerField(null=True)),
                ("closed_with_table", models.BooleanField(default=False)),
                ("brought_in", models.BooleanField(db_default=False, default=False)),
            ],
        ),
        migrations.CreateModel(
            name="Roll",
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
            name="Trip",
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
                ("corrected_time", models.DateTimeField(null=True)),
                ("rolling_rate", models.CharField(blank=True, max_length=40)),
                ("rebate_tiers", models.JSONField(default=list)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="TripSettlement",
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
                        choices=[("cash", "cash"), ("chips", "chips"), ("cheque", "cheque"), ("wire", "wire transfer")],
                        max_length=6,
                    ),
                ),
                ("turnover_minor", models.BigIntegerField()),
                ("basis", models.CharField(max_length=5)),
                ("theo_win_minor", models.BigIntegerField(null=True)),
                ("actual_win_minor", models.BigIntegerField(null=True)),
                ("is_agreed", models.BooleanField(default=False)),
                ("commission_minor", models.BigIntegerField()),
                ("rebate_minor", models.BigIntegerField()),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.RemoveConstraint(
            model_name="bet",
            name="bet_has_a_stake",
        ),
        migrations.RemoveConstraint(
            model_name="box",
            name="one_box_per_number",
        ),
        migrations.RemoveConstraint(
            model_name="boxcount",
            name="one_count_per_attempt",
        ),
        migrations.RemoveConstraint(
            model_name="shoe",
            name="one_logged_shoe",
        ),
        migrations.RemoveConstraint(
            model_name="slip",
            name="one_slip_per_number",
        ),
        migrations.RemoveConstraint(
            model_name="traycount",
            name="box_closes_once",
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
            model_name="box",
            name="revision",
            field=models.PositiveSmallIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="box",
            name="tracking",
            field=models.CharField(
                blank=True,
                choices=[
                    ("", "every bet is keyed"),
                    ("ratings", "rated"),
                    ("unkeyed", "taken as rated, until a pit boss says"),
                    ("no_play", "nobody played"),
                ],
                default="",
                max_length=8,
            ),
        ),
        migrations.AddField(
            model_name="boxcount",
            name="revision",
            field=models.PositiveSmallIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="buyin",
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
            model_name="buyin",
            name="patron",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.PROTECT, related_name="buy_ins", to="tables.patron"
            ),
        ),
        migrations.AddField(
            model_name="commissionpayment",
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
            model_name="departure",
            name="corrected_time",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="marker",
            name="old_key",
            field=models.TextField(blank=True, db_default="", default=""),
        ),
        migrations.AddField(
            model_name="marker",
            name="old_number",
            field=models.CharField(blank=True, db_default="", default="", max_length=32),
        ),
        migrations.AddField(
            model_name="marker",
            name="patron_corrected",
            field=models.BooleanField(db_default=False, default=False),
        ),
        migrations.AddField(
            model_name="marker",
            name="revision",
            field=models.PositiveSmallIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="markerpayment",
            name="cage_means",
            field=models.CharField(
                blank=True,
                choices=[("cash", "cash"), ("chips", "chips"), ("cheque", "cheque"), ("wire", "wire transfer")],
                default="",
                max_length=6,
            ),
        ),
        migrations.AddField(
            model_name="markerpayment",
            name="marker_number",
            field=models.BigIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="markerpayment",
            name="patron_corrected",
            field=models.BooleanField(db_default=False, default=False),
        ),
        migrations.AddField(
            model_name="patron",
            name="born_on",
            field=models.DateField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="patron",
            name="document",
            field=models.CharField(blank=True, db_default="", default="", max_length=64),
        ),
        migrations.AddField(
            model_name="patron",
            name="document_key",
            field=models.TextField(blank=True, db_default="", default=""),
        ),
        migrations.AddField(
            model_name="patron",
            name="limit_set_by",
            field=models.BigIntegerField(default=0),
        ),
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
            name="name_stem",
            field=models.TextField(blank=True, db_default="", default=""),
        ),
        migrations.AddField(
            model_name="patron",
            name="removed",
            field=models.CharField(
                blank=True, choices=[("erased", "erased"), ("undone", "import undone")], default="", max_length=8
            ),
        ),
        migrations.AddField(
            model_name="position",
            name="corrected_time",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="shoe",
            name="corrected_time",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="shoe",
            name="first_holder",
            field=models.CharField(max_length=16, null=True),
        ),
        migrations.AddField(
            model_name="shoeend",
            name="revision",
            field=models.PositiveSmallIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="slip",
            name="revision",
            field=models.PositiveSmallIntegerField(default=0),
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
            model_name="table",
            name="game",
            field=models.CharField(default="baccarat", max_length=24),
        ),
        migrations.AddField(
            model_name="table",
            name="pit",
            field=models.CharField(blank=True, default="", max_length=32),
        ),
        migrations.AddField(
            model_name="table",
            name="rated",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="table",
            name="withdrawn",
            field=models.BooleanField(db_default=False, default=False),
        ),
        migrations.AddField(
            model_name="traycount",
            name="revision",
            field=models.PositiveSmallIntegerField(default=0),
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
        migrations.AddField(
            model_name="writeoff",
            name="follows_correction",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="writeoff",
            name="of_all",
            field=models.BooleanField(default=False),
        ),
        migrations.AlterField(
            model_name="buyin",
            name="position",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.PROTECT, related_name="buy_ins", to="tables.position"
            ),
        ),
        migrations.AlterField(
            model_name="marker",
            name="number",
            field=models.BigIntegerField(),
        ),
        migrations.AlterField(
            model_name="shoeend",
            name="shoe",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name="ends", to="tables.shoe"
            ),
        ),
        migrations.AlterField(
            model_name="table",
            name="kind",
            field=models.CharField(
                blank=True, choices=[("mini", "mini"), ("midi", "midi"), ("full", "full")], max_length=8
            ),
        ),
        migrations.AddIndex(
            model_name="bet",
            index=models.Index(
                condition=models.Q(("chip_set", "rolling"), ("coupon_minor__gt", 0), _connector="OR"),
                fields=["hand"],
                name="premium_bets",
            ),
        ),
        migrations.AddIndex(
            model_name="marker",
            index=models.Index(fields=["old_key"], name="marker_by_old_number"),
        ),
        migrations.AddIndex(
            model_name="patron",
            index=models.Index(fields=["born_on"], name="patron_by_birth"),
        ),
        migrations.AddIndex(
            model_name="patron",
            index=models.Index(fields=["document_key"], name="patron_by_document"),
        ),
        migrations.AddIndex(
            model_name="patron",
            index=models.Index(fields=["name_stem"], name="patron_by_name_stem"),
        ),
        migrations.AddIndex(
            model_name="patron",
            index=models.Index(
                models.Func(
                    "key",
                    output_field=models.TextField(),
                    template="ltrim(replace(replace(%(expressions)s, '-', ''), ' ', ''), '0')",
                ),
                name="patron_by_card_stem",
            ),
        ),
        migrations.AddIndex(
            model_name="shoe",
            index=models.Index(fields=["table", "first_day"], name="shoe_by_day"),
        ),
        migrations.AddIndex(
            model_name="shoe",
            index=models.Index(fields=["first_day"], name="latest_shoes"),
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
        migrations.AddConstraint(
            model_name="box",
            constraint=models.UniqueConstraint(fields=("table", "number", "revision"), name="one_box_per_number"),
        ),
        migrations.AddConstraint(
            model_name="boxcount",
            constraint=models.UniqueConstraint(fields=("box", "attempt", "revision"), name="one_count_per_attempt"),
        ),
        migrations.AddConstraint(
            model_name="marker",
            constraint=models.UniqueConstraint(fields=("number", "revision"), name="one_marker_per_number"),
        ),
        migrations.AddConstraint(
            model_name="shoeend",
            constraint=models.UniqueConstraint(fields=("shoe", "revision"), name="shoe_ends_once"),
        ),
        migrations.AddConstraint(
            model_name="slip",
            constraint=models.UniqueConstraint(fields=("kind", "number", "revision"), name="one_slip_per_number"),
        ),
        migrations.AddConstraint(
            model_name="traycount",
            constraint=models.UniqueConstraint(
                condition=models.Q(("closes_box", True)), fields=("box", "revision"), name="box_closes_once"
            ),
        ),
        migrations.AddField(
            model_name="approvalrequest",
            name="patron",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="tables.patron"
            ),
        ),
        migrations.AddField(
            model_name="approvaldecision",
            name="request",
            field=models.OneToOneField(
                on_delete=django.db.models.deletion.PROTECT, related_name="decision", to="tables.approvalrequest"
            ),
        ),
        migrations.AddField(
            model_name="exclusion",
            name="patron",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="exclusions", to="tables.patron"
            ),
        ),
        migrations.AddField(
            model_name="frontmoneyslip",
            name="patron",
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name="+", to="tables.patron"),
        ),
        migrations.AddField(
            model_name="helddecision",
            name="result",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="ledger.entry",
            ),
        ),
        migrations.AddField(
            model_name="heldentry",
            name="keyed_by",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="heldentry",
            name="patron",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="tables.patron",
            ),
        ),
        migrations.AddField(
            model_name="heldentry",
            name="sent_by",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="heldentry",
            name="table",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="held_entries",
                to="tables.table",
            ),
        ),
        migrations.AddField(
            model_name="helddecision",
            name="held",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="decisions",
                to="tables.heldentry",
            ),
        ),
        migrations.AddField(
            model_name="importpart",
            name="book",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="ledger.book"
            ),
        ),
        migrations.AddField(
            model_name="importpart",
            name="of_import",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="parts", to="tables.import"
            ),
        ),
        migrations.AddField(
            model_name="importpart",
            name="undoes",
            field=models.OneToOneField(
                null=True, on_delete=django.db.models.deletion.PROTECT, related_name="undoing", to="tables.importpart"
            ),
        ),
        migrations.AddField(
            model_name="importstep",
            name="of_import",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="steps", to="tables.import"
            ),
        ),
        migrations.AddField(
            model_name="lookalike",
            name="other",
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name="+", to="tables.patron"),
        ),
        migrations.AddField(
            model_name="lookalike",
            name="patron",
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name="+", to="tables.patron"),
        ),
        migrations.AddField(
            model_name="merge",
            name="into",
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name="+", to="tables.patron"),
        ),
        migrations.AddField(
            model_name="merge",
            name="patron",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="merges", to="tables.patron"
            ),
        ),
        migrations.AddField(
            model_name="pastday",
            name="table",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name="past_days", to="tables.table"
            ),
        ),
        migrations.AddField(
            model_name="pitcall",
            name="answered_by",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="pitcall",
            name="patron",
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name="+", to="tables.patron"),
        ),
        migrations.AddField(
            model_name="pitcall",
            name="table",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="tables.table",
            ),
        ),
        migrations.AddField(
            model_name="rating",
            name="moved_from",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="tables.rating",
            ),
        ),
        migrations.AddField(
            model_name="rating",
            name="patron",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.PROTECT, related_name="ratings", to="tables.patron"
            ),
        ),
        migrations.AddField(
            model_name="rating",
            name="table",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name="ratings", to="tables.table"
            ),
        ),
        migrations.AddField(
            model_name="buyin",
            name="rating",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.PROTECT, related_name="buy_ins", to="tables.rating"
            ),
        ),
        migrations.AddField(
            model_name="trip",
            name="patron",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="trips", to="tables.patron"
            ),
        ),
        migrations.AddField(
            model_name="roll",
            name="trip",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="rolls", to="tables.trip"
            ),
        ),
        migrations.AddField(
            model_name="tripsettlement",
            name="trip",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="settlements", to="tables.trip"
            ),
        ),
        migrations.AddConstraint(
            model_name="heldentry",
            constraint=models.UniqueConstraint(fields=("table", "key"), name="held_once"),
        ),
        migrations.AddConstraint(
            model_name="helddecision",
            constraint=models.UniqueConstraint(fields=("held", "outcome"), name="each_outcome_once"),
        ),
        migrations.AddIndex(
            model_name="importpart",
            index=models.Index(fields=["book", "last_sequence"], name="import_part_by_sequence"),
        ),
        migrations.AddConstraint(
            model_name="merge",
            constraint=models.UniqueConstraint(
                condition=models.Q(("undone_by", None)), fields=("patron",), name="merged_once"
            ),
        ),
        migrations.AddConstraint(
            model_name="pastday",
            constraint=models.UniqueConstraint(fields=("table", "day", "revision"), name="one_past_day_per_table"),
        ),
        migrations.AddIndex(
            model_name="pitcall",
            index=models.Index(condition=models.Q(("answered_by", None)), fields=["called_at"], name="pit_call_open"),
        ),
        migrations.AddIndex(
            model_name="rating",
            index=models.Index(fields=["table", "started_at"], name="rating_by_start"),
        ),
        migrations.AddIndex(
            model_name="rating",
            index=models.Index(fields=["started_at"], name="latest_ratings"),
        ),
        migrations.AddIndex(
            model_name="rating",
            index=models.Index(condition=models.Q(("ended_at", None)), fields=["table"], name="rating_open"),
        ),
        migrations.RunPython(find_when_limits_were_set, migrations.RunPython.noop),
        migrations.RunPython(fill_name_stems, migrations.RunPython.noop),
    ]
