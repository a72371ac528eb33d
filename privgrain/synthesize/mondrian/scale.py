"""A quasi-identifier's finest publishable bins, and how any set of them is written."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from privgrain.errors import InputError
from privgrain.synthesize.mondrian.cuts import round_cuts
from privgrain.synthesize.screening import FEWEST_HOLDERS
from privgrain.table.column import Codes, Column, value_index
from privgrain.table.hierarchy import Hierarchy
from privgrain.table.labels import interval_label, members_label, split_members
from privgrain.table.sets import WITHHELD, CellSet, Interval, Members, Missing
from privgrain.table.style import Kind, Style

MOST_SPELLED = 16

Bins = tuple[int, ...]
Cell = CellSet | str


@dataclass(frozen=True)
class Scale:
    """Bins are the intervals between `cuts`, or else `values` and then `pools`. Bin `size` is the gap.

    The gap holds whatever no bin does. A scale names no rare value, so it can be handed on.
    """

    name: str
    kind: Kind
    gap: Missing
    cuts: tuple[float, ...] = ()
    values: tuple[str, ...] = ()
    pools: tuple[str, ...] = ()
    """Labels of the hierarchy, the narrowest first. Each is a bin for its group's rare values."""
    groups: tuple[tuple[str, Bins], ...] = ()
    """Labels of the hierarchy with their bins, the narrowest first."""

    @classmethod
    def of(cls, column: Column, hierarchy: Hierarchy | None) -> "Scale":
        counts = column.entry_counts()[: len(column.values)]
        only = column.sets[0] if len(column.sets) == 1 else None
        gap = only if isinstance(only, Missing) else WITHHELD
        if column.kind.ordered:
            return cls(column.name, column.kind, gap, round_cuts(column))
        common = counts >= FEWEST_HOLDERS
        groups = _showable(column, hierarchy)
        held = {group.label: group.contains(column.values) for group in groups}
        pools, left = [], ~common
        for group in groups:
            if (left & held[group.label]).any():
                pools.append(group)
                left = left & ~held[group.label]
        values = tuple(column.values[common])

        def bins(group: Members) -> Bins:
            members = set(group.members)
            inside = [*held[group.label][common], *(members.issuperset(pool.members) for pool in pools)]
            return tuple(np.flatnonzero(inside).tolist())

        return cls(
            column.name,
            column.kind,
            WITHHELD if left.any() else gap,
            values=values,
            pools=tuple(pool.label for pool in pools),
            groups=tuple((group.label, found) for group in groups if (found := bins(group))),
        )

    @property
    def size(self) -> int:
        return len(self.cuts) + 1 if self.kind.ordered else len(self.values) + len(self.pools)

    def meanings(self, hierarchy: Hierarchy | None, source: str) -> dict[str, Members]:
        """What each label stands for: the hierarchy's group, or without one the members named here."""
        given, found, first_pool = _groups(hierarchy), {}, len(self.values)
        for label, bins in self.groups:
            pools = (given.get(self.pools[b - first_pool]) for b in bins if b >= first_pool)
            needed = {self.values[b] for b in bins if b < first_pool}
            needed.update(member for pool in pools if pool for member in pool.members)
            found[label] = given.get(label) or Members(label, tuple(sorted(needed)))
            if not needed.issubset(found[label].members):
                raise InputError(
                    f'{source}, column "{self.name}": its hierarchy groups values otherwise than the recipe. '
                    "Give the hierarchies that the recipe was made with."
                )
        return found

    def locate(self, column: Column, meanings: Mapping[str, Members]) -> Codes:
        """Each cell's bin."""
        if self.kind.ordered:
            bins = np.searchsorted(self.cuts, column.values.to_numpy(), side="right")
        else:
            bins = value_index(self.kind, list(self.values)).get_indexer(column.values)
            for position, label in enumerate(self.pools, len(self.values)):
                bins[(bins < 0) & meanings[label].contains(column.values)] = position
            bins[bins < 0] = self.size
        return np.append(bins, np.full(len(column.sets), self.size))[column.codes]

    def cell(self, bins: Bins, meanings: Mapping[str, Members]) -> Cell:
        """The narrowest cell that allows all these bins. The gap comes alone or not at all."""
        if bins == (self.size,):
            return self.gap
        if len(bins) == 1 and bins[0] < len(self.values):
            return self.values[bins[0]]
        if self.kind.ordered:
            return WITHHELD if len(bins) == self.size else self._interval(bins[0], bins[-1])
        if self.groups:
            wanted = set(bins)
            return next((meanings[label] for label, held in self.groups if wanted.issubset(held)), WITHHELD)
        if len(bins) > min(MOST_SPELLED, self.size - 1):
            return WITHHELD
        members = tuple(self.values[b] for b in bins)
        return Members(members_label(members), members)

    def _interval(self, first: int, last: int) -> Interval:
        edges = (-math.inf, *self.cuts, math.inf)
        ends = edges[first], edges[last + 1]
        low, high = (None if math.isinf(end) else spelled(self.kind, end) for end in ends)
        return Interval.between(interval_label(low, high, high_open=True), *ends, high_open=True)


def spelled(kind: Kind, bound: float) -> str:
    return Style().spell(kind, pd.Index([bound], dtype=float))[0].as_py()


def _groups(hierarchy: Hierarchy | None) -> dict[str, Members]:
    levels = hierarchy.levels if hierarchy else ()
    return {group.label: group for level in levels for group in level.groups if isinstance(group, Members)}


def _showable(column: Column, hierarchy: Hierarchy | None) -> list[Members]:
    """Groups that several people are in, and whose label neither is a value nor spells a rare one."""
    counts = column.entry_counts()[: len(column.values)]
    values, rare = set(column.values), set(column.values[counts < FEWEST_HOLDERS])
    found = [
        group
        for label, group in _groups(hierarchy).items()
        if label not in values
        and rare.isdisjoint(split_members(label) or ())
        and counts[group.contains(column.values)].sum() >= FEWEST_HOLDERS
    ]
    return sorted(found, key=lambda group: len(group.members))
