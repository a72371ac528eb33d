"""Errors whose messages are safe to show and to log."""

import re
import traceback
from collections.abc import Iterable
from pathlib import Path

# A path made of a URL has lost one of its two slashes. A port and a database that end a word are no password.
_PASSWORD = re.compile(
    r"(?i)(\w\w:/+[^\s:/]*:(?!PASSWORD@|\d+(?:/[^\s@]*)?:?\s)).*(?=@)|((?:password|pwd)\s*=)\s*\S+"
)


class InputError(ValueError):
    """Bad input or usage. The message gives the place, the cause and the remedy, and no person's value."""

    def __init__(self, *message: object) -> None:
        # A database's URL may have been given where a path or a name belongs.
        super().__init__(*(without_passwords(x) if isinstance(x, str) else x for x in message))


class DamagedFile(InputError):
    """A file in the home that cannot be read."""

    @classmethod
    def at(cls, path: Path) -> "DamagedFile":
        return cls(f"{path} is damaged. Run `privgrain repair`.")


class RiskLimitNotMet(RuntimeError):
    """There is nothing to give, since it could not be shown to be safe enough. A command exits with 1."""


class WorkFailed(RuntimeError):
    """Work that crashed, hung or ran out of memory. The message says which, and holds no person's value."""


def without_passwords(text: str) -> str:
    return _PASSWORD.sub(r"\1\2***", text)


def without_values(error: Exception) -> str:
    """Other libraries quote values in their errors, so of those only the type and the place are kept."""
    place = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__} in {place.name}, {Path(place.filename).name}:{place.lineno}"


def listing(names: Iterable[object], limit: int = 12) -> str:
    """Quoted names for a message, cut short when there are many."""
    quoted = [f'"{name}"' for name in names]
    shown = ", ".join(quoted[:limit])
    return shown if len(quoted) <= limit else f"{shown} and {len(quoted) - limit} more"
