"""The distribution of most entropy that comes near all the noisy marginals. It never sees a row."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from privgrain.synthesize.dp.junction_tree import Clique, JunctionTree
from privgrain.table.column import Codes
from privgrain.table.sets import Floats


@dataclass(frozen=True, eq=False)
class Marginal:
    clique: Clique
    counts: Floats
    variances: Floats


class MarginalModel:
    """A log-linear model with a potential for each measured cell, shrunk towards independent columns."""

    def __init__(self, shares: Sequence[Floats], rows: float) -> None:
        self.rows, self.sizes = rows, [len(column) for column in shares]
        self._base = [np.log(column) for column in shares]
        self._marginals: dict[Clique, Marginal] = {}
        self._potentials = np.zeros(0)

    def add(self, new: Marginal) -> None:
        """A second measurement of a clique is averaged with the first, each by its precision."""
        if old := self._marginals.get(new.clique):
            variances = 1 / (1 / old.variances + 1 / new.variances)
            counts = variances * (old.counts / old.variances + new.counts / new.variances)
            new = Marginal(new.clique, counts, variances)
        else:
            self._potentials = np.append(self._potentials, np.zeros(new.counts.size))
        self._marginals[new.clique] = new

    def tree(self, *more: Clique) -> JunctionTree:
        """Over the measured cliques, each column alone, and `more`."""
        return JunctionTree(self.sizes, [*self._marginals, *((c,) for c in range(len(self.sizes))), *more])

    def fit(self, iterations: int) -> None:
        """Weighted least squares with an entropy penalty, solved in its dual, which is smooth and convex."""
        tree, measured = self.tree(), self._marginals.values()
        counts = np.concatenate([marginal.counts.ravel() for marginal in measured])
        # A count may be missed by one standard deviation of its noise for each unit of its log-potential.
        ridge = np.sqrt(np.concatenate([marginal.variances.ravel() for marginal in measured]))
        # About the root of the curvature, without which the small cells would converge last.
        scale = np.sqrt(counts.clip(min=0) + 2 * ridge)

        def loss(scaled: Floats) -> tuple[float, Floats]:
            potentials = scaled / scale
            chances, log_partition = tree.conditionals(self._by_clique(potentials))
            shares = np.concatenate([m.ravel() for m in tree.marginals(chances)[: len(measured)]])
            value = self.rows * log_partition + potentials @ (ridge * potentials / 2 - counts)
            return value, (self.rows * shares - counts + ridge * potentials) / scale

        options = {"maxiter": iterations, "ftol": 0}
        found = minimize(loss, self._potentials * scale, jac=True, method="L-BFGS-B", options=options)
        self._potentials = found.x / scale

    def sample(self, rows: int, random: np.random.Generator) -> list[Codes]:
        tree = self.tree()
        return tree.sample(tree.conditionals(self._by_clique(self._potentials))[0], rows, random)

    def _by_clique(self, potentials: Floats) -> list[Floats]:
        ends = np.cumsum([marginal.counts.size for marginal in self._marginals.values()])
        return [*np.split(potentials, ends[:-1]), *self._base]
