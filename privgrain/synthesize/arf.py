"""Adversarial random forests (Watson et al., 2023).

A forest learns to tell real rows from synthetic ones, which are then redrawn column by column inside its
leaves, until it no longer can. Within such a leaf the columns are about independent.
"""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from privgrain.synthesize.donors import Pools, predictors, smoothed
from privgrain.synthesize.flat import Flat
from privgrain.synthesize.interface import (
    Setting,
    SettingValues,
    SynthesisRequest,
    Synthesizer,
    Synthetic,
    grid,
    library_seed,
)
from privgrain.synthesize.relabelling import LABELS, relabelled
from privgrain.table.column import Codes
from privgrain.table.sets import Floats

TREES = 20
MOST_ROUNDS = 3
FOOLED_ACCURACY = 0.55
MOST_FITTED_ROWS = 20_000


@dataclass(frozen=True, eq=False)
class Partition:
    """One tree's leaves, merged until each holds enough real rows."""

    leaves: Codes
    first: Codes
    last: Codes
    """For each real row: its own leaf, and the run of node numbers that its merged leaf spans."""

    @classmethod
    def of(cls, tree: Any, leaves: Codes, fewest: int) -> "Partition":
        """Nodes are numbered depth first, so the nodes below one are a run that starts with it."""
        nodes = np.arange(tree.node_count)
        inner = nodes[tree.children_left >= 0]
        parents, last = np.zeros_like(nodes), np.where(tree.children_right < 0, nodes, tree.children_right)
        parents[tree.children_left[inner]] = parents[tree.children_right[inner]] = inner
        while not np.array_equal(last, last[last]):
            last = last[last]
        before = np.append(0, np.cumsum(np.bincount(leaves, minlength=len(nodes))))
        home = np.where(before[last + 1] - before[nodes] >= fewest, nodes, parents)
        while not np.array_equal(home, home[home]):
            home = home[home]
        return cls(leaves, home[leaves], last[home[leaves]])


def make(request: SynthesisRequest, sources: Codes, rows: int, settings: SettingValues) -> Synthetic:
    random = request.random("arf")
    flat = Flat.of(request.table.take(sources), random)
    if not flat.variables:
        return Synthetic(flat.restore(np.empty((rows, 0))))
    real, count = _inputs(flat, flat.matrix), min(len(sources), MOST_FITTED_ROWS)
    partitions = [Partition(*np.zeros((3, len(sources)), dtype=int))]
    for done in range(MOST_ROUNDS):
        fake = _inputs(flat, _sample(flat, partitions, count, 0, random))
        forest = RandomForestClassifier(
            TREES,
            min_samples_leaf=settings["leaf"],
            oob_score=True,
            n_jobs=request.compute.threads,
            random_state=library_seed(random),
        )
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Some inputs do not have OOB scores")
            forest.fit(
                np.vstack([real[random.permutation(len(real))[:count]], fake]), np.repeat([1, 0], count)
            )
        if done and forest.oob_score_ < FOOLED_ACCURACY:
            break
        partitions = [Partition.of(t.tree_, t.apply(real), settings["leaf"]) for t in forest.estimators_]
    made = _sample(flat, partitions, rows, settings["smoothing"], random)
    return Synthetic(relabelled(flat.restore(made), flat.table, request, settings))


def _inputs(flat: Flat, matrix: Floats) -> np.ndarray:
    return np.hstack([predictors(flat, position, cells) for position, cells in enumerate(matrix.T)])


def _sample(
    flat: Flat, partitions: list[Partition], rows: int, smoothing: float, random: np.random.Generator
) -> Floats:
    """A random real row chooses the leaf, and each column then has a donor of its own in it."""
    width, pools = len(flat.variables), []
    anchors = np.resize(random.permutation(len(flat.matrix)), rows)
    for partition, chosen in zip(partitions, np.array_split(anchors, len(partitions)), strict=True):
        pools.append(Pools.of_leaves(partition.leaves, partition.first[chosen], partition.last[chosen]))
    made = np.empty((rows, width))
    for position in range(width):
        donors, others = (np.concatenate([pool.draw(random) for pool in pools]) for _ in range(2))
        share = 0 if flat.categorical[position] else smoothing
        made[:, position] = smoothed(flat.matrix[:, position], donors, others, share, random)
    return made


SYNTHESIZER = Synthesizer(
    "Adversarial random forests. Larger leaves and more smoothing are safer.",
    make,
    {"leaf": Setting(15, 1), "smoothing": Setting(0.5, 0, 10), "labels": LABELS},
    [*grid(leaf=(5, 15, 40, 100)), *grid(leaf=(15,), labels=("own",))],
    version="3",
)
