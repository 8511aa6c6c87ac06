"""Showing a CSV file's own text in each encoding that it could have, so that a person can choose. None is guessed."""

import codecs
import re
from contextlib import suppress
from itertools import combinations
from typing import NamedTuple

from django.utils.translation import gettext_lazy as _

_OFFERED = {
    "cp1252": _("Western Europe and the Americas"),
    "cp1250": _("Central Europe"),
    "cp1257": _("Baltic"),
    "cp1254": _("Turkish"),
    "cp1251": _("Cyrillic"),
    "cp1253": _("Greek"),
    "cp1255": _("Hebrew"),
    "cp1256": _("Arabic"),
    "gb18030": _("Simplified Chinese"),
    "cp950": _("Traditional Chinese"),
    "big5hkscs": _("Traditional Chinese, Hong Kong and Macau"),
    "cp932": _("Japanese"),
    "cp949": _("Korean"),
    "cp874": _("Thai"),
    "cp1258": _("Vietnamese"),
    "mac-roman": _("An older Mac"),
    "cp850": _("MS-DOS"),
    "utf-16-le": _("Unicode, from Windows"),
    "utf-16-be": _("Unicode, from other systems"),
}
_CONTROL = re.compile("[\0-\x08\x0e-\x19\x1b-\x1f]")
_LINE_ENDS, _SEPARATORS = re.compile("[\r\n]+"), re.compile('[,;\t|"]')
_FIRST_LINES, _CELLS_PER_LINE, _LONGEST_CELL = 3, 3, 40


class Preview(NamedTuple):
    encoding: str
    label: str
    cells: list[str]


def needs_an_encoding(content: bytes) -> bool:
    """Return whether a file that is no workbook is neither in UTF-8 nor marked as UTF-16."""
    return not content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) and not _lines(content, "utf-8")


def previews(content: bytes) -> list[Preview]:
    """Return the same few cells in every encoding in which the whole file is text. If there is none, it is no text.

    The cells include a line in which any two encodings differ, however far down the file it is.
    """
    if _lines(content, "latin-1"):
        # Only these lines can differ, and a long file has far fewer of them.
        content = b"\n".join(dict.fromkeys(line for line in content.splitlines() if not line.isascii()))
    readings = {encoding: lines for encoding in _OFFERED if (lines := _lines(content, encoding))}
    shown = set(range(_FIRST_LINES))
    for ours, theirs in combinations(readings.values(), 2):
        if ours != theirs and all(ours[at : at + 1] == theirs[at : at + 1] for at in shown):
            shown.add(next((at for at, (a, b) in enumerate(zip(ours, theirs, strict=False)) if a != b), 0))
    return [
        Preview(encoding, str(_OFFERED[encoding]), _cells([lines[at] for at in sorted(shown) if at < len(lines)]))
        for encoding, lines in readings.items()
    ]


def _lines(content: bytes, encoding: str) -> list[str]:
    """Return a file's lines, or none if it is not text in this encoding."""
    with suppress(UnicodeError):
        text = content.decode(encoding).rstrip("\0\x1a")
        # Almost any bytes are characters in UTF-16, but then they have no line ends.
        if not _CONTROL.search(text) and (not encoding.startswith("utf-16") or (b"\0" in content and "\n" in text)):
            return _LINE_ENDS.split(text)
    return []


def _cells(lines: list[str]) -> list[str]:
    by_line = ([cell.strip() for cell in _SEPARATORS.split(line) if not cell.isascii()] for line in lines)
    cells = [cell for cells in by_line for cell in cells[:_CELLS_PER_LINE]] or lines
    return list(dict.fromkeys(cell[:_LONGEST_CELL] for cell in cells))
