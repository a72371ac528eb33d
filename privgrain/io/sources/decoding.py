"""Text in any usual encoding, as UTF-8."""

import codecs
import re

from privgrain.errors import InputError

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
)
_PROBE_BYTES = 4096
_CONTROL = re.compile(rb"[\x01-\x08\x0e-\x19\x1c-\x1e]")
_REMEDY = "Name its encoding with --encoding, or save it as UTF-8."


def as_utf8(data: bytes, source: str, encoding: str | None = None) -> tuple[bytes, tuple[str, ...]]:
    """The text without a byte-order mark, and a note if its encoding was assumed."""
    notes: tuple[str, ...] = ()
    if encoding := encoding or _evident_encoding(data):
        data = _recoded(data, encoding, source)
    probe = data[:_PROBE_BYTES]
    if len(_CONTROL.findall(probe)) > 2 + len(probe) // 50:
        raise InputError(f"{source} is not a text file. Save the table as CSV, Excel, Parquet or ARFF.")
    if not encoding and not _is_utf8(data):
        if not _looks_western(data):
            raise InputError(f"{source} is neither UTF-8 nor Windows-1252 throughout. {_REMEDY}")
        data = _recoded(data, "cp1252", source)
        notes = (f"{source} is not UTF-8, and was read as Windows-1252. If that is wrong, give --encoding.",)
    # DOS programs end a file with Ctrl-Z.
    return data.removeprefix(codecs.BOM_UTF8).removesuffix(b"\x1a"), notes


def _evident_encoding(data: bytes) -> str | None:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    probe = data[:_PROBE_BYTES]
    even, odd = probe[0::2].count(0), probe[1::2].count(0)
    if max(even, odd) > len(probe) / 8 and min(even, odd) < max(even, odd) / 4:
        return "utf-16-le" if odd > even else "utf-16-be"
    return None


def _recoded(data: bytes, encoding: str, source: str) -> bytes:
    try:
        return data.decode(encoding).encode()
    except LookupError:
        raise InputError(f'--encoding: "{encoding}" is unknown. Try utf-8, utf-16 or cp1252.') from None
    except UnicodeError:
        raise InputError(f"{source} is not valid {encoding}. {_REMEDY}") from None


def _is_utf8(data: bytes) -> bool:
    try:
        return data.isascii() or bool(data.decode())
    except UnicodeDecodeError:
        return False


def _looks_western(data: bytes) -> bool:
    """Accents stand alone among ASCII letters. Other scripts, and damaged UTF-8, come in runs of bytes."""
    runs = [found[0] for found, _ in zip(re.finditer(rb"[\x80-\xff]+", data), range(2000), strict=False)]
    return sum(len(run) > 2 or _is_utf8(run) for run in runs) <= len(runs) / 4
