"""Notes for the user. They are Python warnings, which a command prints and an asset logs."""

import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

_PACKAGES = ("privgrain", "dagster_project", "contextlib")


class PrivgrainWarning(UserWarning):
    """Something was assumed, left out or skipped. The message holds no person's value."""


def warn(notes: Iterable[str]) -> None:
    """Each warning points at the nearest line of the caller's own code."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").partition(".")[0] in _PACKAGES:
        frame, level = frame.f_back, level + 1
    for note in notes:
        warnings.warn(note, PrivgrainWarning, stacklevel=level)


@contextmanager
def notes_shown_by(show: Callable[[str], object]) -> Iterator[None]:
    """Within the block, each note goes to `show` as plain text. Other warnings are shown as usual."""
    with warnings.catch_warnings(action="always", category=PrivgrainWarning):
        usual = warnings.showwarning

        def showwarning(message: Warning | str, category: type[Warning], *rest: Any, **more: Any) -> None:
            if issubclass(category, PrivgrainWarning):
                show(str(message))
            else:
                usual(message, category, *rest, **more)

        warnings.showwarning = showwarning
        yield
