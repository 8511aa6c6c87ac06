"""A month in each of its formats."""

import csv
import io
from decimal import Decimal

import pytest
from openpyxl import load_workbook
from pypdf import PdfReader

from tests.support.cast import run
from tests.support.month_end import month_end, net_debits


@pytest.fixture
def file(closed_march):
    def fetch(form):
        answer = closed_march.auditor.client.get("/api/v1/reports/months/2026-03/file", {"format": form})
        assert "2026-03." in answer["Content-Disposition"]
        return answer.content

    return fetch


def test_the_text_and_the_pdf_have_every_table(file):
    text = run("month_end", "2026-03")
    pdf = " ".join(page.extract_text() for page in PdfReader(io.BytesIO(file("pdf"))).pages)

    assert file("text").decode() == text
    for words in (
        *("Win by game", "Less credit issued", "1,629.00", "10% above 1,000.00", "112.90", "Markers rolled forward"),
        *("Commission rolled forward", "Debts by age", "=P1002", "4100", "Closed by auditor", "files nothing"),
    ):
        assert (words in text, words in pdf) == (True, True), words


def test_the_workbook_and_the_csv_have_numbers_and_no_formula(file):
    book, lines = load_workbook(io.BytesIO(file("xlsx"))), csv.DictReader(file("csv").decode().splitlines())
    cells = {(line["section"], line["row"], line["column"]): line["value"] for line in lines}

    assert list(book["Tax worksheet"].values)[1:3] == [("Counted win", 1779), ("Less credit issued", -1000)]
    assert (book["Debts by patron"]["A2"].value, book["Debts by patron"]["A2"].data_type) == ("=P1002", "s")
    assert cells["Tax", "Total", "Tax"] == "112.90"
    assert cells["Debts by patron", "'=P1002", "31-90 days"] == "700.00"
    assert cells["Markers rolled forward", "Repaid", "Amount"] == "-850.00"


def test_the_journal_file_balances_and_is_the_sum_of_the_daily_ones(file):
    lines = list(csv.DictReader(file("journal").decode().splitlines()))
    daily = csv.DictReader(run("journal", "--from", "2026-03-01", "--to", "2026-03-31").splitlines())

    assert net_debits(lines) == net_debits(month_end("2026-03")["journal"])
    assert {line["reference"] for line in lines} == {"pitbook-2026-03"}
    assert sum(Decimal(line["debit"]) for line in lines) == sum(Decimal(line["credit"]) for line in lines) == 58880
    assert sum(Decimal(line["credit"]) for line in daily if line["gl_account"] == "4100") == 1800
