"""Choosing a font for each character of a PDF, because ReportLab silently drops one that its font lacks."""

import logging
import os
import re
import subprocess
from functools import cache, lru_cache
from itertools import groupby
from typing import NamedTuple
from xml.sax.saxutils import escape

from django.conf import settings
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFError, TTFont

REGULAR, BOLD = "Helvetica", "Helvetica-Bold"
# ReportLab embeds only TrueType outlines, so Noto CJK and colour fonts are of no use.
_FONT_PATTERN = "sans-serif:fontformat=TrueType:color=false"

logger = logging.getLogger(__name__)


class Run(NamedTuple):
    font: str
    text: str


@cache
def _installed() -> list[str]:
    """Return the machine's TrueType files, in fontconfig's order of preference."""
    command = ["fc-match", "--sort", "--format=%{fontformat} %{file}\n", _FONT_PATTERN]
    try:
        listing = os.fsdecode(subprocess.check_output(command))
    except (OSError, subprocess.CalledProcessError) as error:
        logger.warning("Fonts cannot be listed (%s). Install fontconfig, or set PITBOOK_PDF_FONTS.", error)
        return []
    return re.findall(r"^TrueType (.+)", listing, re.MULTILINE)


@cache
def _load(path: str) -> tuple[str, frozenset[int]]:
    """Register a font, and return its name and the characters that it has."""
    name = f"fallback-{len(pdfmetrics.getRegisteredFontNames())}"
    try:
        font = TTFont(name, path)
    except (TTFError, OSError) as error:
        logger.warning("The font %s cannot be used in a PDF: %s", path, error)
        return name, frozenset()
    pdfmetrics.registerFont(font)
    # ReportLab's map back to text is right only for the first 65,536 code points.
    return name, frozenset(code for code, glyph in font.face.charToGlyph.items() if glyph and code <= 0xFFFF)


@lru_cache(maxsize=4096)
def _font_for(text: str, paths: tuple[str, ...]) -> str | None:
    codes = set(map(ord, text))
    return next((name for name, characters in map(_load, paths) if codes <= characters), None)


def _is_built_in(text: str) -> bool:
    return len(text.encode("cp1252", "ignore")) == len(text)


def runs(text: str, base: str = REGULAR) -> list[Run]:
    """Split text into runs of one font each. A character that no font has is spelt `[U+XXXX]`."""
    if _is_built_in(text):
        return [Run(base, text)]
    paths = (*settings.PITBOOK_PDF_FONTS, *_installed())
    fonts = ((base if _is_built_in(each) else _font_for(each, paths), each) for each in text)
    spelt = ((font, each) if font else (base, f"[U+{ord(each):04X}]") for font, each in fonts)
    return [Run(font, "".join(part for _, part in parts)) for font, parts in groupby(spelt, key=lambda pair: pair[0])]


def width(text: str, size: float, base: str = REGULAR) -> float:
    return sum(pdfmetrics.stringWidth(run.text, run.font, size) for run in runs(text, base))


def markup(text: str, base: str = REGULAR) -> str:
    """Return the escaped markup with which a `Paragraph` shows this text."""
    return "".join(f'<font name="{run.font}">{escape(run.text)}</font>' for run in runs(text, base))
