"""A column whose `step` the schema states is binned and drawn as a count of steps."""

import math
from decimal import Decimal

import numpy as np

from privgrain.io.constraints_file import MOST_DECIMALS
from privgrain.synthesize.transform.grids import declared_grid
from privgrain.synthesize.transform.stage import ColumnChange, rescaled
from privgrain.table.column import Column
from privgrain.table.constraints import Domain
from privgrain.table.style import Kind, Style


def in_steps(column: Column, domain: Domain) -> tuple[ColumnChange, Domain]:
    """Each cell is changed by the schema and itself alone, and the way back reads the schema alone."""
    grid = declared_grid(domain) if column.kind.ordered else None
    if grid is None:
        return (column, lambda made: made), domain
    # The first grid of a column without bounds is finest near 0.
    origin = float(np.round(grid.index(np.zeros(1)))[0]) if domain.bounds is None else 0.0
    style = Style(_decimals(domain) if column.kind is Kind.NUMBER else 0)

    def undo(made: Column) -> Column:
        values = style.round(grid.point(made.values.to_numpy() + origin))
        return Column.build(column.name, column.kind, values, made.sets, made.codes, style)

    bounds = None
    if domain.bounds:
        low, high = grid.index(np.array(domain.bounds)).round(6)
        bounds = math.ceil(low), max(math.ceil(low), math.floor(high))
    counted, _ = rescaled(column, lambda numbers: grid.index(numbers) - origin, grid.point, 0)
    return (counted, undo), Domain(Kind.NUMBER, bounds, decimals=0)


def _decimals(domain: Domain) -> int:
    written = (Decimal(str(number)).normalize() for number in (domain.step, (domain.bounds or (0,))[0]))
    return min(MOST_DECIMALS, max(0, *(-int(number.as_tuple().exponent) for number in written)))
