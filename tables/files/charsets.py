"""Finding a text file's encoding, from the words of baccarat in it. A few names are too little for statistics."""

import codecs
import io
import re
from typing import IO

from casino.core.errors import quoted
from tables.baccarat import BaccaratError, parse_wager
from tables.files.columns import HEADER_WORDS
from tables.files.findings import Notes, unreadable
from tables.files.limits import MEGABYTE

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
)
_LEGACY = {
    "cp1252": "Western European",
    "gb18030": "Simplified Chinese",
    "cp950": "Traditional Chinese",
    "cp932": "Japanese",
    "cp949": "Korean",
    "cp1251": "Cyrillic",
    "cp1250": "Central European",
}
_CELL_BREAKS = re.compile(rb'[,;\t"\r\n]+')
_MOST_SAMPLES = 2000
_WESTERN_TEXT = re.compile(r"[\x00-\x7f\xa0À-ÖØ-öø-ÿŠšŽžŒœŸ€£¥’‘“”–—…·°ºª«»]*")
# Other scripts, read as Windows-1252, come out as runs of accented letters.
_UNWESTERN_RUN = re.compile(r"[À-ÿ]{3}|(?<![A-Za-z])[À-ÿ£¥°ºª«»·]{2}(?![A-Za-z])|Ã[^\x00-\x7f]")
_UNDECODED = re.compile("[\udc80-\udcff]")


def choose_encoding(file: IO[bytes], chosen: str | None, notes: Notes) -> str:
    """Return the file's encoding, or UTF-8 if nothing shows it. `require_decoded` refuses what that misreads."""
    file.seek(0)
    start = file.read(4096)
    for mark, encoding in _MARKS:
        if start.startswith(mark):
            return encoding
    if chosen:
        return parse_encoding(chosen)
    if wide := _wide_encoding(start):
        return wide
    samples = _non_ascii_cells(file)
    readings = {name: cells for name in ("utf-8", *_LEGACY) if (cells := _decoded(samples, name)) is not None}
    known = {name: sum(map(_is_known_word, cells)) for name, cells in readings.items()}
    if any(known.values()):
        encoding = max(known, key=known.__getitem__)
    elif "utf-8" not in readings and "cp1252" in readings and all(map(_looks_western, readings["cp1252"])):
        encoding = "cp1252"
    else:
        encoding = "utf-8"
    if encoding in _LEGACY:
        notes.add(
            "The file was read as {encoding} ({script}); --encoding names another",
            encoding=encoding,
            script=_LEGACY[encoding],
        )
    return encoding


def parse_encoding(name: str) -> str:
    try:
        io.TextIOWrapper(io.BytesIO(), name)
    except (LookupError, ValueError):
        raise unreadable(
            "{name} is not an encoding; write it like utf-8, cp1252, gbk or big5.", name=quoted(name)
        ) from None
    return name


def require_decoded(text: str) -> None:
    """Refuse text in which some bytes could not be read, showing what they might mean."""
    if _UNDECODED.search(text):
        raw = text.encode(errors="surrogateescape")
        guesses = [f"{quoted(cells[0])} with --encoding {name}" for name in _LEGACY if (cells := _decoded({raw}, name))]
        advice = f"It reads as {', '.join(guesses)}." if guesses else "Name the file's encoding with --encoding."
        raise unreadable(
            "The encoding of {text} is not clear. {advice}", text=quoted(raw.decode(errors="replace")), advice=advice
        )


def _wide_encoding(start: bytes) -> str | None:
    """Recognise UTF-16 and UTF-32 by the zero bytes that digits and separators leave at regular places."""
    zeros = tuple(start[place::4].count(0) > len(start) / 12 for place in range(4))
    return {
        (False, True, False, True): "utf-16-le",
        (True, False, True, False): "utf-16-be",
        (False, True, True, True): "utf-32-le",
        (True, True, True, False): "utf-32-be",
    }.get((zeros[0], zeros[1], zeros[2], zeros[3]))


def _non_ascii_cells(file: IO[bytes]) -> set[bytes]:
    file.seek(0)
    cells: set[bytes] = set()
    unfinished = b""
    while len(cells) < _MOST_SAMPLES and len(unfinished) < MEGABYTE and (block := file.read(MEGABYTE)):
        block = unfinished + block
        *whole, unfinished = _CELL_BREAKS.split(block[-1024:] if block.isascii() else block)
        cells.update(cell for cell in whole if not cell.isascii())
    return cells if unfinished.isascii() or len(cells) >= _MOST_SAMPLES else cells | {unfinished}


def _decoded(cells: set[bytes], encoding: str) -> list[str] | None:
    try:
        return [cell.decode(encoding) for cell in cells]
    except UnicodeDecodeError:
        return None


def _is_known_word(cell: str) -> bool:
    for word in cell.split("|"):
        # A side bet's name is matched without its symbols, which a wrong encoding may leave plain letters between.
        if word.strip().isalnum() and not word.isascii():
            try:
                return word.strip() in HEADER_WORDS or bool(parse_wager(word))
            except BaccaratError:
                continue
    return False


def _looks_western(cell: str) -> bool:
    return bool(_WESTERN_TEXT.fullmatch(cell)) and not _UNWESTERN_RUN.search(cell)
