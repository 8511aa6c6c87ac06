"""The casino's table of the codes that a barcode scanner types for its cards."""

import re
from collections.abc import Mapping

from casino.core.errors import Malformed, quoted
from tables.baccarat import parse_card

MOST_CODES = 1000
# One character alone could not be told from a key that the dealer pressed.
_CODE = re.compile(r"[!-~]{2,32}")


def parse_scanner_codes(text: str) -> dict[str, str]:
    """Read pairs like `0113=Kh`, split by spaces, commas or lines. Codes are kept in capitals, and cards as `Kh`."""
    codes: dict[str, str] = {}
    for pair in text.replace(",", " ").split():
        typed, equals, card = pair.rpartition("=")
        if not equals:
            raise Malformed("invalid_setting", "Write {pair} as a code and its card, like 0113=Kh.", pair=quoted(pair))
        if not _CODE.fullmatch(typed):
            raise Malformed(
                "invalid_setting",
                "{typed} cannot be a scanner's code, which is 2 to 32 ASCII letters, digits or signs.",
                typed=quoted(typed),
            )
        if typed.upper() in codes:
            raise Malformed("invalid_setting", "The code {typed} is given twice.", typed=quoted(typed))
        codes[typed.upper()] = str(parse_card(card))
    if len(codes) > MOST_CODES:
        raise Malformed("invalid_setting", "There can be at most {most:,} scanner codes.", most=MOST_CODES)
    return codes


def scanner_codes_text(codes: Mapping[str, str]) -> str:
    return " ".join(f"{code}={card}" for code, card in sorted(codes.items()))
