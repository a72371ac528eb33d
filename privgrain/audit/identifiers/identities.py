"""Record numbers and repeated people that the reader, which goes by names and shapes, took for data."""

from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np

from privgrain.audit.identifiers.record_numbers import Sign, record_number_sign
from privgrain.errors import InputError, listing
from privgrain.table.repeated_people import PersonKey, person_keys
from privgrain.table.row_keys import first_rows
from privgrain.table.table import ColumnNames, Table

ALLOW_OR_DECLARE = "give --allow with its name, or declare its kind in a --schema file"
DECLARE = "declare its kind in a --schema file"

_SIGNS = {
    Sign.AVOIDS_TIES: "never repeat, where measurements so close together often would",
    Sign.FEW_TIES: "repeat less than measurements so close together would",
    Sign.IN_ORDER: "never repeat, and follow the order of the rows",
    Sign.ARBITRARY: "never repeat, are spread evenly and are unrelated to every other column",
}


@dataclass(frozen=True)
class Identities:
    signs: dict[str, Sign] = field(default_factory=dict)
    """The columns that number the records, or may."""
    keys: tuple[PersonKey, ...] = ()

    @classmethod
    def of(cls, table: Table, settled: Collection[str] = (), person: str | None = None) -> "Identities":
        """Look at a table whose rows are in the file's order.

        Nothing is said of the `settled` columns, nor of those whose kind the user's schema declares. With
        `person`, one row of each is looked at too: people may have a second number, or still repeat.
        """
        person = None if person is None else table.resolve(person)
        passed = {*settled, *table.facts.domains, person}
        rows = table if person is None else table.take(np.sort(first_rows(table[person].codes)))
        signs: dict[str, Sign] = {}
        for view in dict.fromkeys([table, rows]):
            for column in view:
                if column.name not in {*passed, *signs} and (sign := record_number_sign(column, view)):
                    signs[column.name] = sign
        keys = person_keys(rows.drop(signs))
        return cls(signs, tuple(key for key in keys if key.column not in passed))

    @property
    def record_numbers(self) -> list[str]:
        """The columns that are certainly record numbers."""
        return [name for name, sign in self.signs.items() if sign is Sign.AVOIDS_TIES]

    @property
    def columns(self) -> list[str]:
        return [*self.signs, *(key.column for key in self.keys)]

    def without(self, names: Collection[str]) -> "Identities":
        """The same findings, without these record numbers."""
        return Identities({name: sign for name, sign in self.signs.items() if name not in names}, self.keys)

    def notes(self, source: str, keep: str = ALLOW_OR_DECLARE) -> list[str]:
        """What is done with the sure record numbers. `keep` is how the command at hand is told otherwise."""
        return [
            f'{source}: "{name}" taken for a record number, so never released: its whole numbers '
            f"{_SIGNS[Sign.AVOIDS_TIES]}. If it is a measurement, {keep}."
            for name in self.record_numbers
        ]

    def doubts(self, keep: str = ALLOW_OR_DECLARE, *, sure_too: bool = False) -> list[str]:
        """What the user must settle. `sure_too` leaves the sure record numbers to the user as well."""
        found = [
            f'"{name}" may be a record number: its whole numbers {_SIGNS[sign]}. If it is, --drop it, or '
            f"give it to --person if a person can have two rows. If it is a measurement, {keep}."
            for name, sign in self.signs.items()
            if sure_too or name not in self.record_numbers
        ]
        if self.keys:
            key, *others = self.keys
            evidence = [f"always the same {listing(key.constants)}"] if key.constants else []
            evidence += [f'never the same "{key.counter}"'] if key.counter else []
            also = f" The same goes for {listing(other.column for other in others)}." if others else ""
            found.append(
                f'"{key.column}" seems to name people who have several rows: rows that share it have '
                f"{', and '.join(evidence)}.{also} Give --person with the column that names people. For a "
                f"column that does not, {keep}."
            )
        return found

    def require_settled(self, source: str, keep: str = ALLOW_OR_DECLARE, *, sure_too: bool = False) -> None:
        if doubts := self.doubts(keep, sure_too=sure_too):
            raise InputError(f"{source}: {' '.join(doubts)}")


def allowed_columns(table: Table, names: ColumnNames | None) -> tuple[str, ...]:
    """The columns of `--allow`, as the table spells them."""
    found = table.resolve_list(names)
    if direct := [column.name for column in table if column.name in found and not column.kind.learnable]:
        raise InputError(
            f"{table.source}: --allow names {listing(direct)}, read as an identifier or as free text, which "
            "no release has. If that is wrong, change its kind in a --schema file."
        )
    return tuple(name for name in table.names if name in found)
