"""A release's survey weights: their shares in each column, and their total."""

from dataclasses import replace

import numpy as np

from privgrain.synthesize.moments import entry_flags, quantile_flags
from privgrain.synthesize.screening import SURE_HOLDERS
from privgrain.table.persons import holders, person_sums
from privgrain.table.sets import Floats
from privgrain.table.style import decimals_of
from privgrain.table.table import Table

QUANTILES, MOST_CATEGORIES = 20, 50
# Only so much of the real total is used. All of it would give one person's weight to whoever knows the rest.
TOTAL_DIGITS = 3
CLOSE_ENOUGH = 0.002
WEIGHT_DIGITS = 4


def share_gaps(pool: Table, real: Table) -> tuple[Floats, Floats]:
    """People of the pool × moments, each zero on average where one weighted share is the real one.

    With them comes how far each is expected to be off, as a share. The mean weight is one of them.
    """
    weights, blocks = real.weights, []
    for column in real.drop(name for name in (real.roles.person, real.roles.weight) if name):
        counts = holders(column.codes, real.persons, column.entry_count)
        first = len(column.values) if column.kind.ordered else 0
        entries = first + np.argsort(-counts[first:], kind="stable")[:MOST_CATEGORIES]
        entries = entries[counts[entries] >= SURE_HOLDERS]
        blocks.append(
            entry_flags(pool[column.name], column, entries)
            - column.entry_counts(weights)[entries] / weights.sum()
        )
        if column.kind.ordered:
            ours, theirs = pool[column.name].numbers(), column.numbers()
            blocks.append(quantile_flags(ours, theirs, QUANTILES, weights, real.persons))
    relative = (pool.weights / weights.mean()).astype(np.float32)[:, None]
    gaps = np.hstack([relative - 1, *(block.astype(np.float32) * relative for block in blocks)])
    misses = np.abs(gaps.mean(axis=0)) + gaps.std(axis=0) / np.sqrt(real.people)
    return person_sums(gaps, pool.persons), np.append(np.inf, misses[1:])


def with_total_of(real: Table, release: Table) -> tuple[Table, list[str]]:
    """The release with its weights scaled to the real total, as one of another size needs, and a note."""
    if real.roles.weight is None or not release.weights.sum() > 0:
        return release, []
    factor = float(f"{real.weights.sum():.{TOTAL_DIGITS}g}") / release.weights.sum()
    if abs(real.weights.sum() / release.weights.sum() - 1) <= CLOSE_ENOUGH:
        return release, []
    column, weights = release[real.roles.weight], factor * release.weights
    places = WEIGHT_DIGITS - 1 - int(np.floor(np.log10(weights.mean())))
    if column.style.decimals is not None:
        weights = weights.round(max(places, column.style.decimals))
    style = replace(column.style, decimals=decimals_of(weights))
    note = f'The weights in "{column.name}" were multiplied by {factor:.3f}, to add up to the real total.'
    return release.replaced(replace(column.with_numbers(weights), style=style)), [note]
