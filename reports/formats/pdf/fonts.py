"""Printing any name. ReportLab silently drops a character that its font lacks, so each gets a font that has it."""

import logging
from functools import cache, lru_cache
from itertools import groupby
from pathlib import Path
from typing import NamedTuple
from xml.sax.saxutils import escape

from django.conf import settings
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFError, TTFont

REGULAR, BOLD = "Helvetica", "Helvetica-Bold"
_FOLDERS = (
    "/usr/share/fonts",
    "/usr/local/share/fonts",
    "/System/Library/Fonts",
    "/Library/Fonts",
    "/mnt/c/Windows/Fonts",
)
# TrueType outlines only: ReportLab cannot embed Noto CJK's PostScript ones.
_USUAL_FILES = (
    *("DejaVuSans.ttf", "wqy-microhei.ttc", "wqy-zenhei.ttc", "DroidSansFallbackFull.ttf", "uming.ttc"),
    *("Arial Unicode.ttf", "STHeiti Light.ttc", "arial.ttf", "msyh.ttc", "malgun.ttf"),
)

logger = logging.getLogger(__name__)


class Run(NamedTuple):
    font: str
    text: str


@cache
def _installed() -> list[str]:
    found = {path.name: str(path) for folder in _FOLDERS for path in Path(folder).rglob("*.tt[fc]")}
    return [found[name] for name in _USUAL_FILES if name in found]


@cache
def _load(path: str) -> tuple[str, frozenset[int]]:
    """The name under which a font is registered, and the characters that it has."""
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
    """Text in as few fonts as can show it. A character that none has is spelt `[U+XXXX]`."""
    if _is_built_in(text):
        return [Run(base, text)]
    paths = (*settings.PITBOOK_PDF_FONTS, *_installed())
    fonts = ((base if _is_built_in(each) else _font_for(each, paths), each) for each in text)
    spelt = ((font, each) if font else (base, f"[U+{ord(each):04X}]") for font, each in fonts)
    return [Run(font, "".join(part for _, part in parts)) for font, parts in groupby(spelt, key=lambda pair: pair[0])]


def width(text: str, size: float, base: str = REGULAR) -> float:
    return sum(pdfmetrics.stringWidth(run.text, run.font, size) for run in runs(text, base))


def markup(text: str, base: str = REGULAR) -> str:
    """For a `Paragraph`, to which it stays text."""
    return "".join(f'<font name="{run.font}">{escape(run.text)}</font>' for run in runs(text, base))
