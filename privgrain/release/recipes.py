"""`anonymize --recipe`: generalize another file as a k-anonymous release was."""

from pathlib import Path

import numpy as np
import pandas as pd

from privgrain.errors import RiskLimitNotMet
from privgrain.files import FilePath, check_output
from privgrain.io.codebooks import without_rare_labels
from privgrain.io.options import ReadOptions
from privgrain.io.reading import HierarchySource, SchemaSource, TableSource, read_like
from privgrain.io.writing import as_frame, write_table
from privgrain.notes import warn
from privgrain.synthesize.mondrian.recipe import load_recipe
from privgrain.synthesize.mondrian.recoding import recode
from privgrain.table.table import ColumnNames


def apply_recipe(
    source: TableSource,
    recipe: FilePath,
    *,
    out: FilePath | None = None,
    drop: ColumnNames = (),
    hierarchies: HierarchySource | None = None,
    schema: SchemaSource | None = None,
    read_options: ReadOptions | None = None,
) -> pd.DataFrame:
    """Generalize new rows by the cuts of an earlier k-anonymous release, and check k and l again.

    It raises `RiskLimitNotMet` if more rows would be suppressed than the recipe allows.

    Parameters
    ----------
    source : path, DataFrame or Table
        The new rows.
    recipe : path
        The file that `protect` wrote beside a ``mondrian`` release.
    out : path, optional
        A file to write the result to.
    drop : str or list of str
        Columns to leave out.
    hierarchies, schema, read_options
        How to read `source`. See `read_table`.

    Examples
    --------
    >>> people = privgrain.example_table()[["age", "sex", "site", "saw_doctor"]]
    >>> first = privgrain.protect(people[:3000], target="saw_doctor", config="mondrian:k=20", force=True)
    >>> later = privgrain.apply_recipe(people[3000:], first.recipe)
    >>> bool(later.groupby(["age", "sex", "site"]).size().min() >= 20)
    True
    """
    if out is not None:
        check_output(Path(out), source, hierarchies, schema, recipe)
    loaded = load_recipe(Path(recipe))
    table = read_like(source, loaded.schema, hierarchies, schema, read_options)
    table, unlabelled = without_rare_labels(table.drop(table.resolve_list(drop)))
    # A known seed would give away the order of the rows.
    recoded = recode(table, loaded, np.random.default_rng())
    if not recoded.within_limit:
        raise RiskLimitNotMet(
            f"{table.source}: k = {loaded.demand.k} and l = {loaded.demand.diversity} would suppress "
            f"{recoded.suppressed:,} of {len(table):,} rows, and the recipe allows "
            f"{loaded.most_suppressed:.1%}. Nothing was written. Gather more rows, or make a new recipe with "
            "`privgrain protect`."
        )
    notes = *unlabelled, *recoded.notes
    warn([*notes, "k and l were checked. The file was not audited; `privgrain audit` does that."])
    if out is not None:
        write_table(recoded.table, out)
    return as_frame(recoded.table)
