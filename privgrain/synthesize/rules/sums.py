"""Finding columns that are the sum of others, among the linear dependencies of the columns."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.linalg import lstsq

from privgrain.table.column import Column
from privgrain.table.constraints import Rule, RuleKind
from privgrain.table.sets import Flags, Floats

MOST_ROWS = 1000
SPARE_ROWS = 20
FEWEST_SHOWING = 5
TOLERANCE = 1e-12


def adds_up(total: Floats, parts: Floats) -> Flags:
    """`parts` is columns × rows. True also where a number is missing."""
    return ~(np.abs(total - parts.sum(axis=0)) > TOLERANCE * np.abs(parts).sum(axis=0))


def find_sums(columns: Sequence[Column], surprise: float) -> list[Rule]:
    """A sum among columns with many gaps is found only if enough rows have all the less gappy columns."""
    if len(columns) < 2:
        return []
    numbers = np.array([column.numbers() for column in columns])
    known = ~np.isnan(numbers)
    fullest = np.argsort(-known.sum(axis=1), kind="stable")
    complete = np.logical_and.accumulate(known[fullest], axis=0)
    usable = int(np.sum(complete.sum(axis=1) >= np.arange(len(columns)) + SPARE_ROWS))
    if usable < 2:
        return []
    rows, chosen = np.flatnonzero(complete[usable - 1]), fullest[:usable]
    sample = numbers[chosen][:, rows[:: 1 + len(rows) // max(MOST_ROWS, 4 * usable)]]
    rules = []
    with np.errstate(all="ignore"):
        for total, parts in _candidates(sample):
            total, parts = chosen[total], np.sort(chosen[parts])
            cells = numbers[[total, *parts]][:, known[[total, *parts]].all(axis=0)]
            # Rows of zeros add up by themselves, and a part that is nearly always zero shows nothing.
            showing = np.count_nonzero(cells, axis=1)
            shuffled = adds_up(np.random.default_rng(0).permutation(cells[0]), cells[1:])
            if (
                adds_up(cells[0], cells[1:]).all()
                and showing.min() >= FEWEST_SHOWING
                and np.sum(~shuffled) > surprise
            ):
                rules.append(Rule(RuleKind.SUM, tuple(columns[i].name for i in (total, *parts))))
    return rules


def _candidates(sample: Floats) -> Iterator[tuple[int, np.ndarray]]:
    """From the smallest column up, each is either independent of those before it, or tried as their sum."""
    sizes = np.abs(sample).mean(axis=1)
    order = [i for i in np.argsort(sizes, kind="stable") if 0 < sizes[i] < np.inf]
    scaled = sample / np.where(sizes > 0, sizes, 1)[:, None]
    if len(order) < 2 or np.linalg.matrix_rank(scaled[order], 1e-8) == len(order):
        return
    basis = order[:1]
    for position in order[1:]:
        weights = lstsq(scaled[basis].T, scaled[position], lapack_driver="gelsy")[0]
        if np.abs(weights @ scaled[basis] - scaled[position]).max() > 1e-8:
            basis.append(position)
            continue
        signs = np.append(np.round(weights * sizes[position] / sizes[basis]), -1)
        members = np.array([*basis, position])
        for alone in (-1, 1):
            if np.sum(signs == alone) == 1 and np.any(signs == -alone) and np.abs(signs).max() == 1:
                yield members[signs == alone][0], members[signs == -alone]
                break
