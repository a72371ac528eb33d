"""Results go to stdout; notes, progress and errors go to stderr. Users' text is never markup."""

import re
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import NoReturn

from privgrain.errors import without_passwords

NOT_SHOWN_SAFE = 1
BAD_INPUT = 2
SOME_STEPS_FAILED = 3
SECONDS_PER_LINE = 10

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def say(text: str = "") -> None:
    print(_harmless(text))


def note(*messages: str) -> None:
    for message in messages:
        print(_harmless(message), file=sys.stderr)


def fail(message: str, code: int = BAD_INPUT) -> NoReturn:
    note(f"Error: {without_passwords(message)}")
    sys.exit(code)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], decimals: int | None = 3) -> None:
    """Aligned columns, never cut to the terminal's width."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    body = [list(row) for row in rows]
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for position, name in enumerate(header):
        numeric = any(isinstance(row[position], int | float) for row in body)
        table.add_column(Text(_harmless(name)), justify="right" if numeric else "left")
    for row in body:
        table.add_row(*(Text(_cell(value, decimals)) for value in row))
    Console(width=100_000).print(table)


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[int, int], None]]:
    """Yields what to call with the steps done and all steps. The bar appears at its first call.

    A log or a pipe would get the bar only at the end, so it gets a line at once, and more now and then.
    """
    from rich import progress
    from rich.console import Console

    bar = progress.Progress(
        progress.TextColumn(title),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
        console=Console(stderr=True),
        redirect_stdout=False,
    )
    task, next_line = bar.add_task(title), time.monotonic()

    def on_step(done: int, total: int) -> None:
        nonlocal next_line
        bar.update(task, completed=done, total=total)
        if not bar.console.is_interactive and done < total and time.monotonic() >= next_line:
            note(f"{title}: {done} of {total} done")
            next_line = time.monotonic() + SECONDS_PER_LINE
        bar.start()

    try:
        yield on_step
    finally:
        if bar.live.is_started:
            bar.stop()


def _cell(value: object, decimals: int | None) -> str:
    if isinstance(value, float):
        return f"{value:.6g}" if decimals is None else f"{value:.{decimals}f}"
    return "" if value is None else _harmless(str(value))


def _harmless(text: str) -> str:
    """Escape sequences in a cell or a column name must not drive the terminal."""
    return _CONTROL_CHARACTERS.sub("\ufffd", text)
