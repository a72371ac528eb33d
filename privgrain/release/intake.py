"""A steward's table, checked and made ready for synthesis."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from privgrain.audit.align.people import repeating_identifiers
from privgrain.audit.identifiers.identities import Identities, allowed_columns
from privgrain.errors import InputError, listing
from privgrain.evaluate.utility import numbered_classes
from privgrain.io.codebooks import without_rare_labels
from privgrain.learn.target import MOST_CLASSES
from privgrain.synthesize.interface import SynthesisRequest
from privgrain.table.column import Column
from privgrain.table.persons import one_row_each
from privgrain.table.table import ColumnNames, Table

FEWEST_ROWS = 50


@dataclass(frozen=True, eq=False)
class Intake:
    table: Table
    """One row a person, with no identifier and no free text."""
    target: str | None
    qi: tuple[str, ...] | None
    notes: tuple[str, ...]
    person: str | None = None
    allow: tuple[str, ...] = ()
    """The columns that may be published though their values single people out."""

    @classmethod
    def of(
        cls,
        table: Table,
        target: str | None = None,
        qi: ColumnNames | None = None,
        person: str | None = None,
        private: bool = False,
        allow: ColumnNames | None = None,
    ) -> "Intake":
        allowed = allowed_columns(table, allow)
        found = Identities.of(table, allowed, person)
        table, notes = _one_row_each(table, person, private)
        # What is found without noise may refuse a private release, but must not change its columns.
        found.require_settled(table.source, sure_too=private)
        notes += found.notes(table.source)
        target = None if target is None else table.resolve(target)
        known = None if qi is None else table.resolve_list(qi)
        direct = [column.name for column in table if not column.kind.learnable] + found.record_numbers
        if target in direct:
            raise InputError(
                f'{table.source}: "{target}" is an identifier or free text. Choose another target.'
            )
        if not private:
            # A private release shows only the categories that clear its noise, and no other label.
            table, unlabelled = without_rare_labels(table, direct)
            notes += unlabelled
        table = table.with_columns(
            _as_target(c, table.source, private) if c.name == target else c for c in table.drop(direct)
        )
        qi = None if known is None else tuple(name for name in dict.fromkeys(known) if name not in direct)
        if qi == ():
            raise InputError(f"{table.source}: --qi names no column that a release would have. Name one.")
        if len(table.columns) < 2 or len(table) < FEWEST_ROWS:
            raise InputError(
                f"{table.source} has {len(table)} rows and {len(table.columns)} columns beside identifiers "
                f"and free text. A release needs at least {FEWEST_ROWS} rows and 2 columns."
            )
        return cls(table, target, qi, tuple(notes), person, tuple(name for name in allowed if name in table))

    @property
    def measure(self) -> str:
        """What utility is scored by: `auc` for classes, `r2` for a number."""
        return "r2" if self.target and self.table[self.target].kind.ordered else "auc"

    def request(self, **options: Any) -> SynthesisRequest:
        return SynthesisRequest(self.table, self.target, self.qi, person=self.person, **options)


def _one_row_each(table: Table, person: str | None, private: bool) -> tuple[Table, list[str]]:
    if person is None:
        if repeating := repeating_identifiers(table):
            raise InputError(
                f"{table.source}: the identifier {listing(repeating)} repeats, so a person may have several "
                "rows, which no synthesizer here protects. Give --person with that column to keep one row "
                "each, or --drop it if it does not name people."
            )
        return table, []
    # Under a fixed seed, adding one person would change which row is kept of everybody else.
    return one_row_each(table, person, np.random.default_rng() if private else None)


def _as_target(column: Column, source: str, private: bool) -> Column:
    if private and column.kind.ordered:
        # Counting its values, which has no noise, must not change the form of a private release.
        return column
    if len(column.values) < 2:
        fault = "every row has the same value" if len(column.values) else "no row has an exact value"
        raise InputError(f'{source}, target "{column.name}": {fault}. Choose one that varies.')
    if not column.kind.ordered and len(column.values) > MOST_CLASSES:
        raise InputError(
            f'{source}, target "{column.name}": {len(column.values)} classes are more than '
            f"{MOST_CLASSES}. Group them, or leave out --target."
        )
    return numbered_classes(column, column)
