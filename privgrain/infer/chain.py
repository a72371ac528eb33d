"""Multiple imputation by chained equations, in which every cell is drawn from inside its own set."""

from collections.abc import Iterator, Sequence

import numpy as np
from threadpoolctl import ThreadpoolController

from privgrain.errors import InputError
from privgrain.evaluate.analyses.formula import Formula
from privgrain.infer.conditional import Conditional
from privgrain.infer.features import Features
from privgrain.infer.predictors import choose_inputs, uses_of, with_auxiliaries
from privgrain.infer.support import Support
from privgrain.table.table import Table

DRAWS, MOST_DRAWS = 20, 1000
FIRST_SWEEPS, SWEEPS_BETWEEN_DRAWS = 16, 4
SWEEPS_OF_FRESH_CURVATURE = 4


def check_draws(draws: int, fewest: int) -> None:
    if not fewest <= draws <= MOST_DRAWS:
        raise InputError(f"--draws must be from {fewest} to {MOST_DRAWS:,}. {DRAWS} suit most tables.")


def draw_tables(
    table: Table,
    draws: int,
    random: np.random.Generator,
    formulas: Sequence[Formula] = (),
    only: Sequence[str] | None = None,
) -> Iterator[Table]:
    """Completed copies of the table. Identifiers, free text and columns that name no value stay as they are.

    Parameters
    ----------
    table : Table
        Any mix of cells. Its weight, if it has one, is a predictor.
    draws : int
        How many copies. Each comes from other parameters, so they differ by the model's uncertainty too.
    random : Generator
        The source of all draws.
    formulas : list of Formula
        Models whose functions and interactions the draws must keep.
    only : list of str, optional
        The columns that are needed. Others are then completed only if they say much about these.
    """
    named = {name for formula in formulas for name in formula.columns} | {*(only or ()), *table.roles.names}
    supports = [Support.of(c, table.facts.domains.get(c.name)) for c in table if c.kind.learnable]
    columns = [Features.of(s, uses_of(s.column.name, formulas)) for s in supports if s is not None]
    if only is not None and columns:
        columns = with_auxiliaries(columns, named)
    needed = (c.support.column for c in columns if only is None or c.support.column.name in named)
    if all(column.is_exact.all() for column in needed):
        yield from [table] * draws
        return
    chain, threads = _Chain(columns, formulas, named, random), ThreadpoolController()
    for draw in range(draws):
        # The matrices are small, so threads would wait for each other longer than they work.
        with threads.limit(limits=1):
            for sweep in range(SWEEPS_BETWEEN_DRAWS if draw else FIRST_SWEEPS):
                early = not draw and sweep < SWEEPS_OF_FRESH_CURVATURE
                chain.sweep(refresh=early or sweep % SWEEPS_BETWEEN_DRAWS == 0)
        yield table.replaced(*(m.support.completed(chain.levels[j]) for j, m in chain.models.items()))


class _Chain:
    def __init__(
        self,
        columns: Sequence[Features],
        formulas: Sequence[Formula],
        named: set[str],
        random: np.random.Generator,
    ) -> None:
        self.columns, self.random = columns, random
        self.inputs = choose_inputs(columns, formulas, named)
        self.levels = [column.support.column.codes.copy() for column in columns]
        self.models = {
            j: Conditional(column, self.inputs[j].slopes)
            for j, column in enumerate(columns)
            if not column.support.column.is_exact.all()
        }
        self.starts = np.cumsum([0, *(column.count for column in columns)])
        self.features = np.empty((self.starts[-1], len(self.levels[0])), np.float32)
        for j, model in self.models.items():
            self.levels[j][model.hidden] = model.draw(model.support.bin_mass[:, None], random)
        for j in range(len(columns)):
            self._encode(j)

    def sweep(self, *, refresh: bool) -> None:
        for j, model in self.models.items():
            predictors = self.inputs[j].gather(self.features)
            self.levels[j][model.hidden] = model.redraw(predictors, self.random, refresh=refresh)
            self._encode(j)

    def _encode(self, j: int) -> None:
        self.features[self.starts[j] : self.starts[j + 1]] = self.columns[j].of_levels.T[:, self.levels[j]]
