"""Copies of the training rows, each anonymized afresh to look like the rows that will be predicted."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from privgrain.anonymize.distribution import STUDY_DISTRIBUTIONS, UNTOUCHED, Distribution
from privgrain.learn.grain.encoding import ColumnEncoding
from privgrain.learn.grain.prior import Prior
from privgrain.learn.grain.recoding import recoded_columns
from privgrain.learn.grain.rows import Rows
from privgrain.table.column import Codes, Column, Grain
from privgrain.table.derive import derive_hierarchy
from privgrain.table.hierarchy import Hierarchy
from privgrain.table.sets import WITHHELD, Flags, Floats, Missing
from privgrain.table.table import Table

# With nothing known of the rows to come, half of the copies are blurred no further. None is a row as given.
ANY_GRAIN = (*STUDY_DISTRIBUTIONS, UNTOUCHED, UNTOUCHED, None, None)

# Below this share of exact cells, a model would not know what to make of one.
SCARCE_ORIGINALS = 0.05


@dataclass(frozen=True, eq=False)
class Augmentation:
    """Makes blurred copies of one column. Copies differ only in their codes, so entries are encoded once."""

    column: Column
    """The training cells, over a dictionary widened to every entry that a copy may use."""
    groups: Codes
    """Levels × exact values: the entry that each value is generalized to."""
    chances: Floats
    """For each expected distribution: the chances of an exact cell to be generalized and to be withheld,
    of a generalized cell to be withheld, and of a `drawable` one to be drawn from the prior."""
    drawable: Flags
    """The entries in which an exact value may be drawn."""
    cumulative_prior: Floats
    """The prior within each set, summed up, set after set: one sorted array serves all draws."""

    @classmethod
    def plan(
        cls,
        column: Column,
        prior: Prior,
        hierarchy: Hierarchy | None,
        expected: Sequence[Distribution | None],
        recoded: bool,
    ) -> Self:
        """In a `recoded` table a cell's grain depends on the row's values, and no row need be exact.

        A model would lean on the grains, and be lost on exact rows. So values are drawn in stars too.
        """
        hierarchy = hierarchy or derive_hierarchy(column)
        values = column.values.append(prior.atoms)
        sets, groups = [*column.sets, WITHHELD], []
        withheld = len(values) + len(column.sets)
        for position, level in enumerate(hierarchy.levels):
            found = hierarchy.locate(position, column.values)
            groups.append(np.where(found < 0, withheld, len(values) + len(sets) + found))
            sets.extend(level.groups)
        codes = np.where(column.is_exact, column.codes, column.codes + len(prior.atoms)).astype(np.int32)

        shares = np.array(list(column.grain_counts().values())) / len(column)
        chances = np.array([_chances(shares, wanted, bool(groups), recoded) for wanted in expected])
        drawable = [not isinstance(s, Missing) or (recoded and s.withheld) for s in sets]
        within = prior.within(column.membership(prior.atoms))
        within[[s in prior.orphans for s in column.sets]] = 0
        cumulative = np.cumsum(within, axis=1).clip(max=1) + np.arange(len(within))[:, None]
        return cls(
            replace(column, values=values, sets=tuple(sets), codes=codes),
            np.array(groups or [np.full(len(column.values), withheld)]),
            chances,
            np.append(np.zeros(len(values), dtype=bool), drawable),
            cumulative,
        )

    @property
    def varies(self) -> bool:
        return bool(self.chances.any())

    def copy(self, rows: Codes, expected: Codes, random: np.random.Generator) -> Codes:
        """Codes for these rows, each blurred towards the expected distribution with that number."""
        codes = self.column.codes[rows]
        if not self.varies:
            return codes
        generalize, withhold, withhold_set, sharpen = self.chances[expected].T
        draw = random.random(len(rows), dtype=np.float32)
        grains = self.column.entry_grains()[codes]
        exact, generalized = grains == Grain.ORIGINAL, grains == Grain.GENERALIZED

        raised = np.flatnonzero(exact & (draw < generalize))
        codes[raised] = self.groups[random.integers(len(self.groups), size=len(raised)), codes[raised]]
        drawn = np.flatnonzero(self.drawable[codes] & ~exact & (draw < sharpen))
        codes[drawn] = self._draw_inside(codes[drawn], random)
        hidden = (exact & (draw >= 1 - withhold)) | (generalized & (draw >= 1 - withhold_set))
        codes[hidden] = len(self.column.values) + len(self.cumulative_prior)
        return codes

    def _draw_inside(self, codes: Codes, random: np.random.Generator) -> Codes:
        atoms = self.cumulative_prior.shape[1]
        sets = codes - len(self.column.values)
        atom = np.searchsorted(self.cumulative_prior.ravel(), sets + random.random(len(sets))) - sets * atoms
        return np.where((atom >= 0) & (atom < atoms), self.groups.shape[1] + atom, codes)


@dataclass(frozen=True, eq=False)
class Copies:
    """The training rows as they were given, and a source of copies of them."""

    given: Rows
    augmentations: tuple[Augmentation, ...]

    @classmethod
    def plan(
        cls,
        features: Table,
        encodings: Sequence[ColumnEncoding],
        expect: Distribution | None,
        *,
        use_levels: bool = True,
        augment: bool = True,
    ) -> Self:
        expected = () if not augment else (expect,) if expect else ANY_GRAIN
        recoded = augment and bool(recoded_columns(features))
        augmentations = tuple(
            Augmentation.plan(
                encoding.snap(column),
                encoding.prior,
                features.hierarchies.get(column.name) if use_levels else Hierarchy(()),
                expected,
                recoded,
            )
            for column, encoding in zip(features, encodings, strict=True)
        )
        entries = tuple(e.entries(r.column) for e, r in zip(encodings, augmentations, strict=True))
        return cls(Rows(entries, np.column_stack([r.column.codes for r in augmentations])), augmentations)

    @property
    def vary(self) -> bool:
        return any(augmentation.varies for augmentation in self.augmentations)

    def draw(self, rows: Codes, random: np.random.Generator) -> Rows:
        """One copy of each of these rows. All cells of a copy aim at the same distribution."""
        expected = random.integers(len(self.augmentations[0].chances) or 1, size=len(rows))
        return Rows(
            self.given.entries, np.column_stack([r.copy(rows, expected, random) for r in self.augmentations])
        )


def _chances(
    shares: Floats, wanted: Distribution | None, has_levels: bool, recoded: bool
) -> tuple[float, float, float, float]:
    """The chances of changing a cell that bring the column's own shares to the wanted ones."""
    if wanted is None:
        return 0, 0, 0, 0
    original, generalized, missing = shares
    want_original, want_generalized = (
        wanted.original / 100,
        wanted.generalized / 100 * (has_levels or generalized > 0),
    )
    surplus = max(0.0, original - want_original)
    if surplus < 0.01:
        surplus = 0.0
    raised = min(surplus, max(0.0, want_generalized - generalized)) if has_levels else 0.0
    lacking = max(0.0, 1 - want_original - want_generalized - missing - (surplus - raised))
    withhold_set = min(1.0, lacking / generalized) if generalized and lacking >= 0.01 else 0.0
    sharpen = 0.0
    if recoded and original < want_original:
        sharpen = (want_original - original) / (1 - original)
    elif generalized and original < SCARCE_ORIGINALS * generalized and want_original:
        sharpen = (1 - withhold_set) * want_original / (want_original + want_generalized)
    return raised / (original or 1), (surplus - raised) / (original or 1), withhold_set, sharpen
