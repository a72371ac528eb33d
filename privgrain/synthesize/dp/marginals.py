"""Which marginals are measured: each column with the target, then whichever the model has most wrong.

The loop of selecting, measuring and fitting is AIM's (McKenna et al., arXiv 2201.12677).
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import combinations

import numpy as np

from privgrain.synthesize.dp.budget import PrivacyBudget, noise_for
from privgrain.synthesize.dp.junction_tree import Clique
from privgrain.synthesize.dp.model import Marginal, MarginalModel
from privgrain.synthesize.dp.pooling import Pooling
from privgrain.table.column import Codes
from privgrain.table.sets import Floats

TARGET_SHARE, CHOOSING_SHARE = 0.35, 0.2
# A class of fewer standard deviations of noise is faint, and the target then gets a larger share.
FAINT, FAINT_SHARE = 25, 0.55
# A table bears one more marginal for so many times the noise of a single one on the whole budget.
ROWS_PER_MARGINAL = 35
# These bound the time.
MOST_PER_COLUMN, MOST_FITS, MOST_CANDIDATES, MOST_CELLS, SAMPLE = 3, 12, 1000, 40_000, 20_000
ITERATIONS, LAST_ITERATIONS = 20, 150

Binned = tuple[Codes, int]
"""Each row's bin, and how many bins there are."""


@dataclass(frozen=True, eq=False)
class Fitted:
    model: MarginalModel
    """Its first column is the target, and the others are pooled."""
    poolings: Sequence[Pooling]

    def sample(self, rows: int, random: np.random.Generator) -> tuple[Codes, list[Codes]]:
        """The classes, and each column's bins."""
        classes, *pools = self.model.sample(rows, random)
        pooled, weight = zip(self.poolings, pools, strict=True), self.model.rows / rows
        return classes, [pooling.unpooled(own, classes, weight, random) for pooling, own in pooled]


def fit_marginals(
    columns: Sequence[Binned], target: Binned, budget: PrivacyBudget, rho: float, random: np.random.Generator
) -> Fitted:
    """Measure noisy marginals, and fit the model. With no target, pass one that has a single bin."""
    share, noise = TARGET_SHARE, noise_for(rho * TARGET_SHARE / len(columns))
    noisy = [_measured([target, column], budget, noise) for column in columns]
    if _class_counts(noisy).min() < FAINT * noise and target[1] > 1:
        share, noise = FAINT_SHARE, noise_for(rho * FAINT_SHARE / len(columns))
        more = noise_for(rho * (FAINT_SHARE - TARGET_SHARE) / len(columns))
        # The two measurements are averaged, each by its precision.
        for counts, column in zip(noisy, columns, strict=True):
            counts += (_measured([target, column], budget, more) - counts) * (noise / more) ** 2
    poolings = [Pooling.of(counts, noise) for counts in noisy]
    model = _first_model(poolings, noise)
    pooled = [(p.pools[bins], len(p.widths)) for p, (bins, _) in zip(poolings, columns, strict=True)]
    _refine(model, [target, *pooled], budget, rho * (1 - share), random)
    model.fit(LAST_ITERATIONS)
    return Fitted(model, poolings)


def _class_counts(noisy: Sequence[Floats]) -> Floats:
    """They lean on the columns with few bins, the least noisy."""
    weights = [1 / counts.shape[1] for counts in noisy]
    return np.average([counts.sum(axis=1) for counts in noisy], axis=0, weights=weights)


def _first_model(poolings: Sequence[Pooling], noise: float) -> MarginalModel:
    classes = _class_counts([pooling.noisy for pooling in poolings])
    totals = [classes, *(pooling.totals(classes.sum()) for pooling in poolings)]
    positive = [counts.clip(min=noise / 2) for counts in totals]
    model = MarginalModel([counts / counts.sum() for counts in positive], max(1.0, classes.sum()))
    for position, pooling in enumerate(poolings, 1):
        variances = np.tile(noise**2 * pooling.widths, (len(classes), 1))
        model.add(Marginal((0, position), pooling.counts, variances))
    return model


def _refine(
    model: MarginalModel,
    columns: Sequence[Binned],
    budget: PrivacyBudget,
    rho: float,
    random: np.random.Generator,
) -> None:
    """Spend `rho` on further marginals. How many follows from the noisy count of rows."""
    most = MOST_PER_COLUMN * (len(columns) - 1)
    left = int(np.clip(model.rows / noise_for(rho) / ROWS_PER_MARGINAL, len(columns) - 1, most))
    per_fit, most_cells = math.ceil(left / MOST_FITS), model.tree().cells + MOST_CELLS
    # Triples spread the rows thinner, and pay only where the budget is more than the pairs can use.
    candidates, real = _candidates(model.sizes, triples=left == most), cache(partial(_counts, columns))
    while left:
        model.fit(ITERATIONS)
        sample = list(zip(model.sample(SAMPLE, random), model.sizes, strict=True))
        noise = noise_for(rho / left * (1 - CHOOSING_SHARE))
        offered = (candidates[n] for n in random.permutation(len(candidates))[:MOST_CANDIDATES])
        scores = {c: _score(real(c), _counts(sample, c), model.rows / SAMPLE, noise) for c in offered}
        for _ in range(min(per_fit, left)):
            if not scores:
                break
            share, left = rho / left, left - 1
            clique = list(scores)[budget.highest(list(scores.values()), share * CHOOSING_SHARE)]
            rho -= share * CHOOSING_SHARE
            if model.tree(clique).cells > most_cells:
                candidates.remove(clique)
                del scores[clique]
                continue
            noise = noise_for(share * (1 - CHOOSING_SHARE))
            counts = _measured([columns[c] for c in clique], budget, noise)
            model.add(Marginal(clique, counts, np.full(counts.shape, noise**2)))
            rho -= share * (1 - CHOOSING_SHARE)
            # Until the next fit, the scores of these columns' other marginals are out of date.
            scores = {c: score for c, score in scores.items() if (set(c) & set(clique)) <= {0}}


def _candidates(sizes: Sequence[int], triples: bool) -> list[Clique]:
    """Each column with the target again, each pair, and with `triples` each pair with the target."""
    pairs = list(combinations([c for c in range(1, len(sizes)) if sizes[c] > 1], 2))
    cliques = [*pairs, *((0, *pair) for pair in pairs if triples and sizes[0] > 1)]
    small = [clique for clique in cliques if math.prod(sizes[c] for c in clique) <= MOST_CELLS]
    return [*((0, c) for c in range(1, len(sizes))), *small]


def _score(real: Codes, sampled: Codes, weight: float, noise: float) -> int:
    """By how much the model's errors pass what noise and sampling account for, summed over the cells.

    Only `real` reads the rows, and all else is rounded first, so one row moves the score by at most 1.
    """
    expected = np.round(sampled * weight).astype(int)
    excused = np.round(np.sqrt(noise**2 + sampled * weight**2)).astype(int)
    return int((np.abs(real - expected) - excused).clip(min=0).sum())


def _counts(columns: Sequence[Binned], clique: Clique) -> Codes:
    cells, size = _crossed([columns[c] for c in clique])
    return np.bincount(cells, minlength=size)


def _measured(columns: Sequence[Binned], budget: PrivacyBudget, noise: float) -> Floats:
    return budget.histogram(*_crossed(columns), noise).reshape([size for _, size in columns])


def _crossed(columns: Sequence[Binned]) -> Binned:
    cells, size = columns[0]
    for bins, count in columns[1:]:
        cells, size = cells * count + bins, size * count
    return cells, size
