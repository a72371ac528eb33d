"""`impute`: several complete tables from one whose cells are sets."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from privgrain.errors import InputError, listing
from privgrain.evaluate.analyses.formula import Formula
from privgrain.files import FilePath, check_output
from privgrain.infer.caveats import imputation_caveats
from privgrain.infer.chain import DRAWS, check_draws, draw_tables
from privgrain.io.options import ReadOptions
from privgrain.io.reading import HierarchySource, SchemaSource, TableSource, read_table
from privgrain.io.writing import as_frame, write_table, writer_for
from privgrain.notes import warn
from privgrain.seeds import generator
from privgrain.table.column import Column
from privgrain.table.sets import UNKNOWN
from privgrain.table.style import Kind, SourceType, Style, decimals_of
from privgrain.table.table import ColumnNames, Table, concat_tables

DRAW, ROW = ".imp", ".id"
MOST_CELLS = 500_000_000


def impute(
    source: TableSource,
    *,
    out: FilePath | None = None,
    draws: int = DRAWS,
    analyses: str | Iterable[str] | None = None,
    original: bool = False,
    drop: ColumnNames = (),
    hierarchies: HierarchySource | None = None,
    schema: SchemaSource | None = None,
    read_options: ReadOptions | None = None,
    seed: int = 0,
    on_step: Callable[[int, int], None] = lambda done, total: None,
) -> pd.DataFrame:
    """Complete tables, one below the other. Each value lies inside its cell's set, and exact cells stay.

    The column ``.imp`` numbers the tables and ``.id`` the rows, both from 1, as in R's mice. Analyse each
    table alone and pool the results by Rubin's rules, or let `estimate` do both.

    Parameters
    ----------
    source : path, DataFrame or Table
        Any mix of cells. Identifiers and free text are copied as they are.
    out : path, optional
        A file to write the tables to.
    draws : int
        How many tables.
    analyses : str or list of str, optional
        Formulas that will be fitted. Their interactions and functions are then kept in the draws.
    original : bool
        Begin with table 0, in which the cells that were imputed are empty. ``mice::as.mids`` needs it.
    drop : str or list of str
        Columns to leave out.
    hierarchies, schema, read_options
        How to read `source`. See `read_table`.
    seed : int
        The same seed gives the same tables.
    on_step : callable
        Called with how many tables are done, and how many there will be.

    Examples
    --------
    >>> blurred = pd.DataFrame({"age": ["34", "[30-39]", "51", "*"] * 9, "ill": ["no", "no", "yes", "*"] * 9})
    >>> tables = privgrain.impute(blurred, draws=3)
    >>> list(tables), len(tables), bool(tables["age"][1::4].between(30, 39).all())
    (['.imp', '.id', 'age', 'ill'], 108, True)
    """
    check_draws(draws, fewest=1)
    if out is not None:
        check_output(Path(out), source, hierarchies, schema)
        writer_for(Path(out))
    table = read_table(source, hierarchies=hierarchies, schema=schema, options=read_options)
    table = table.drop(table.resolve_list(drop))
    if taken := [name for name in table.names if name.casefold() in (DRAW, ROW)]:
        raise InputError(
            f"{table.source} has a column {listing(taken)}, so it may be imputed already. --drop it."
        )
    if not 0 < len(table) * len(table.columns) * draws <= MOST_CELLS:
        raise InputError(
            f"{table.source}: the tables must hold 1 to {MOST_CELLS:,} cells. Change --draws or --drop."
        )
    formulas, tables = Formula.parse_all(analyses, table), []
    on_step(0, draws)
    for drawn in draw_tables(table, draws, generator(seed, "impute"), formulas):
        tables.append(drawn)
        on_step(len(tables), draws)
    warn(
        imputation_caveats(
            table, [c.name for c in table if c.kind.learnable and len(tables[0][c.name].values)]
        )
    )
    if left := [column.name for column in tables[0] if not column.is_exact.all()]:
        warn(
            [
                f"Some cells of {listing(left)} stay as they are. They are identifiers or free text, or no "
                "value is known that they could hold."
            ]
        )
    stacked = _stacked([table.with_columns(map(_emptied, table))] * original + tables, first=1 - original)
    if out is not None:
        write_table(stacked, out)
    return as_frame(stacked)


def _emptied(column: Column) -> Column:
    return column.with_sets([UNKNOWN], np.where(column.is_exact, -1, 0))


def _retyped(column: Column) -> Column:
    """Brackets made the source hold numbers and dates as text, and hid whether the numbers are whole."""
    style = column.style
    if column.kind.ordered and "string" in style.source_type.arrow:
        style = replace(style, source_type=SourceType(codebook=style.source_type.codebook))
    if column.kind is Kind.NUMBER and style.decimals is None:
        style = replace(style, decimals=decimals_of(column.values.to_numpy()))
    return replace(column, style=style)


def _stacked(tables: list[Table], first: int) -> Table:
    draw, row = np.indices((len(tables), len(tables[0]))).reshape(2, -1)
    numbers = (Column.exact(n, Kind.NUMBER, x, Style(0)) for n, x in ((DRAW, draw + first), (ROW, row + 1)))
    return tables[0].with_columns([*numbers, *map(_retyped, concat_tables(tables))])
