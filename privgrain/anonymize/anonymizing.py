"""`anonymize`: a user's table as it would look after people's privacy choices."""

from pathlib import Path

import pandas as pd

from privgrain.anonymize.choices import anonymize
from privgrain.anonymize.distribution import Distribution, Pattern
from privgrain.errors import InputError, listing
from privgrain.files import FilePath, check_output
from privgrain.io.codebooks import without_rare_labels
from privgrain.io.options import ReadOptions
from privgrain.io.reading import HierarchySource, SchemaSource, TableSource, read_table, require_listed
from privgrain.io.writing import as_frame, write_table
from privgrain.notes import warn
from privgrain.table.derive import with_derived_hierarchies
from privgrain.table.table import ColumnNames


def anonymize_table(
    source: TableSource,
    target: str,
    distribution: str,
    *,
    out: FilePath | None = None,
    pattern: str = "random",
    drop: ColumnNames = (),
    hierarchies: HierarchySource | None = None,
    schema: SchemaSource | None = None,
    read_options: ReadOptions | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """Simulate people's privacy choices: each cell stays, is generalized or is withheld.

    This is for experiments, and no privacy guarantee. Identifiers and free text are left out. The
    result's ``attrs["cells"]`` counts the original, generalized and missing cells beside the target.

    Parameters
    ----------
    source : path, DataFrame or Table
        The exact table. A DataFrame's index is kept.
    target : str
        The column to predict, which stays as it is.
    distribution : str
        The percentages of original, generalized and missing cells, such as ``"33-33-34"``.
    out : path, optional
        A file to write the result to.
    pattern : str
        Which cells are blurred: ``"random"`` ones, those of ``"cautious"`` people, or ``"unusual"`` values.
    drop : str or list of str
        Columns to leave out.
    hierarchies, schema, read_options
        How to read `source`. See `read_table`. Hierarchies that are not given are derived.
    seed : int
        The same seed gives the same table.

    Examples
    --------
    >>> blurred = privgrain.anonymize_table(privgrain.example_table().head(100), "saw_doctor", "50-30-20")
    >>> int((blurred["age"] == "*").sum())
    20
    """
    if out is not None:
        check_output(Path(out), source, hierarchies, schema)
    shares, chosen = Distribution.parse(distribution), Pattern.parse(pattern)
    table = read_table(source, target=target, hierarchies=hierarchies, schema=schema, options=read_options)
    table = table.drop(table.resolve_list(drop))
    # A rare label would show in the sets of others, even where its own cell is hidden.
    table, notes = without_rare_labels(table, [column.name for column in table if not column.kind.learnable])
    warn(notes)
    kept = table[target]
    direct = [column.name for column in table if not column.kind.learnable and column is not kept]
    features = table.drop([kept.name, *direct])
    if not features.columns or not len(features):
        raise InputError(
            f"{table.source} has no cell to anonymize beside the target, identifiers and free text."
        )
    require_listed(features)
    blurred = anonymize(with_derived_hierarchies(features), shares, seed, pattern=chosen)
    result = table.with_columns(kept if c is kept else blurred[c.name] for c in table.drop(direct))
    if direct:
        warn([f"Left out: {listing(direct)} (identifiers or free text)."])
    if out is not None:
        write_table(result, out)
    frame = as_frame(result, like=source)
    frame.attrs["cells"] = blurred.grain_counts()
    return frame
