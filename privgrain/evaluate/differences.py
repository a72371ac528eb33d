"""Where a release differs from the real table, beyond sampling noise and by enough to matter.

It looks at every column and every strong relation alike, so it also catches faults that nothing foresaw.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.stats import norm

from privgrain.audit.align.aligned_column import align
from privgrain.evaluate.bands import BLURRED, FEWEST_PEOPLE, Bands, bands
from privgrain.table.column import Column, Grain
from privgrain.table.sets import Floats
from privgrain.table.style import EXACT_WHOLE_NUMBERS, Kind
from privgrain.table.table import Table

FALSE_ALARMS = 0.01
"""The chance that a fresh sample of the same people is said to differ anywhere."""
# What is enough to matter: a share of the rows, standard deviations, and Fisher's z.
LEAST_SHARE, LEAST_SHIFT, LEAST_Z = 0.03, 0.1, 0.2
STRONG, FEW_VALUES = 0.5, 20
# Of a relation with a category: the share of the rows that would have to move to end it, or to restore it.
STRONG_DEPENDENCE, LEAST_DEPENDENCE = 0.2, 0.05
LEAST_SPREAD_RATIO = 1.5
MOST_CORRELATED_ROWS = 20_000
MOST_STEP_DECIMALS, ON_A_PLACE = 3, 3


@dataclass(frozen=True)
class Difference:
    columns: tuple[str, ...]
    """One column, or the two of a relation."""
    sentence: str
    """It holds no cell's value."""


def differences(release: Table, real: Table) -> list[Difference]:
    """`release` has the real table's names and kinds. A column is named once, and then not in relations."""
    columns = real.columns
    bar = norm.isf(FALSE_ALARMS / 4 / (1 + 20 * len(columns) + len(columns) ** 2))
    found, sound = [], []
    for column in columns:
        faults = (
            _faults(release[column.name], column, bar) if column.name in release else iter(["is missing"])
        )
        if fault := next(faults, None):
            found.append(Difference((column.name,), f'"{column.name}" {fault}.'))
        else:
            sound.append(column.name)
    relations = {
        d.columns: d
        for d in (*_cross_tables(release, real, sound, bar), *_correlations(release, real, sound, bar))
    }
    return [*found, *relations.values()]


def _faults(ours: Column, real: Column, bar: float) -> Iterator[str]:
    def differ(released: float, true: float, sizes: tuple[int, int] = (len(ours), len(real))) -> bool:
        pooled = np.average([released, true], weights=sizes).clip(0, 1)
        noise = np.sqrt(pooled * (1 - pooled) * (1 / sizes[0] + 1 / sizes[1]))
        return bool(abs(released - true) > max(LEAST_SHARE, bar * noise))

    if len(real.values) and not len(ours.values) and Grain.GENERALIZED not in ours.entry_grains():
        yield "has no value at all"
    for grain, state in ((Grain.MISSING, "blank or withheld"), (Grain.GENERALIZED, "generalized")):
        if differ(*(shares := [np.mean(column.grains() == grain) for column in (ours, real)])):
            yield f"is {state} in {shares[0]:.0%} of the rows, and in {shares[1]:.0%} of the real ones"
    if not real.kind.ordered:
        counts = pd.DataFrame(
            [
                pd.Series(c.entry_counts(), c.entry_labels().to_pylist()).groupby(level=0).sum()
                for c in (ours, real)
            ]
        ).fillna(0)
        released, true = counts.to_numpy() / [[len(ours)], [len(real)]]
        if any(differ(a, b) for a, b in zip(released, true, strict=True) if abs(a - b) > LEAST_SHARE):
            moved = np.abs(released - true).sum() / 2
            yield f"has other shares of its categories: {moved:.0%} of the rows would have to move"
        return
    numbers = [np.sort(column.numbers()[column.is_exact]) for column in (ours, real)]
    if min(sizes := (len(numbers[0]), len(numbers[1]))) < FEWEST_PEOPLE:
        return
    points = np.concatenate(numbers)
    released, true = (np.searchsorted(cells, points, "right") / len(cells) for cells in numbers)
    if differ(0.5 + (gap := np.abs(released - true).max()) / 2, 0.5 - gap / 2, sizes):
        yield f"has another distribution: {gap:.0%} of its values would have to move"
    scaled = [cells / (np.abs(points).max() or 1) for cells in numbers]
    shift = abs(scaled[0].mean() - scaled[1].mean())
    noise = np.sqrt(sum(cells.var() / len(cells) for cells in scaled))
    if shift > max(bar * noise, LEAST_SHIFT * scaled[1].std()) + 1e-12:
        yield f"has another mean, by {shift / max(scaled[1].std(), shift / 99):.1f} standard deviations"
    if (ratio := scaled[1].std() / max(scaled[0].std(), 1e-300)) > LEAST_SPREAD_RATIO and scaled[
        1
    ].std() > 1e-12:
        yield f"lacks its extremes: its standard deviation is {1 / ratio:.0%} of the real one"
    distinct, holders = zip(*(np.unique(cells, return_counts=True) for cells in numbers), strict=True)
    ties = [counts @ (counts - 1.0) / counts.sum() ** 2 for counts in holders]
    if ties[0] > 2 * ties[1] + bar / min(sizes):
        yield f"is heaped on {len(distinct[0]):,} values, where the real column has {len(distinct[1]):,}"
    for cycle, (released, true) in _cycles(real, distinct):
        # A grid shows as a few places in a cycle, which nearly all values share with several others.
        places, counts = np.unique(true, return_counts=True)
        shares = [np.isin(part, places[counts >= ON_A_PLACE]).mean() for part in (released, true)]
        if shares[1] > 0.98 and differ(shares[0], shares[1], (len(released), len(true))):
            yield f"has {1 - shares[0]:.0%} of its distinct values {cycle}"


def _cycles(real: Column, numbers: Sequence[Floats]) -> Iterator[tuple[str, list[np.ndarray]]]:
    if real.kind is Kind.DATE:
        moments = [pd.DatetimeIndex(np.round(cells * 86_400).astype("datetime64[s]")) for cells in numbers]
        for part, place in (
            ("day", "on days of the month"),
            ("dayofweek", "on weekdays"),
            ("hour", "at hours"),
            ("minute", "at minutes"),
        ):
            yield f"{place} that real ones hardly have", [getattr(m, part).to_numpy() for m in moments]
    elif (
        real.style.decimals is not None
        and real.style.decimals <= MOST_STEP_DECIMALS
        and np.abs(real.values).max() < EXACT_WHOLE_NUMBERS
    ):
        with np.errstate(all="ignore"):
            for digits in (1, 2, 3):
                yield (
                    "off the real steps",
                    [np.round(c * 10.0**real.style.decimals) % 10**digits for c in numbers],
                )


def _correlations(release: Table, real: Table, names: list[str], bar: float) -> Iterator[Difference]:
    """On Fisher's scale .999 is far from .99, so a blurred formula or a stretched gap shows."""
    names = [name for name in names if real[name].kind.ordered or len(real[name].values) == 2]
    (ours, our_rows), (theirs, their_rows) = (
        _rank_correlations(table, real, names) for table in (release, real)
    )
    with np.errstate(all="ignore"):
        gaps = np.abs(np.arctanh(ours.clip(-0.9999, 0.9999)) - np.arctanh(theirs.clip(-0.9999, 0.9999)))
        # Ties and near-perfect relations leave few rows to decide the figure.
        untied = np.array([1 - real[name].entry_counts().max() / len(real) for name in names])
        noise = 1.3 * np.sqrt((1 / our_rows + 1 / their_rows) / np.minimum.outer(untied, untied))
        noise *= 1 + np.arctanh(np.abs(theirs).clip(max=0.9999)) / 2
        # Between two flags a single row is a long way on that scale.
        coarse = np.array([len(real[name].values) < FEW_VALUES for name in names], dtype=bool)
        gaps[np.logical_or.outer(coarse, coarse) & (np.abs(ours - theirs) < LEAST_SHARE)] = 0
        found = np.triu(
            (np.fmax(np.abs(ours), np.abs(theirs)) > STRONG) & (gaps > np.maximum(LEAST_Z, bar * noise)), 1
        )
    for i, j in sorted(np.argwhere(found).tolist(), key=lambda pair: -gaps[*pair]):
        yield Difference(
            (names[i], names[j]),
            f'"{names[i]}" and "{names[j]}" have a rank correlation of {ours[i, j]:.4g}, '
            f"and of {theirs[i, j]:.4g} in the real table.",
        )


def _rank_correlations(table: Table, real: Table, names: list[str]) -> tuple[Floats, Floats]:
    """Each pair's, over the rows that have both, and how many those are."""

    def numbers(column: Column) -> Floats:
        if column.kind.ordered:
            return column.numbers()
        codes = np.append(real[column.name].values.get_indexer(column.values), np.full(len(column.sets), -1))
        return np.where(codes < 0, np.nan, codes)[column.codes]

    step = 1 + len(table) // MOST_CORRELATED_ROWS
    ranks = pd.DataFrame({name: numbers(table[name])[::step] for name in names}).rank()
    known = ranks.notna().to_numpy(np.float64)
    return ranks.corr(min_periods=2 * FEWEST_PEOPLE).to_numpy(), known.T @ known


def _cross_tables(release: Table, real: Table, names: list[str], bar: float) -> Iterator[Difference]:
    people, scale = np.arange(len(real)), 1 / len(real) + 1 / len(release)
    banded = {name: bands(align(release[name], real[name]), real[name], people) for name in names}
    for (first, a), (second, b) in combinations(banded.items(), 2):
        ours, theirs = _joint(a.released, b.released, a, b), _joint(a.real, b.real, a, b)
        unreal = theirs == 0
        for axis, found in enumerate((a, b)):
            # Blurred cells and pooled categories are no combination of values.
            np.moveaxis(unreal, axis, 0)[(found.people == 0) | (np.array(found.labels) == BLURRED)] = False
        # So many would have shown among the real people, had they been possible.
        if (share := ours[unreal].sum()) > max(LEAST_SHARE, (bar**2 + unreal.sum()) / 2 * scale):
            fault = f"are combined as in no real row in {share:.0%} of the rows"
        elif not (real[first].kind.ordered and real[second].kind.ordered) and (
            share := _other_dependence(ours, theirs, bar, scale)
        ):
            fault = (
                f"go together otherwise than in the real table: {share:.0%} of the rows would have to move"
            )
        else:
            continue
        yield Difference((first, second), f'"{first}" and "{second}" {fault}.')


def _other_dependence(ours: Floats, theirs: Floats, bar: float, scale: float) -> float:
    """How far two cross-tables depart from independence in different ways. 0 if that does not matter."""
    released, true = (joint - np.outer(joint.sum(axis=1), joint.sum(axis=0)) for joint in (ours, theirs))
    moved = np.abs(released - true).sum() / 2
    noise = np.sqrt(scale) * (np.sqrt((ours + theirs) / 2).sum() + bar / 2) / 2
    strong = max(np.abs(released).sum(), np.abs(true).sum()) / 2 > STRONG_DEPENDENCE
    return float(moved) if strong and moved > LEAST_DEPENDENCE + noise else 0.0


def _joint(rows: np.ndarray, columns: np.ndarray, first: Bands, second: Bands) -> Floats:
    """The share of the rows in each pair of bands."""
    shape = len(first.labels), len(second.labels)
    return np.bincount(rows * shape[1] + columns, minlength=shape[0] * shape[1]).reshape(shape) / len(rows)
