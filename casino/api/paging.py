"""Long lists come newest first, a page at a time."""

from typing import TypeVar

from django.db.models import Model, QuerySet
from rest_framework import serializers

from casino.api.fields import Body, IdField

Row = TypeVar("Row", bound=Model)


class Paging(Body):
    before = IdField(required=False, help_text="The last id of the previous page.")
    limit = serializers.IntegerField(default=100, min_value=1, max_value=1000)


def newest_first(rows: QuerySet[Row], *, limit: int, before: int | None = None) -> list[Row]:
    return list((rows if before is None else rows.filter(pk__lt=before)).order_by("-pk")[:limit])
