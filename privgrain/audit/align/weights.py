"""Survey weights that were scaled to another total, which hides nothing from an attacker."""

from dataclasses import replace

import numpy as np

from privgrain.audit.align.aligned_column import conform
from privgrain.table.sets import Floats
from privgrain.table.table import Table

# A release's mean weight may be this far from the real one by chance, and a factor this far from their ratio.
BY_CHANCE, SEARCHED = 0.03, 0.15
MOST_COMPARED, MOST_FACTORS = 200, 5000


def with_real_scale(release: Table, real: Table, weight: str | None) -> Table:
    """The release with its weights on the real ones' scale.

    The factor is one that turns nearly all weights back into real ones, or else the ratio of the means.
    """
    if weight is None or weight not in release:
        return release
    if not np.any((column := conform(release[weight], truth := real[weight])).values > 0):
        return release
    shown, values = (c.values.to_numpy()[c.values > 0] for c in (column, truth))
    ratio = np.nanmean(column.numbers()) / np.nanmean(truth.numbers())
    sample = shown[:: 1 + len(shown) // MOST_COMPARED]
    # The largest weight is the least rounded. If it was made from a real one, their ratio is the factor.
    factors = shown[-1] / values
    factors = np.append(1.0, factors[np.abs(factors / ratio - 1) < SEARCHED][:MOST_FACTORS])
    unit = 1e-9 * sample if column.style.decimals is None else 10.0**-column.style.decimals
    fits = np.array([np.mean(np.abs(_nearest(sample / f, values) * f - sample) <= unit) for f in factors])
    if abs(ratio - 1) < SEARCHED and np.isin(sample, values).mean() >= 0.95:
        return release
    if fits.max() > max(0.95, (1 + np.median(fits)) / 2):
        numbers = _nearest(column.numbers() / factors[fits.argmax()], truth.values.to_numpy())
    elif abs(ratio - 1) > BY_CHANCE:
        numbers = truth.style.round(column.numbers() / ratio)
    else:
        return release
    return release.replaced(replace(column.with_numbers(numbers), style=truth.style))


def _nearest(numbers: Floats, values: Floats) -> Floats:
    return values[np.searchsorted(values[:-1] / 2 + values[1:] / 2, numbers)]
