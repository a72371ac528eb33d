"""A release, its original and its control as frames that Anonymeter reads rightly."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from privgrain.audit.align.column_matching import match_columns
from privgrain.audit.settings import Settings
from privgrain.seeds import generator
from privgrain.table.column import Column, Grain, concat_columns
from privgrain.table.table import Table


@dataclass(frozen=True, eq=False)
class Frames:
    """The release, original and control, with the same dtypes, plain names, no NaN and a row a person."""

    release: pd.DataFrame
    original: pd.DataFrame
    control: pd.DataFrame
    columns: dict[str, list[str]]
    """Each real column's names in the frames: its values, then for numbers with gaps a flag of those."""
    unread: bool
    """Whether the release has generalized cells, or anything else that Anonymeter cannot make use of."""

    @classmethod
    def of(cls, release: Table, original: Table, control: Table, settings: Settings) -> "Frames":
        match = match_columns(release, original)
        original, control = (_row_each(table, settings) for table in (original, control))
        names = [n for n in match.release.names if original[n].kind.learnable and n != settings.person]
        tables = match.release, original, match_columns(control, original).release
        cells: dict[str, np.ndarray] = {}
        columns = {}
        for number, name in enumerate(names):
            parts = _plain(concat_columns([table[name] for table in tables]))
            columns[name] = [f"c{number}", f"c{number}gap"][: len(parts)]
            cells |= dict(zip(columns[name], parts, strict=True))
        whole, ends = pd.DataFrame(cells), np.cumsum([0, *map(len, tables)])
        released, real, held_out = (whole[ends[at] : ends[at + 1]].reset_index(drop=True) for at in range(3))
        blurred = any(_blurred(match.release[name]) - _blurred(original[name]) for name in names)
        return cls(released, real, held_out, columns, blurred or bool(match.doubts))

    def among(self, names: Iterable[str] | None) -> list[str]:
        """The frames' names for those of the real columns that they have. None asks for all."""
        return [name for name in self.columns if names is None or name in names]

    def spelled(self, names: Iterable[str]) -> list[str]:
        return [part for name in names for part in self.columns[name]]


def _row_each(table: Table, settings: Settings) -> Table:
    if settings.person is None:
        return table
    shuffled = generator(settings.seed, "Anonymeter's people").permutation(len(table))
    return table.take(shuffled[np.unique(table[settings.person].codes[shuffled], return_index=True)[1]])


def _plain(column: Column) -> list[np.ndarray]:
    """A category as a code. An interval as its middle, or its one bound; a gap as the median, flagged."""
    if not column.kind.ordered:
        missing = column.entry_grains() == Grain.MISSING
        return [
            np.char.add("v", np.where(missing, -1, np.arange(column.entry_count)).astype(str))[column.codes]
        ]
    bounds = pd.DataFrame(np.column_stack(column.entry_bounds())).replace([-np.inf, np.inf], np.nan)
    numbers = bounds.mean(axis=1).to_numpy()[column.codes]
    if not (gaps := np.isnan(numbers)).any():
        return [numbers]
    filling = 0.0 if gaps.all() else np.median(numbers[~gaps])
    return [np.where(gaps, filling, numbers), np.where(gaps, "gap", "known")]


def _blurred(column: Column) -> set[str]:
    grains = column.entry_grains()[len(column.values) :]
    return {s.label for s, grain in zip(column.sets, grains, strict=True) if grain == Grain.GENERALIZED}
