"""Choosing, from many more rows than are needed, some whose moments are the real table's.

Each row gets the chance of being chosen that is most even while it meets the moments on average (Deville
and Särndal, 1992). Swaps of single rows then remove what the draw left to luck. No cell is changed.
"""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

from privgrain.table.column import Codes
from privgrain.table.sets import Flags, Floats

# A moment that the rows cannot meet pulls only so hard.
RIDGE = 0.02
# Moments that nearly repeat others are not blown up to full size.
LEAST_VARIANCE, LEAST_GENERAL_VARIANCE = 0.001, 0.03
# In standard deviations of one row.
FARTHEST = 0.4
NAMED_WEIGHT, STEADIED_WEIGHT = 3.0, 0.7
MOST_WHITENING_ROWS = 20_000
MOST_STEPS = 60
SWAP_CANDIDATES, MOST_SWAPS, PATIENCE = 128, 3000, 15


def calibrated(
    named: Floats, general: Floats, steadied: Floats, count: int, random: np.random.Generator
) -> Codes:
    """Which `count` rows to keep. The matrices are rows × moments.

    `named` and `general` are less each moment's real mean, and where not all can be met the named come first.
    The `steadied` ones are only kept where the chances put them, which takes nothing more from the real rows.
    """
    first, general = _whitened(_standardized(named), LEAST_VARIANCE), _standardized(general)
    if first.shape[1] and general.shape[1]:
        general -= first @ np.linalg.lstsq(_centred(first), _centred(general), rcond=None)[0]
    gaps = np.hstack([NAMED_WEIGHT * first, _whitened(general, LEAST_GENERAL_VARIANCE)])
    # Rows in random order, and one chosen for each unit of chance that they add up to.
    order = random.permutation(len(gaps))
    chances, steadied = _chances(gaps, count), _standardized(steadied)
    steadied -= (chances / chances.sum()).astype(np.float32) @ steadied
    gaps, chances = np.hstack([gaps, STEADIED_WEIGHT * steadied]), chances[order]
    drawn = np.diff(np.floor(random.random() + np.cumsum(chances)), prepend=0) + 0.5 * chances
    chosen = np.zeros(len(gaps), dtype=bool)
    chosen[order[np.argsort(-drawn, kind="stable")[:count]]] = True
    return random.permutation(np.flatnonzero(_swapped(gaps, chosen, random)))


def _centred(moments: Floats) -> Floats:
    sample = moments[:MOST_WHITENING_ROWS]
    return sample - sample.mean(axis=0)


def _standardized(moments: Floats) -> Floats:
    spreads = _centred(moments).std(axis=0)
    varying = spreads > 1e-4 * np.abs(moments[:MOST_WHITENING_ROWS]).mean(axis=0)
    return (moments[:, varying] / spreads[varying]).astype(np.float32, copy=False)


def _whitened(moments: Floats, least_variance: float) -> Floats:
    sample = _centred(moments)
    variances, axes = np.linalg.eigh((sample.T @ sample).astype(np.float64) / len(sample))
    kept = variances > least_variance / 10
    whitened = moments @ (axes[:, kept] / np.sqrt(variances[kept] + least_variance)).astype(np.float32)
    # What the rows are far from is not theirs to give, and trying would spoil all else.
    means = whitened.mean(axis=0)
    return whitened - (means - means.clip(-FARTHEST, FARTHEST))


def _chances(gaps: Floats, count: int) -> Floats:
    def odds(point: Floats) -> Floats:
        return point[0] + (gaps @ point[1:].astype(np.float32)).astype(np.float64)

    def dual(point: Floats) -> tuple[float, Floats]:
        scores, tilt = odds(point), point[1:]
        chances = expit(scores)
        value = np.logaddexp(0, scores).sum() / count - point[0] + RIDGE * tilt @ tilt / 2
        slopes = chances.astype(np.float32) @ gaps / count + RIDGE * tilt
        return value, np.append(chances.sum() / count - 1, slopes)

    start = np.append(logit(count / len(gaps)), np.zeros(gaps.shape[1]))
    options = {"maxiter": MOST_STEPS, "gtol": 0.1 / np.sqrt(count)}
    return expit(odds(minimize(dual, start, jac=True, method="L-BFGS-B", options=options).x))


def _swapped(gaps: Floats, chosen: Flags, random: np.random.Generator) -> Flags:
    inside, outside = np.flatnonzero(chosen), np.flatnonzero(~chosen)
    error, sizes, misses = chosen.astype(np.float32) @ gaps, np.einsum("ij,ij->i", gaps, gaps), 0
    # More swaps than this would choose the rows, and not correct a draw.
    for _ in range(min(MOST_SWAPS, len(inside) // 3)):
        ours, theirs = (random.integers(len(rows), size=SWAP_CANDIDATES) for rows in (inside, outside))
        out, new = gaps[inside[ours]], gaps[outside[theirs]]
        change = np.add.outer(sizes[inside[ours]] - 2 * out @ error, sizes[outside[theirs]] + 2 * new @ error)
        change -= 2 * out @ new.T
        i, j = np.unravel_index(change.argmin(), change.shape)
        if change[i, j] < 0:
            error, misses = error + new[j] - out[i], 0
            inside[ours[i]], outside[theirs[j]] = outside[theirs[j]], inside[ours[i]]
        elif (misses := misses + 1) == PATIENCE:
            break
    return np.isin(np.arange(len(gaps)), inside)
