"""The reasons for a row's prediction: what each cell adds, against the same row with that cell withheld."""

import numpy as np

from privgrain.learn.model import Model
from privgrain.learn.target import select_features
from privgrain.learn.task import Task
from privgrain.table.column import Column
from privgrain.table.sets import UNKNOWN, WITHHELD, Floats
from privgrain.table.style import Kind
from privgrain.table.table import Table, concat_tables

CELLS_PER_CALL = 2_000_000
# Trees add in single precision, so a change below this share of the largest is rounding.
LEAST_SHARE = 1e-6


def reasons(model: Model, table: Table, count: int) -> list[Column]:
    """`reason_1` names the column that moves a row's prediction most, and `effect_1` says by how much.

    What moves is the predicted label's probability, the expected step of an ordered target, or the number.
    """
    changes = _changes(model, select_features(table, model.features))
    changes[np.abs(changes) <= LEAST_SHARE * np.abs(changes).max()] = 0
    columns = []
    for place, chosen in enumerate(np.argsort(-np.abs(changes), axis=1, kind="stable").T[:count], 1):
        change = changes[np.arange(len(changes)), chosen]
        codes = np.where(change == 0, len(model.features), chosen)
        digits = [float(f"{x:.4g}") if x else np.nan for x in change]
        columns.append(Column.build(f"reason_{place}", Kind.CATEGORY, model.features, [UNKNOWN], codes))
        columns.append(Column.exact(f"effect_{place}", Kind.NUMBER, digits))
    return columns


def _changes(model: Model, features: Table) -> Floats:
    """Rows × columns."""
    outputs = model.outputs(features)
    if model.task is Task.CLASSES:
        mix = np.eye(len(model.labels))[model.decide(outputs)]
    else:
        mix = np.arange(1.0, outputs.shape[1] + 1)[None]
    everybody, changes = np.zeros(len(features), dtype=int), []
    # Several columns at a call, since encoding the entries is much of its cost.
    step = max(1, CELLS_PER_CALL // (len(features) * len(features.columns)))
    for first in range(0, len(features.columns), step):
        hidden = [
            column.with_sets([WITHHELD], everybody) for column in features.columns[first : first + step]
        ]
        without = model.outputs(concat_tables([features.replaced(column) for column in hidden]))
        changes.append(np.sum((outputs - without.reshape(len(hidden), *outputs.shape)) * mix, axis=2))
    return np.vstack(changes).T
