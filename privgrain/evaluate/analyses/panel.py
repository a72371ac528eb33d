"""A panel of regressions that nobody named, drawn at random from a table's columns."""

import numpy as np

from privgrain.evaluate.analyses.analysis import Analysis
from privgrain.evaluate.analyses.formula import Formula
from privgrain.io.expressions.syntax import Name, spelled
from privgrain.io.expressions.values import numbers_of
from privgrain.table.column import Column
from privgrain.table.table import Table

REGRESSIONS, PREDICTORS = 12, 5
# Beyond so many rows the panel shrinks, down to a third.
MANY_ROWS = 50_000
MOST_LEVELS = 8
LEAST_KNOWN = 0.6
FEWEST_APART = 30


def panel(real: Table, random: np.random.Generator, count: int = REGRESSIONS) -> list[Analysis]:
    """Up to `count` linear and logistic regressions, each of one column on a few others."""
    count = max(count // 3, min(count, count * MANY_ROWS // len(real)))
    predictors = usable_columns(real)
    outcomes = [c.name for c in predictors if numbers_of(c) is not None or len(c.values) == 2]
    found: dict[str, Analysis] = {}
    for outcome in np.resize(random.permutation(outcomes), 2 * count).tolist() if outcomes else ():
        others = [column.name for column in predictors if column.name != outcome]
        names = [others[j] for j in sorted(random.permutation(len(others))[:PREDICTORS])]
        text = f"{spelled(Name(outcome))} ~ {' + '.join(spelled(Name(name)) for name in names)}"
        if names and len(found) < count and text not in found:
            terms = ((), *((Name(name),) for name in names))
            if len((analysis := Analysis(Formula(text, Name(outcome), terms), real)).shown) > 1:
                found[text] = analysis
    return list(found.values())


def usable_columns(real: Table) -> list[Column]:
    return [column for column in real if can_predict(column) and column.name != real.roles.weight]


def can_predict(column: Column) -> bool:
    counts = column.entry_counts()[: len(column.values)]
    if not column.kind.learnable or counts.sum() < LEAST_KNOWN * len(column):
        return False
    few_levels = numbers_of(column) is not None or len(counts) <= MOST_LEVELS
    return few_levels and counts.sum() - counts.max() >= FEWEST_APART
