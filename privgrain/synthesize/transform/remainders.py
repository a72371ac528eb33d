"""A column that others determine, as what they leave of it: the days between two dates, or nothing."""

from dataclasses import dataclass, replace

import numpy as np

from privgrain.synthesize.screening import FEWEST_HOLDERS, caps
from privgrain.synthesize.transform.dependencies import Dependency
from privgrain.synthesize.transform.grids import Grid
from privgrain.synthesize.transform.stage import like
from privgrain.table.column import Codes, Column
from privgrain.table.persons import holders
from privgrain.table.sets import WITHHELD, Flags, Floats
from privgrain.table.style import Style, decimals_of
from privgrain.table.table import Table

# Where few people hold an end of its range, a computed value may pass the cap by this share of the range.
SLACK = 0.25
NOISE_DECIMALS = 9


@dataclass(frozen=True, eq=False)
class Remainder:
    dependency: Dependency
    real: Column
    grid: Grid | None
    random: np.random.Generator

    def taken(self, table: Table) -> Table:
        real, dependency = self.real, self.dependency
        if dependency.exact:
            return table.replaced(real.with_values(real.values[:1], np.where(real.is_exact, 0, -1)))
        due = dependency.predict(table)
        with np.errstate(all="ignore"):
            rest = self._filled(real.numbers() / due if dependency.as_ratio else real.numbers() - due)
        decimals = real.style.decimals
        if decimals is not None and not dependency.as_ratio:
            # Without the noise of floats, a difference that many people have is one value.
            rest = np.round(rest, max(decimals, NOISE_DECIMALS - len(f"{np.abs(real.values).max():.0f}")))
        column = real.with_numbers(rest)
        return table.replaced(replace(column, style=Style(decimals_of(column.values.to_numpy()))))

    def restored(self, made: Table) -> Table:
        real, dependency, column = self.real, self.dependency, made[self.real.name]
        if not np.isfinite(numbers := self._filled(dependency.predict(made))).any():
            # No row has what it follows from.
            return made.replaced(column.with_sets([WITHHELD], np.where(column.is_exact, 0, -1)))
        if not real.kind.ordered:
            return made.replaced(
                column.with_values(real.values, np.where(column.is_exact, numbers, -1).astype(int))
            )
        if not dependency.exact:
            numbers = numbers * column.numbers() if dependency.as_ratio else numbers + column.numbers()
        return made.replaced(like(real, column, self.grid.nearest(numbers) if self.grid else numbers))

    def _filled(self, numbers: Floats) -> Floats:
        """A row that lacks what the column follows from takes another row's result."""
        known = np.isfinite(numbers)
        if known.any():
            numbers = np.where(known, numbers, self.random.choice(numbers[known], len(numbers)))
        return numbers


def plausible_range(
    column: Column, whole: Column, grid: Grid | None, random: np.random.Generator, persons: Codes
) -> tuple[float, float]:
    """Where a computed value may lie. `whole` is the column with its special codes."""
    low, high = caps(column, random, persons)
    slack, values, counts = SLACK * (high - low), whole.values.to_numpy(), holders(whole.codes, persons)
    floor = values[0] if counts[0] >= FEWEST_HOLDERS else 0 if low >= 0 else -np.inf
    ceiling = values[-1] if counts[len(values) - 1] >= FEWEST_HOLDERS else np.inf
    ends = np.array([max(low - slack, floor), min(high + slack, ceiling)])
    ends = whole.style.round(grid.nearest(ends) if grid else ends)
    return ends[0], ends[1]


def outside(column: Column, ends: tuple[float, float], real: Column) -> Flags:
    """The cells beyond the ends. A special code is none of them."""
    numbers, common = column.numbers(), real.entry_counts()[: len(real.values)] >= FEWEST_HOLDERS
    return ((numbers < ends[0]) | (numbers > ends[1])) & ~np.isin(numbers, real.values[common])
