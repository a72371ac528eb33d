"""Text as UTF-8. Where the bytes are something else, charset-normalizer says what."""

import codecs
import re

from privgrain.errors import InputError

# A few accents among figures are too little to tell one code page from another, so only one is offered.
_CANDIDATES = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
# The library's default, made for prose, rejects tables that are full of symbols such as * and £.
_MOST_DISORDER = 1.0
_REMEDY = "Name its encoding with --encoding, or save it as UTF-8."
_SAMPLE_BYTES = 8192
# Control characters that neither pad nor separate cells, and what stands for bytes that do not decode.
_NO_TEXT = re.compile("[\x02-\x08\x0e-\x19\x7f\ue000-\uf8ff\ufffd]")
_MOST_STRAYS = 0.01


def as_utf8(data: bytes, source: str, encoding: str | None = None) -> tuple[bytes, tuple[str, ...]]:
    """The text without a byte-order mark, and a note if its encoding was guessed."""
    notes: tuple[str, ...] = ()
    if not encoding and not is_utf8(data):
        from charset_normalizer import from_bytes

        match = from_bytes(data, cp_isolation=_CANDIDATES, threshold=_MOST_DISORDER).best()
        if match is None:
            raise InputError(
                f"{source} is not a text file in UTF-8, UTF-16 or Windows-1252. {_REMEDY} If it holds no "
                "text, its format is not known: save the table as CSV or Parquet."
            )
        encoding = match.encoding
        if not match.bom and encoding != "utf_8":
            name = "Windows-1252" if encoding == "cp1252" else encoding.upper().replace("_", "-")
            notes = (f"{source} is not UTF-8, and was read as {name}. If that is wrong, give --encoding.",)
    try:
        data = data.decode(encoding).encode() if encoding else data
    except LookupError:
        raise InputError(f'--encoding: "{encoding}" is unknown. Try utf-8, utf-16 or cp1252.') from None
    except UnicodeError:
        raise InputError(f"{source} is not valid {encoding}. {_REMEDY}") from None
    # DOS programs end a file with Ctrl-Z.
    return data.removeprefix(codecs.BOM_UTF8).removesuffix(b"\x1a"), notes


def is_binary(data: bytes) -> bool:
    """Whether its start is no text, be it of one, two or four bytes to a character."""
    for encoding in ("latin-1", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"):
        text = data[:_SAMPLE_BYTES].decode(encoding, "replace")
        # Nearly any two bytes are some character, so wide text must also have lines and no zeros.
        plausible = encoding == "latin-1" or (re.search("[\r\n]", text) and "\0" not in text)
        if plausible and len(_NO_TEXT.findall(text)) <= 1 + _MOST_STRAYS * len(text.replace("\0", "")):
            return False
    return True


def is_utf8(data: bytes) -> bool:
    """Zero bytes are valid UTF-8, but far more often they are halves of UTF-16 characters."""
    try:
        return b"\0" not in data and (data.isascii() or bool(data.decode()))
    except UnicodeDecodeError:
        return False
