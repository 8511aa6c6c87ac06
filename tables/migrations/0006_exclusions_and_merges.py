from typing import Any

import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

from tables.patrons.identity import name_stem


def fill_name_stems(apps: Any, schema_editor: Any) -> None:
    patrons = apps.get_model("tables", "Patron").objects
    stems = [(name_stem(name), pk) for pk, name in patrons.exclude(name="").values_list("pk", "name")]
    with schema_editor.connection.cursor() as cursor:
        cursor.executemany("UPDATE tables_patron SET name_stem = %s WHERE id = %s", stems)


class Migration(migrations.Migration):
    dependencies = [
        ("tables", "0005_people"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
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
            name="PitCall",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "wanted",
                    models.CharField(
                        choices=[("seat", "a seat"), ("rating", "a rating"), ("chips", "chips"), ("credit", "credit")],
                        max_length=8,
                    ),
                ),
                ("called_at", models.DateTimeField()),
            ],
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
            name="name_stem",
            field=models.TextField(blank=True, db_default="", default=""),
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
        migrations.AddField(
            model_name="exclusion",
            name="patron",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="exclusions", to="tables.patron"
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
        migrations.AddConstraint(
            model_name="merge",
            constraint=models.UniqueConstraint(
                condition=models.Q(("undone_by", None)), fields=("patron",), name="merged_once"
            ),
        ),
        migrations.AddIndex(
            model_name="pitcall",
            index=models.Index(condition=models.Q(("answered_by", None)), fields=["called_at"], name="pit_call_open"),
        ),
        migrations.RunPython(fill_name_stems, migrations.RunPython.noop),
    ]
