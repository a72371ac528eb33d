"""Columns that number the records, told from measurements by their values alone."""

from enum import Enum, auto

import numpy as np
from scipy.special import chdtrc, kolmogorov, pdtr

from privgrain.audit.bounds import BEYOND_CHANCE
from privgrain.table.column import Codes, Column
from privgrain.table.sets import Floats
from privgrain.table.table import Table
from privgrain.table.whole_numbers import FEWEST_VALUES, whole_numbers

_NEARLY_ALL = 0.9
# How many steps to either side of a value its density is read from.
_REACH = 5
_SURE = 1e-9
# A list of record numbers may have a few entered twice: up to this share of the ties that chance gives.
_STRAY_TIES = 0.1
_NOT_UNIFORM = 0.001
_BINS, _MOST_BINNED_ROWS = 5, 5_000


class Sign(Enum):
    """Why a column is taken for a record number. Only the first of these signs is proof."""

    AVOIDS_TIES = auto()
    FEW_TIES = auto()
    """The evidence is weaker, or some numbers do repeat, so that a person may have two rows."""
    IN_ORDER = auto()
    ARBITRARY = auto()


def record_number_sign(column: Column, table: Table) -> Sign | None:
    """The strongest sign that `column` numbers the rows of `table`, which are in the file's order."""
    counts = column.entry_counts()[: len(column.values)]
    if not column.kind.learnable or len(counts) < FEWEST_VALUES or np.mean(counts == 1) < _NEARLY_ALL:
        return None
    # One value that stands for "none", as 0 or 9999 often does, says nothing about the others.
    kept = np.arange(len(counts)) != (counts.argmax() if counts.max() > 2 else -1)
    if (numbers := whole_numbers(column)) is None:
        return None
    ties = int(np.sum(counts[kept] * (counts[kept] - 1) // 2))
    expected = _ties_of_a_measurement(np.sort(np.repeat(numbers[kept], counts[kept])))
    if ties <= _STRAY_TIES * expected and (chance := pdtr(ties, expected)) < BEYOND_CHANCE:
        return Sign.AVOIDS_TIES if chance < _SURE and not ties else Sign.FEW_TIES
    if ties:
        return None
    rows = np.flatnonzero(column.is_exact)
    rows = rows[kept[column.codes[rows]]]
    cells = numbers[column.codes[rows]]
    if abs(np.mean(np.sign(np.diff(cells)))) > _NEARLY_ALL:
        return Sign.IN_ORDER
    if 2 * len(rows) < len(column):
        return None
    others = [other.codes[rows] for other in table if other is not column and other.kind.learnable]
    return Sign.ARBITRARY if _is_uniform(cells) and not _is_related(cells, others) else None


def _ties_of_a_measurement(ascending: Codes) -> float:
    """How many ties a measurement would have: half as many as it has pairs that are one step apart."""
    step = max(int(np.gcd.reduce(np.diff(ascending))), 1)
    near, equal = (np.searchsorted(ascending, ascending + reach, "right") for reach in (_REACH * step, 0))
    return float(np.sum(near - equal)) / (2 * _REACH)


def _is_uniform(cells: Codes) -> bool:
    places = (np.sort(cells) - cells.min()) / max(np.ptp(cells), 1)
    distance = np.abs(places - np.linspace(0, 1, len(cells))).max()
    # In a short column almost any shape would do for uniform, so it must also be near it outright.
    return bool(distance < 0.15 and kolmogorov(distance * np.sqrt(len(cells))) > _NOT_UNIFORM)


def _is_related(cells: Codes, others: list[Codes]) -> bool:
    """Pearson's test against each other column, with both cut into a few bins."""
    ours = _bins(cells[:_MOST_BINNED_ROWS])
    for other in others:
        theirs = _bins(other[:_MOST_BINNED_ROWS])
        seen = np.bincount(theirs * _BINS + ours, minlength=(theirs.max() + 1) * _BINS).reshape(-1, _BINS)
        expected: Floats = np.outer(seen.sum(axis=1), seen.sum(axis=0)) / len(ours)
        statistic = np.sum((seen - expected) ** 2 / expected)
        if len(seen) > 1 and chdtrc((len(seen) - 1) * (_BINS - 1), statistic) < BEYOND_CHANCE / len(others):
            return True
    return False


def _bins(cells: Codes) -> Codes:
    ascending = np.sort(cells)
    middles = np.searchsorted(ascending, cells) + np.searchsorted(ascending, cells, "right")
    return np.unique(middles * _BINS // (2 * len(cells)), return_inverse=True)[1]
