"""The dealer's console."""

from django.http import HttpResponse
from django.shortcuts import render

from casino.pit.access import PageRequest, page
from casino.staff.api.access import DEALERS
from tables.desk import find_table
from tables.models import Table


@page(DEALERS)
def choose_table(request: PageRequest) -> HttpResponse:
    tables = Table.objects.exclude(box=None).select_related("dealer").order_by("key")
    return render(request, "pit/choose_table.html", {"tables": tables})


@page(DEALERS)
def console(request: PageRequest, code: str) -> HttpResponse:
    return render(request, "pit/console.html", {"table": find_table(code)})
