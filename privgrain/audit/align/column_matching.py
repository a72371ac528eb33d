"""Which released column is which real one, and whether its cells can be read as the original's are.

An attack that cannot read a column finds nothing in it, which must not be taken for safety. So whatever is
guessed or left unread here is returned as a doubt, and a release with a doubt cannot pass.
"""

import re
from dataclasses import astuple, dataclass, replace

import numpy as np

from privgrain.audit.align.aligned_column import AlignedColumn, align, conform
from privgrain.audit.align.people import is_identifier, numbers_the_rows
from privgrain.audit.align.rounding import within_rounding
from privgrain.errors import InputError, listing
from privgrain.table.column import Column
from privgrain.table.roles import Roles
from privgrain.table.sets import Missing
from privgrain.table.table import Table

_ALIKE, _UNLIKE = 0.1, 0.5
_NOVELTY_WEIGHT = 0.15
_MOST_UNREAD = 0.02
_RARE_CATEGORY = 10
_FEWEST_ROWS = 20


@dataclass(frozen=True, eq=False)
class ColumnMatch:
    release: Table
    """The released columns that have a real one, under its name, kind and spelling, and in its order."""
    doubts: tuple[str, ...]
    unmatched_identifiers: tuple[str, ...]


def match_columns(release: Table, real: Table) -> ColumnMatch:
    """Find each released column's real one: by name, or by its values if it was renamed or moved."""
    plain = [_plain(name) for name in real.names]
    found = {column.name: column for column in release if column.name in real}
    for column in release:
        if column.name not in real and plain.count(_plain(column.name)) == 1:
            found.setdefault(real.names[plain.index(_plain(column.name))], column)
    misfits = [n for n, c in found.items() if not is_identifier(real[n]) and _distance(c, real[n]) > _UNLIKE]
    strays = [c for c in release if c not in found.values() and c.entry_count > 1]
    vacant = [column for column in real if column.name not in found or column.name in misfits]
    guesses = _by_values([*strays, *(found[name] for name in misfits)], vacant)
    # A column that has a name of its own is moved only to where it plainly belongs.
    guesses = {
        name: column
        for name, column in guesses.items()
        if column in strays or (found.get(name) is not column and _distance(column, real[name]) < _ALIKE)
    }
    found = {name: column for name, column in found.items() if column not in guesses.values()} | guesses
    if not found:
        raise InputError(
            f"{release.source} shares no column with {real.source}: it has {listing(release.names)}. "
            "Name its columns as the original does."
        )

    left = [column for column in release if column not in found.values() and not _is_empty(column)]
    identifiers = [column.name for column in left if numbers_the_rows(column)]
    doubts = []
    if guesses:
        doubts.append(
            f"The release's {listing(c.name for c in guesses.values())} were taken, from their values, to be "
            f"the original's {listing(guesses)}. Name the columns as the original does."
        )
    if unknown := [column.name for column in left if column.name not in identifiers]:
        doubts.append(
            f"The original has no {listing(unknown)}, so what the release says there was not attacked. Name "
            "each as the original does, or remove it from the release."
        )
    columns = (conform(found[column.name], column) for column in real if column.name in found)
    renamed = {column.name: name for name, column in found.items()}
    roles = Roles(*(renamed.get(name) for name in astuple(release.roles)))
    return ColumnMatch(replace(release, roles=roles).with_columns(columns), tuple(doubts), tuple(identifiers))


def unreadable(aligned: AlignedColumn) -> bool:
    """Are more cells foreign to the real values than new people, or merged rare categories, would bring?"""
    if aligned.kind.ordered:
        values = aligned.values.to_numpy()
        low, high = (values[0], values[-1]) if len(values) else (0, 0)
        far = (aligned.numbers < low - (high - low)) | (aligned.numbers > high + (high - low))
        foreign, expected = far | aligned.unexplained, 0.0
    else:
        foreign = (aligned.last < aligned.first) | aligned.unexplained
        counts = aligned.counts[:-1]
        expected = counts[counts < _RARE_CATEGORY].sum() / len(aligned.people)
    telling = ~aligned.says_nothing | aligned.unexplained
    share = foreign[aligned.rows].sum() / max(telling[aligned.rows].sum(), 1)
    if share > _MOST_UNREAD + 2 * expected:
        return True
    return aligned.kind.ordered and len(aligned.rows) >= _FEWEST_ROWS and displacement(aligned) > _UNLIKE


def displacement(aligned: AlignedColumn) -> float:
    """The share of released cells that would have to change for the column to be spread like the real one.

    It is Kolmogorov's distance for numbers and total variation for categories, with each set read in the
    way that suits it best. Blanks are left out.
    """
    first, last = (ends[aligned.rows] for ends in aligned.snapped)
    known = (last < aligned.unknown) | (first > last)
    first, last, counts = first[known], last[known], aligned.counts[:-1]
    if not len(first) or not counts.sum():
        return 0.0
    real = counts / counts.sum()

    def shares(codes: np.ndarray) -> np.ndarray:
        return np.bincount(codes, minlength=len(real)) / len(first)

    if not aligned.kind.ordered:
        return float(np.mean(first > last) + np.maximum(shares(first[first == last]) - real, 0).sum())
    too_low = np.cumsum(shares(last[first <= last]) - real)
    too_high = np.cumsum((shares(first[first <= last]) - real)[::-1])
    return float(max(too_low.max(), too_high.max()))


def _by_values(released: list[Column], real: list[Column]) -> dict[str, Column]:
    if not released or not real:
        return {}
    from scipy.optimize import linear_sum_assignment  # Slow to load, and seldom needed.

    distances = np.array([[_distance(column, other) for other in real] for column in released])
    pairs = zip(*linear_sum_assignment(distances), strict=True)
    return {real[j].name: released[i] for i, j in pairs if _fits(released[i], real[j])}


def _fits(released: Column, real: Column) -> bool:
    aligned = within_rounding(align(released, real))
    return not unreadable(aligned) and displacement(aligned) < _UNLIKE and not aligned.says_nothing.all()


def _distance(released: Column, real: Column) -> float:
    """Columns that are spread alike are told apart by how many of their very values they share."""
    if _is_empty(released):
        return 0.0
    aligned = within_rounding(align(released, real))
    novel = (aligned.last < aligned.first) | aligned.unexplained
    return max(
        displacement(aligned), float(aligned.unexplained[aligned.rows].mean())
    ) + _NOVELTY_WEIGHT * float(novel[aligned.rows].mean())


def _is_empty(column: Column) -> bool:
    return not len(column.values) and all(isinstance(cell, Missing) for cell in column.sets)


def _plain(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.casefold())
