"""`privgrain sql`."""

import json
import math
from decimal import Decimal
from typing import Annotated, Any

import typer

from dagster_project.cli.options import HomeOption, JsonOption
from dagster_project.cli.output import note, print_table

MOST_ROWS_SHOWN = 1000


def sql(
    query: Annotated[str, typer.Argument(help='Such as "SELECT * FROM metrics" or "SHOW TABLES".')],
    as_json: JsonOption = False,
    home: HomeOption = None,
) -> None:
    """Query the results with DuckDB's SQL."""
    from privgrain.store.database import Database
    from privgrain.store.home import Home

    answer = Database(Home.open(home)).query(query)
    if as_json:
        keys = _distinct(answer.columns)
        print(json.dumps([dict(zip(keys, map(_plain, row), strict=True)) for row in answer.rows]))
        return
    print_table(answer.columns, answer.rows[:MOST_ROWS_SHOWN], decimals=None)
    if len(answer.table) > MOST_ROWS_SHOWN:
        note(f"Showing {MOST_ROWS_SHOWN} of {len(answer.table)} rows. --json gives them all.")


def _distinct(names: list[str]) -> list[str]:
    keys: list[str] = []
    for name in names:
        while name in keys:
            name += "_"
        keys.append(name)
    return keys


def _plain(value: Any) -> Any:
    match value:
        case float():
            return value if math.isfinite(value) else None
        case Decimal():
            return int(value) if value == value.to_integral_value() else float(value)
        case list() | tuple():
            return list(map(_plain, value))
        case dict():
            return {key: _plain(item) for key, item in value.items()}
        case None | int() | str():
            return value
    return str(value)
