"""Writing an SPSS or a Stata file, through pyreadstat. It gets no file label and no notes."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import pandas as pd
import pyreadstat

from privgrain.errors import InputError, listing
from privgrain.io.packages import SPSS, STATA, cut
from privgrain.io.variables import as_variable
from privgrain.table.table import Table

_LONGEST_VARIABLE_LABEL = {SPSS.name: 255, STATA.name: 80}
_LONGEST_TEXT = 32_767
_MEASURES = ("nominal", "ordinal", "scale")
# Every Stata since 14 reads it, and it holds Unicode.
_STATA_VERSION = 14


def write_statistical(table: Table, path: Path, suffix: str, shown_as: str) -> list[str]:
    """It returns notes on what the format made it change."""
    package = STATA if suffix == ".dta" else SPSS
    names, changes = package.names(table.names), defaultdict(list)
    cells, titles, labels, missing, displays, measures = ({} for _ in range(6))
    for name, column in zip(names, table, strict=True):
        variable, book = as_variable(column, package), column.codebook
        if (
            variable.is_text
            and package is SPSS
            and any(len(x.encode()) > _LONGEST_TEXT for x in variable.entries)
        ):
            raise InputError(
                f'{shown_as}, column "{column.name}": SPSS cannot hold more than {_LONGEST_TEXT:,} bytes in '
                "a cell. Write CSV or Parquet."
            )
        title = (book and book.label) or ("" if name == column.name else column.name)
        cells[name], titles[name] = variable.cells(column), cut(title, _LONGEST_VARIABLE_LABEL[package.name])
        labels[name], missing[name], displays[name] = variable.labels, variable.missing, variable.display
        measures[name] = book.measure if book and book.measure in _MEASURES else ""
        variable.changes += [f"renamed, as {package.name} does not allow the name"] * (name != column.name)
        variable.changes += ["the variable label is cut short"] * (titles[name] != title)
        for change in variable.changes:
            changes[change].append(column.name)
    settings: dict[str, Any] = {
        "column_labels": _given(titles),
        "variable_value_labels": _given(labels),
        "variable_format": _given(displays),
    }
    try:
        if package is STATA:
            settings |= {"missing_user_values": _given(missing), "version": _STATA_VERSION}
            pyreadstat.write_dta(pd.DataFrame(cells), path, **settings)
            _require_labels(path, _given(labels), shown_as)
        else:
            settings |= {"missing_ranges": _given(missing), "variable_measure": _given(measures)}
            settings |= {"compress" if suffix == ".zsav" else "row_compress": True}
            pyreadstat.write_sav(pd.DataFrame(cells), path, **settings)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
        # ReadStat's messages are fixed, and pyreadstat's may quote a cell.
        cause = f" ({error})" if isinstance(error, pyreadstat.ReadstatError) else ""
        raise InputError(
            f"{shown_as} could not be written for {package.name}{cause}. Check the free space, or write "
            "CSV or Parquet."
        ) from None
    return [f"In the {package.name} file, {listing(held, 20)}: {change}." for change, held in changes.items()]


def _given(by_name: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in by_name.items() if value}


def _require_labels(path: Path, labels: dict[str, Any], shown_as: str) -> None:
    """pyreadstat names a set of labels by its column and a count, so that `q1` and `q11` can share one."""
    written = pyreadstat.read_dta(path, metadataonly=True, user_missing=True)[1].variable_value_labels
    if mixed := [name for name in labels if written.get(name) != labels[name]]:
        raise InputError(
            f"{shown_as}: the value labels of {listing(mixed)} did not read back as written. Rename these "
            "columns, or write .sav."
        )
