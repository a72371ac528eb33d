"""Bins for numbers and dates: a public grid, narrowed and refined by a few noisy histograms."""

import math

import numpy as np

from privgrain.io.constraints_file import LARGEST_BOUND, MOST_DECIMALS
from privgrain.synthesize.dp.binning import CLEAR, Binning, in_units, located
from privgrain.synthesize.dp.budget import PrivacyBudget
from privgrain.table.column import Column
from privgrain.table.constraints import Domain
from privgrain.table.sets import Floats
from privgrain.table.style import SECONDS_PER_DAY, Kind
from privgrain.table.times import is_time_of_day

MOST_PARTS = 16
DECLARED_PARTS = 8
# The first grid has a hundred cells, and a false one would stretch the column a millionfold.
CLEAR_OF_MANY = 4.5
YEARS = np.arange("1800", "2201", 16, dtype="datetime64[Y]")


def histograms_needed(domain: Domain) -> int:
    return (3 if domain.bounds else 4) + (domain.kind is Kind.NUMBER and domain.decimals is None)


def interval_bins(
    column: Column, domain: Domain, budget: PrivacyBudget, noise: float, wanted: int
) -> Binning:
    decimals, rounds = domain.decimals or 0, histograms_needed(domain)
    if domain.kind is Kind.NUMBER and domain.decimals is None:
        decimals, rounds = _noisy_decimals(column, budget, noise), rounds - 1
    units, edges = in_units(column, decimals), _first_grid(domain, decimals)
    if is_time_of_day(column.style.time_format) and not domain.bounds:
        hours = np.linspace(0, SECONDS_PER_DAY * 10.0**decimals, DECLARED_PARTS + 1)
        edges = np.union1d(edges.clip(0, hours[1]), hours)
    kept, gaps = edges if domain.bounds else np.array([]), 0.0
    for number in range(rounds):
        size = len(edges) - 1
        cells = np.append(located(units, edges), np.full(len(column.sets), size))[column.codes]
        noisy = budget.histogram(cells, size + 1, noise)
        counts, gaps = noisy[:size], gaps + noisy[size] / rounds
        if not domain.bounds:
            clear = np.flatnonzero(counts > (CLEAR if number else CLEAR_OF_MANY) * noise)
            if len(clear):
                counts, edges = counts[clear[0] : clear[-1] + 1], edges[clear[0] : clear[-1] + 2]
            elif not number:
                return Binning(column.name, column.kind, counts[:0], float(noisy[size] > CLEAR * noise))
        counts, edges = _merged(counts, edges, kept, noise, wanted)
        if number < rounds - 1:
            edges = _split(counts, edges, noise)
    gaps *= gaps > CLEAR * noise / math.sqrt(rounds)
    return Binning(column.name, column.kind, counts, gaps, edges=edges, decimals=decimals)


def _noisy_decimals(column: Column, budget: PrivacyBudget, noise: float) -> int:
    """The most decimals that many people's numbers need."""
    values, needed = column.values.to_numpy(), np.full(len(column.values), MOST_DECIMALS)
    with np.errstate(over="ignore", invalid="ignore"):
        for decimals in reversed(range(MOST_DECIMALS)):
            needed[np.round(values, decimals) == values] = decimals
    counts = budget.histogram(needed[column.codes[column.is_exact]], MOST_DECIMALS + 1, noise)
    return int(np.flatnonzero(counts >= min(CLEAR_OF_MANY * noise, counts.max()))[-1])


def _first_grid(domain: Domain, decimals: int) -> Floats:
    """Zero has a cell to itself."""
    if domain.bounds:
        low, high = (round(bound * 10.0**decimals, 3) for bound in domain.bounds)
        low, end = math.ceil(low), max(math.ceil(low), math.floor(high)) + 1
        even = np.floor(np.linspace(float(low), float(end), DECLARED_PARTS + 1))
        return np.unique(np.append(even, [0, 1]).clip(even[0], even[-1]))
    if domain.kind is Kind.DATE:
        return YEARS.astype("datetime64[D]").astype(float)
    sizes = 4.0 ** np.arange(math.log(LARGEST_BOUND * 10.0**decimals, 4))
    return np.unique(np.concatenate([1 - sizes, sizes]))


def _merged(counts: Floats, edges: Floats, kept: Floats, noise: float, wanted: int) -> tuple[Floats, Floats]:
    """Light neighbours join. A heavy cell stays alone, so that a value which many share stays exact."""
    quota = max(CLEAR * noise, np.minimum(counts, counts.sum() / wanted).sum() / wanted)
    starts, gathered = [0], counts[0]
    for cell in range(1, len(counts)):
        if gathered >= quota or counts[cell] >= quota or edges[cell] in kept:
            starts.append(cell)
            gathered = 0
        gathered += counts[cell]
    return np.add.reduceat(counts, starts), edges[[*starts, -1]]


def _split(counts: Floats, edges: Floats, noise: float) -> Floats:
    """Each cell into as many parts as would still stand clear of the noise."""
    parts = np.clip(counts // (2 * CLEAR * noise), 1, MOST_PARTS).astype(int)
    finer = [np.linspace(edges[cell], edges[cell + 1], count + 1) for cell, count in enumerate(parts)]
    return np.unique(np.floor(np.concatenate(finer)))
