import pandas as pd

from privgrain.io.reading import read_table


def column_of(*cells, name="c", **arguments):
    return table_of(*cells, name=name, **arguments)[name]


def table_of(*cells, name="c", **arguments):
    return read_table(pd.DataFrame({name: list(cells)}), **arguments)


def meanings(column):
    """Each cell's exact value or set."""
    entries = [*column.values, *column.sets]
    return [entries[code] for code in column.codes]


def content(table):
    return [(column.name, column.kind, meanings(column)) for column in table]


def allowed(cell_set, *values):
    index = pd.Index(values, dtype=object if isinstance(values[0], str) else float)
    return [value for value, inside in zip(values, cell_set.contains(index), strict=True) if inside]


def saved(folder, text, name="table.csv"):
    path = folder / name
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path
