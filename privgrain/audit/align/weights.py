"""Survey weights that were scaled, which hides nothing from an attacker.

A factor shows as a spike among the ratios of released weights to real ones. That finds it where only some
rows are real, and finds several where each stratum was scaled by itself.
"""

from dataclasses import replace

import numpy as np
from scipy.special import gammainc

from privgrain.audit.align.aligned_column import align, conform
from privgrain.audit.bounds import BEYOND_CHANCE
from privgrain.table.row_keys import row_keys
from privgrain.table.sets import Floats
from privgrain.table.table import Table

# A release's mean weight may be this far from the real one by chance, or if it is a selection of the rows.
BY_CHANCE, BY_SELECTION = 0.03, 0.15
MOST_PAIRS, MOST_FACTORS = 500_000, 30
# These are logarithms of ratios: how far a factor may be from the ratio of the means, how far around a spike
# chance is measured, the least and the most that rounding may have moved a weight, and what parts two groups.
SEARCHED, AROUND, FINEST, COARSEST, APART = 0.7, 0.02, 1e-7, 0.005, 100.0


def with_real_scale(release: Table, real: Table, weight: str | None) -> Table:
    """The release with its weights on the real ones' scale: by the factors found, or else by their means."""
    if weight is None or weight not in release:
        return release
    column, truth = conform(release[weight], real[weight]), real[weight]
    shown, own = column.numbers(), truth.numbers()
    if not np.any(shown > 0):
        return release
    ratio = np.nanmean(shown) / np.nanmean(own)
    with np.errstate(all="ignore"):
        logs, real_logs = (np.log(np.where(numbers > 0, numbers, np.nan)) for numbers in (shown, own))
        unit = 0 if column.style.decimals is None else 10.0**-column.style.decimals
        slack = np.maximum(unit / 2 / shown, FINEST)
    undone = np.full(len(shown), np.nan)
    factors: list[float] = []
    # Where nearly every number is some real weight, only rows that agree in all else show the factor.
    for groups, real_groups in (_groups(release, real, weight), (0, 0)):
        places = logs + APART * groups
        real_places, rows = np.unique(real_logs + APART * real_groups, return_index=True)
        real_places, rows = real_places[~np.isnan(real_places)], rows[~np.isnan(real_places)]
        while len(factors) < MOST_FACTORS:
            left = np.flatnonzero(np.isnan(undone) & (shown > 0))
            distinct = left[np.unique(shown[left], return_index=True)[1]]
            if (factor := _spike(places[distinct], slack[distinct], real_places, np.log(ratio))) is None:
                break
            nearest = np.searchsorted(real_places[:-1] / 2 + real_places[1:] / 2, places[left] - factor)
            fits = np.abs(places[left] - factor - real_places[nearest]) <= 2 * slack[left]
            undone[left[fits]] = own[rows[nearest[fits]]]
            factors.append(factor)
    unscaled = abs(ratio - 1) < (BY_SELECTION if np.isin(shown, own).mean() >= 0.95 else BY_CHANCE)
    if not any(factors) and (factors or unscaled):
        return release
    rest = truth.style.round(shown / (np.exp(factors[0]) if factors else ratio))
    return release.replaced(
        replace(column.with_numbers(np.where(np.isnan(undone), rest, undone)), style=truth.style)
    )


def _groups(release: Table, real: Table, weight: str) -> list[np.ndarray]:
    """Numbers for the released rows and the real ones, equal where all their other cells are."""
    shared = (c for c in real if c.kind.learnable and c.name in release and c.name != weight)
    cells = (np.append(p.same[p.rows], p.people) + 1 for p in (align(release[c.name], c) for c in shared))
    return np.split(row_keys(cells, len(release) + len(real)), [len(release)])


def _spike(places: Floats, slack: Floats, real: Floats, centre: float) -> float | None:
    """The shift near `centre` that turns more `places` into `real` ones than chance can, if there is one."""
    first, last = (np.searchsorted(real, places - centre + side * SEARCHED) for side in (-1, 1))
    counts = np.where(slack < COARSEST, last - first, 0)
    counts[np.arange(len(counts)) % (1 + counts.sum() // MOST_PAIRS) > 0] = 0
    owners = np.repeat(np.arange(len(places)), counts)
    if not len(owners):
        return None
    shifts = places[owners] - real[np.arange(len(owners)) + (first - np.cumsum(counts) + counts)[owners]]
    order = np.argsort(shifts)
    shifts, reach = shifts[order], slack[owners][order]
    tried = np.append(0.0, shifts)
    hits = np.searchsorted(np.sort(shifts - reach), tried, "right")
    hits -= np.searchsorted(np.sort(shifts + reach), tried)
    covered = np.append(0, np.cumsum(reach))
    before, after = (covered[np.searchsorted(shifts, tried + side * AROUND)] for side in (-1, 1))
    by_chance = (after - before) / AROUND
    # The pair that proposed a shift is no evidence for it.
    significant = (hits > 1) & (gammainc(np.maximum(hits - 1, 1), by_chance) < BEYOND_CHANCE / len(tried))
    hits *= significant & (np.abs(tried - centre) < SEARCHED - AROUND)
    if not hits.any():
        return None
    return 0.0 if hits[0] >= (1 - BY_SELECTION) * hits.max() else float(tried[hits.argmax()])
