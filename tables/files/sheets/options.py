"""The options that say how to read a file, for every kind of import."""

import io
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Literal

import webencodings

from casino.core.errors import quoted
from casino.core.typed_numbers import DecimalMark
from tables.files.sheets.findings import unreadable

DateOrder = Literal["dmy", "mdy", "ymd"]

# Called with a stage's name, the work done, and the work in all if that is known.
Progress = Callable[[str, int, int | None], None]


def no_progress(stage: str, done: int, total: int | None) -> None:
    """Report progress to nobody."""


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """How to read a file. An option that is None is worked out from the file, or asked for if that is unclear."""

    # Headers by field. An empty header leaves the field out.
    columns: Mapping[str, str] = field(default_factory=dict)
    # The headers of columns that are known not to matter.
    ignore: Collection[str] = ()
    date_order: DateOrder | None = None
    decimal: DecimalMark | None = None
    encoding: str | None = None
    sheet: str | None = None
    time_zone: str | None = None
    repeated_hour: Literal["first", "second"] | None = None


def parse_encoding(name: str) -> str:
    """Return Python's name for an encoding. A name such as `big5` means the wider set that Windows saves under it."""
    try:
        codec = known.codec_info.name if (known := webencodings.lookup(name)) else name
        io.TextIOWrapper(io.BytesIO(), codec)
    except (LookupError, ValueError):
        raise unreadable(
            "{name} is not an encoding; write it like utf-8, cp1252, gbk or big5.", name=quoted(name)
        ) from None
    return codec
