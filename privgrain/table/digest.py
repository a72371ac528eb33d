"""A digest of a table's content, so that the same table saved another way is known again."""

import hashlib

import pandas as pd

from privgrain.table.table import Table


def digest(table: Table, *more: object) -> str:
    summary = hashlib.sha256(repr(more).encode())
    for column in table:
        summary.update(repr((column.name, column.kind.value, column.sets)).encode())
        summary.update(
            pd.util.hash_array(column.values.to_numpy(None if column.kind.ordered else object)).tobytes()
        )
        summary.update(column.codes.astype("<i4").tobytes())
    return summary.hexdigest()[:16]
