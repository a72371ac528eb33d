"""A column that bands a moment's place in the day, the week or the year, as a shift or a season does."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from privgrain.table.column import Column
from privgrain.table.sets import Floats
from privgrain.table.style import SECONDS_PER_DAY
from privgrain.table.table import Table

# A few dates, such as those of a survey's waves, would agree with a cycle by accident.
FEWEST_MOMENTS = 50
ROUND_SECONDS = 60, 900, 1800, 3600
# The second of the day, the day of the week, and the month.
PLACES: tuple[Callable[[Floats], Floats], ...] = (
    lambda days: np.round(days * SECONDS_PER_DAY) % SECONDS_PER_DAY,
    lambda days: np.floor(days) % 7,
    lambda days: np.floor(days).astype("datetime64[D]").astype("datetime64[M]").astype(np.float64) % 12,
)


@dataclass(frozen=True, eq=False)
class Bands:
    parent: str
    place: Callable[[Floats], Floats]
    edges: Floats
    results: Floats
    """Each band's number, or its category's code."""

    @classmethod
    def of(cls, child: Column, parent: Column) -> "Bands | None":
        both = parent.is_exact & child.is_exact
        if np.count_nonzero(np.bincount(parent.codes[both])) < FEWEST_MOMENTS:
            return None
        moments, cells = parent.numbers()[both], child.codes[both]
        for place in PLACES:
            keys, first, own = np.unique(place(moments), return_index=True, return_inverse=True)
            starts = 1 + np.flatnonzero(np.diff(codes := cells[first]))
            # The first band may also be the last, as the night is.
            if 0 < len(starts) <= len(child.values) and np.all(codes[own] == cells):
                results = (child.numbers()[both] if child.kind.ordered else cells)[first[[0, *starts]]]
                return cls(parent.name, place, _roundest(keys[starts - 1], keys[starts]), results)
        return None

    def predict(self, table: Table) -> Floats:
        moments = table[self.parent].numbers()
        bands = np.searchsorted(self.edges, self.place(np.nan_to_num(moments)), "right")
        return np.where(np.isnan(moments), np.nan, self.results[bands])


def _roundest(above: Floats, up_to: Floats) -> Floats:
    """A shift starts on the hour, and not when its first real row was written."""
    edges = up_to
    for step in ROUND_SECONDS:
        edges = np.where((rounded := up_to // step * step) > above, rounded, edges)
    return edges
