"""Giving a table the roles that the user named, once their cells are found fit for them."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from privgrain.errors import InputError
from privgrain.table.column import Column
from privgrain.table.persons import as_identifier, person_codes
from privgrain.table.roles import Roles
from privgrain.table.sets import as_numbers
from privgrain.table.style import Kind, decimals_of
from privgrain.table.table import Table


def with_roles(
    table: Table, person: str | None = None, sequence: str | None = None, weight: str | None = None
) -> Table:
    """The table with these roles, in the same row order. The `person` column becomes an identifier.

    A `person` keeps all their rows. A `sequence` needs one, and a number or a date in every row. A `weight`
    needs a number of 0 or more in every row.
    """
    roles = Roles(*(None if name is None else table.resolve(name) for name in (person, sequence, weight)))
    if len(set(roles.names)) < len(roles.names):
        raise InputError(f"{table.source}: --person, --sequence and --weight must be different columns.")
    table = table.replaced(*(_as_numbers(table[name]) for name in (roles.sequence, roles.weight) if name))
    if roles.sequence is not None:
        if roles.person is None:
            raise InputError(
                "--sequence orders a person's rows. Give --person with the column that names them."
            )
        _require_numbers(table[roles.sequence], table.source, "--sequence", (Kind.NUMBER, Kind.DATE))
    if roles.weight is not None:
        require_weights(table[roles.weight], table.source)
    if roles.person is not None:
        person_codes(table[roles.person], table.source)
        table = table.replaced(as_identifier(table[roles.person]))
    return replace(table, roles=roles)


def with_asked_roles(
    table: Table, dropped: Collection[str], person: str | None, sequence: str | None, weight: str | None
) -> Table:
    """As the flags ask, or else as the table has them, less the `dropped` columns.

    `--person` alone gives no role: all but one of a person's rows are then left out.
    """
    sequence, weight = sequence or table.roles.sequence, weight or table.roles.weight
    table = with_roles(table, (person or table.roles.person) if sequence else None, sequence, weight)
    if needed := [name for name in table.roles.names if name in dropped]:
        raise InputError(
            f'{table.source}: "{needed[0]}" names, orders or weighs the rows, so it cannot be dropped.'
        )
    return table.drop(dropped)


def require_weights(column: Column, source: str) -> None:
    _require_numbers(column, source, "--weight", (Kind.NUMBER,))
    place, weights = f'{source}, column "{column.name}"', column.numbers()
    if negative := int(np.sum(weights < 0)):
        raise InputError(f"{place}: {negative:,} weights are negative. Correct them, or remove those rows.")
    if not weights.any():
        raise InputError(f"{place}: every weight is 0. Give --weight another column.")


def _as_numbers(column: Column) -> Column:
    """A few whole numbers, such as those of visits, are read as codes. Their role says that they are not."""
    if column.kind.ordered or np.isnan(numbers := as_numbers(column.values)).any():
        return column
    style = replace(column.style, decimals=decimals_of(numbers), code_width=None)
    return Column.build(column.name, Kind.NUMBER, numbers, column.sets, column.codes, style)


def _require_numbers(column: Column, source: str, flag: str, kinds: tuple[Kind, ...]) -> None:
    place = f'{source}, column "{column.name}"'
    if column.kind not in kinds:
        raise InputError(
            f"{place}: {flag} needs a {' or a '.join(kinds)} in each row, and the column was read as "
            f"{column.kind}. Recode it, or set its kind in a --schema file."
        )
    if inexact := int(np.sum(~column.is_exact)):
        raise InputError(
            f"{place}: {flag} needs an exact value in every row, and there is none in {inexact:,}. Fill "
            "those in, or remove them."
        )
