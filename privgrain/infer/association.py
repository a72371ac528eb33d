"""How closely columns go together, and the stages in which they are therefore drawn."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from privgrain.infer.features import Features
from privgrain.table.column import Codes, Grain
from privgrain.table.sets import Flags, Floats

SCREENED_ROWS = 10_000
# Columns that explain more than this of each other would hold each other's draws in place.
MOST_EXPLAINED = 0.6
RIDGE = 0.02


@dataclass(frozen=True, eq=False)
class Association:
    columns: Sequence[Features]

    @cached_property
    def names(self) -> list[str]:
        return [column.support.column.name for column in self.columns]

    @cached_property
    def owners(self) -> Codes:
        """Each feature's column."""
        return np.repeat(np.arange(len(self.columns)), [column.count for column in self.columns])

    @cached_property
    def leading(self) -> Flags:
        return np.concatenate([np.arange(column.count) < column.leading for column in self.columns])

    @cached_property
    def blurred(self) -> Flags:
        return np.array([not column.support.column.is_exact.all() for column in self.columns])

    @cached_property
    def correlations(self) -> Floats:
        """Of the cells' expected features, where neither is missing. Each is less its standard error."""
        step = 1 + len(self.columns[0].support.column) // SCREENED_ROWS
        grains = np.array([column.support.column.grains()[::step] for column in self.columns])
        known = (grains != Grain.MISSING).T.astype(np.float32)
        expected = np.hstack([column.expected(step) for column in self.columns]).astype(np.float32)
        expected *= known[:, self.owners]
        squares = ((expected**2).T @ known)[:, self.owners]
        found = expected.T @ expected / np.sqrt(squares * squares.T).clip(min=1e-6)
        errors = (1 - found**2) / np.sqrt(1 + (known.T @ known)[np.ix_(self.owners, self.owners)])
        # A few rows can agree perfectly by chance.
        errors += 3 / (1 + (known.T @ known)[np.ix_(self.owners, self.owners)])
        found = np.sign(found) * (np.abs(found) - errors).clip(min=0)
        np.fill_diagonal(found, 1)
        return found.astype(np.float64)

    def most_related(self, names: Collection[str], least: float = 0.0) -> list[str]:
        """The other columns whose correlation with these is over `least`, the strongest first."""
        is_named, worth = np.isin(self.names, list(names))[self.owners], np.zeros(len(self.columns))
        np.maximum.at(
            worth, self.owners, np.abs(self.correlations[is_named]).max(axis=0, initial=0) * ~is_named
        )
        return [self.names[j] for j in np.argsort(-worth, kind="stable") if worth[j] > least]

    def stages(self, drawn: Sequence[int]) -> Floats:
        """Each column's stage: 0 if it is exact, and infinite if it is not among those to be `drawn`.

        A chain moves one column at a time, so it cannot move columns such as age and year of birth, each
        of which fixes the other. One of them goes to a later stage. Those listed first go earliest.
        """
        stages, owners = np.where(self.blurred, np.inf, 0), self.owners[self.leading]
        sizes, directions = np.linalg.eigh(self.correlations[np.ix_(self.leading, self.leading)])
        left = directions * sizes.clip(min=RIDGE) @ directions.T
        left = _given(left, np.flatnonzero(stages[owners] == 0))
        waiting, stage = [j for j in drawn if self.blurred[j]], 0
        while waiting:
            stage, before = stage + 1, np.diag(left)
            for j in waiting:
                own = np.flatnonzero(owners == j)
                if np.all(np.diag(left)[own] >= (1 - MOST_EXPLAINED) * before[own]):
                    stages[j], left = stage, _given(left, own)
            waiting = [j for j in waiting if stages[j] > stage]
        return stages


def _given(covariance: Floats, known: Codes) -> Floats:
    return covariance - covariance[:, known] @ np.linalg.solve(
        covariance[np.ix_(known, known)], covariance[known]
    )
