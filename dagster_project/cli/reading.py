"""The reader's flags, shared by every command that takes a table."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, TypedDict

import typer

from privgrain.io.options import ReadOptions

_FLAGS: dict[str, tuple[Any, str, str]] = {
    "schema": (Path | None, "--schema", "A schema file from `privgrain inspect --write-schema`."),
    "sheet": (str | None, "--sheet", "The Excel sheet, by name or number."),
    "table": (str | None, "--table", "The table of a database: NAME or SCHEMA.NAME."),
    "codes": (bool, "--codes", "Read SPSS, Stata or SAS categories as codes, and not as value labels."),
    "separator": (str | None, "--separator", 'The character between cells, or "tab".'),
    "encoding": (str | None, "--encoding", "The text encoding, such as cp1250."),
    "header": (bool | None, "--header/--no-header", "Whether the first row names the columns."),
    "skip_rows": (int | None, "--skip-rows", "Lines to pass over above the table."),
    "decimal": (str | None, "--decimal", 'The decimal mark, "." or ",".'),
    "day_first": (bool | None, "--day-first/--month-first", "How to read a date like 01/02/2024."),
    "max_bytes": (int, "--max-bytes", "Limit on the size after decompression."),
    "max_rows": (int, "--max-rows", "Limit on rows."),
    "max_columns": (int, "--max-columns", "Limit on columns."),
    "max_cell_length": (int, "--max-cell-length", "Limit on the characters of a cell."),
    "max_categories": (int, "--max-categories", "Limit on the distinct labels of a column."),
}


class Reading(TypedDict):
    """The keyword arguments that the reader's flags stand for."""

    schema: Path | None
    read_options: ReadOptions


def with_reader(command: Callable[..., Any]) -> Callable[..., Any]:
    """Replace the command's parameter `reading` by the reader's flags."""

    @wraps(command)
    def run(*arguments: Any, **given: Any) -> Any:
        flags = {name: given.pop(name) for name in _FLAGS if name in given}
        schema = flags.pop("schema", None)
        return command(*arguments, **given, reading=Reading(schema=schema, read_options=ReadOptions(**flags)))

    signature = inspect.signature(command)
    parameters = [parameter for name, parameter in signature.parameters.items() if name != "reading"]
    parameters += [
        inspect.Parameter(
            name,
            inspect.Parameter.KEYWORD_ONLY,
            default=getattr(ReadOptions, name, None),
            annotation=Annotated[declared, typer.Option(flag, help=purpose)],
        )
        for name, (declared, flag, purpose) in _FLAGS.items()
    ]
    run.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run
