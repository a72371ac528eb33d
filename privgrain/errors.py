"""Errors that the user can mend."""

from collections.abc import Iterable


class InputError(ValueError):
    """Bad input or usage. The message gives the place, the cause and the remedy, and no person's value."""


def listing(names: Iterable[object], limit: int = 12) -> str:
    """Quoted names for a message, cut short when there are many."""
    quoted = [f'"{name}"' for name in names]
    shown = ", ".join(quoted[:limit])
    return shown if len(quoted) <= limit else f"{shown} and {len(quoted) - limit} more"
