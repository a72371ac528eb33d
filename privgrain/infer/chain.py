"""Multiple imputation by chained equations, in which every cell is drawn from inside its own set."""

from collections.abc import Iterator, Sequence

import numpy as np
from threadpoolctl import ThreadpoolController

from privgrain.errors import InputError
from privgrain.evaluate.analyses.formula import Formula
from privgrain.infer.association import Association
from privgrain.infer.conditional import Conditional
from privgrain.infer.features import Features
from privgrain.infer.predictors import choose_inputs, uses_of
from privgrain.infer.support import Support
from privgrain.table.table import Table

DRAWS, MOST_DRAWS = 20, 1000
FIRST_SWEEPS, SWEEPS_BETWEEN_DRAWS = 16, 4
SWEEPS_OF_FRESH_CURVATURE = 6
MOST_AUXILIARIES, LEAST_AUXILIARY_CORRELATION = 6, 0.2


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
        The columns to complete. The few others that say most about them are then read, but not changed.
    """
    named = {name for formula in formulas for name in formula.columns} | {*(only or ()), *table.roles.names}
    supports = [Support.of(c, table.facts.domains.get(c.name)) for c in table if c.kind.learnable]
    columns = [Features.of(s, uses_of(s.column.name, formulas)) for s in supports if s is not None]
    blurred = [c.support.column.name for c in columns if not c.support.column.is_exact.all()]
    drawn = [
        name for name in sorted(blurred, key=lambda name: name not in named) if only is None or name in named
    ]
    if not drawn:
        yield from [table] * draws
        return
    if only is not None:
        related = Association(columns).most_related(drawn, LEAST_AUXILIARY_CORRELATION)
        kept = named.union([name for name in related if name not in named][:MOST_AUXILIARIES])
        columns = [column for column in columns if column.support.column.name in kept]
    chain, threads = _Chain(Association(columns), drawn, formulas, named, random), ThreadpoolController()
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
        association: Association,
        drawn: Sequence[str],
        formulas: Sequence[Formula],
        named: set[str],
        random: np.random.Generator,
    ) -> None:
        columns, positions = association.columns, list(map(association.names.index, drawn))
        stages = association.stages(positions)
        self.columns, self.random = columns, random
        self.inputs = {
            j: choose_inputs(j, association, stages, formulas, named)
            for j in sorted(positions, key=stages.__getitem__)
        }
        self.models = {j: Conditional(columns[j], inputs.slopes) for j, inputs in self.inputs.items()}
        self.levels = [column.support.column.codes.copy() for column in columns]
        self.starts = np.cumsum([0, *(column.count for column in columns)])
        self.features = np.empty((self.starts[-1], len(self.levels[0])), np.float32)
        for j, model in self.models.items():
            self.levels[j][model.hidden] = model.draw(model.support.bin_mass[:, None], random)
        for j in np.flatnonzero(np.isfinite(stages)):
            self._encode(j)

    def sweep(self, *, refresh: bool) -> None:
        for j, model in self.models.items():
            predictors = self.inputs[j].gather(self.features)
            self.levels[j][model.hidden] = model.redraw(predictors, self.random, refresh=refresh)
            self._encode(j)

    def _encode(self, j: int) -> None:
        self.features[self.starts[j] : self.starts[j + 1]] = self.columns[j].of_levels.T[:, self.levels[j]]
