"""The audit trail, which is the ledger's entries."""

from typing import Any

from django.db.models import OuterRef, Prefetch, QuerySet, Subquery
from rest_framework import serializers

from casino.api.fields import DayField, MomentField, MoneyField, Paging, newest_first
from casino.api.operations import Routes
from casino.staff.accounts import find_staff
from casino.staff.models import User
from casino.staff.roles import May
from ledger import models
from tables.patrons.mentions import put_cards_in_memos
from tables.transaction import find_table

routes = Routes("Audit trail")


class Transfer(serializers.Serializer):
    debit = serializers.CharField(source="debit.kind")
    debit_account = serializers.IntegerField(source="debit_id")
    credit = serializers.CharField(source="credit.kind")
    credit_account = serializers.IntegerField(source="credit_id")
    amount = MoneyField(source="amount_minor")


class Entry(serializers.Serializer):
    id = serializers.IntegerField(help_text="Also the id of its hand, count, slip or position.")
    table = serializers.CharField(source="book.table.code", allow_null=True)
    sequence = serializers.IntegerField()
    kind = serializers.CharField()
    by = serializers.CharField(source="actor", allow_null=True)
    dealer = serializers.CharField(source="custodian", allow_null=True)
    occurred_at = MomentField()
    recorded_at = MomentField()
    gaming_day = DayField()
    shift = serializers.CharField()
    memo = serializers.CharField(help_text="The reason given, or what happened.")
    reverses = serializers.IntegerField(source="reverses_id", allow_null=True)
    corrects = serializers.IntegerField(
        source="corrects_id",
        allow_null=True,
        help_text="On a void, replacement or restatement: the entry as first made.",
    )
    voided_by = serializers.IntegerField(allow_null=True)
    transfers = Transfer(many=True)
    hash = serializers.SerializerMethodField()

    def get_hash(self, entry: models.Entry) -> str:
        return bytes(entry.hash).hex()


def full_entries() -> QuerySet[models.Entry]:
    transfers = Prefetch("transfers", models.Transfer.objects.select_related("debit", "credit").order_by("id"))
    void = Subquery(models.Entry.objects.filter(reverses=OuterRef("pk")).values("pk"))
    entries = models.Entry.objects.select_related("book__table", "actor", "custodian").prefetch_related(transfers)
    return entries.annotate(voided_by=void)


class EntryQuery(Paging):
    table = serializers.CharField(required=False)
    day = DayField(source="gaming_day", required=False)
    kind = serializers.CharField(required=False)
    by = serializers.CharField(required=False, help_text="A member of staff.")


class EntryList(serializers.Serializer):
    entries = Entry(many=True, help_text="Newest first.")


@routes.get("entries", may=May.SEE_BOOKS, takes=EntryQuery, answers=EntryList)
def list_entries(user: User, *, limit: int, before: int | None = None, **where: Any) -> dict[str, Any]:
    """Who did what, when and why, with the money that it moved."""
    if "table" in where:
        where["book"] = find_table(where.pop("table")).pk
    if "by" in where:
        where["actor"] = find_staff(where.pop("by"))
    return {"entries": put_cards_in_memos(newest_first(full_entries().filter(**where), limit=limit, before=before))}
