"""Sending files through the pages that import them."""

import io
import re
from html import unescape
from urllib.parse import quote, unquote

from django.core.files.uploadedfile import SimpleUploadedFile
from openpyxl import Workbook


def check(reader, content, kind="", *, name="file.csv", page=None):
    """The page that a file's check gives. `kind` is that of its records, or empty for a hand log."""
    page = page or reader.open(f"/floor/import/{kind}".rstrip("/"))
    return reader.send(page, file=SimpleUploadedFile(name, content.encode() if isinstance(content, str) else content))


def bring_in(reader, content, kind="", **options):
    page = reader.send(check(reader, content, kind, **options), store="all", ticked="on")
    assert "Imported " in page.text, page.text
    return page


def read_as(fields):
    """What a form sends to read each column, by its title, as a field. `-` waves it through."""
    return {f"column:{quote(title, safe='')}": field for title, field in fields.items()}


def understood(page):
    """What the page shows each column to be read as."""
    lists = re.findall(r'<select name="column:([^"]*)".*?selected>(.*?)</option>', page.html, re.DOTALL)
    return {unquote(title): unescape(label) for title, label in lists}


def workbook(**sheets):
    book, out = Workbook(), io.BytesIO()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(out)
    return out.getvalue()
