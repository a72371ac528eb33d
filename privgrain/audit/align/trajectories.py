"""Each person's whole trajectory as one row, so that every attack and check can be run on it."""

from dataclasses import dataclass, replace

import numpy as np

from privgrain.audit.settings import Settings
from privgrain.errors import InputError
from privgrain.table.column import Column
from privgrain.table.persons import person_codes
from privgrain.table.roles import Roles
from privgrain.table.style import Kind, Style
from privgrain.table.table import Table
from privgrain.table.trajectories import Trajectories, in_sequence

LENGTH = "number of rows"
# The more columns vary, the fewer visits of each are shown one by one.
WANTED_COLUMNS, FEWEST_VISITS, MOST_VISITS = 100, 2, 12
# Sums of the same numbers in another order must come out equal.
SIGNIFICANT_DIGITS = 10

_OF = " / "


@dataclass(frozen=True)
class TrajectoryView:
    """A person as their number of rows, their constants, and for each column that varies: its cells at evenly
    spaced visits from first to last, its mean, and how much it changes from visit to visit.
    """

    roles: Roles
    constants: frozenset[str]
    visits: int

    @classmethod
    def of(cls, real: Table, settings: Settings) -> "TrajectoryView":
        """Only what is constant is taken from the `real` people, among whom are the control's."""
        roles = Roles(settings.person, settings.sequence)
        real = in_order(real, roles)
        layout = Trajectories(real.persons)
        columns = _content(real)
        constants = frozenset(column.name for column in columns if layout.is_constant(column))
        affordable = WANTED_COLUMNS // max(len(columns) - len(constants), 1) - 2
        most = min(MOST_VISITS, int(np.median(layout.lengths)))
        return cls(roles, constants, max(FEWEST_VISITS, min(affordable, most)))

    def table(self, table: Table) -> Table:
        """One row for each person, in the order in which they first appear."""
        table = in_order(table, self.roles)
        layout = Trajectories(table.persons)
        columns = [Column.exact(f"{self.roles.person}{_OF}{LENGTH}", Kind.NUMBER, layout.lengths, Style(0))]
        for column in _content(table):
            columns += self._described(column, layout)
        return Table(tuple(columns), source=table.source)

    def settings(self, settings: Settings, viewed: Table) -> Settings:
        """Whoever knows a column knows its whole course, and how many rows there are."""

        def parts(names: tuple[str, ...] | None) -> tuple[str, ...] | None:
            return None if names is None else tuple(n for n in viewed.names if source_of(n) in names)

        known, target = parts(settings.qi), parts(None if settings.target is None else (settings.target,))
        return replace(
            settings,
            qi=None if known is None else (viewed.names[0], *known),
            sensitive=parts(settings.sensitive),
            person=None,
            sequence=None,
            weight=None,
            target=target[0] if target else None,
        )

    def _described(self, column: Column, layout: Trajectories) -> list[Column]:
        def named(part: str) -> str:
            return f"{column.name}{_OF}{part}"

        if column.name in self.constants:
            return [column.take(layout.starts).renamed(named("constant"))]
        found = []
        for number in reversed(range(self.visits)):
            rows = layout.starts + np.round(number / (self.visits - 1) * (layout.lengths - 1)).astype(int)
            part = (
                "first"
                if not number
                else "last"
                if number == self.visits - 1
                else f"{number} of {self.visits - 1} steps in"
            )
            found.append(column.take(rows).renamed(named(part)))
        if column.kind.ordered:
            with np.errstate(invalid="ignore"):
                numbers = np.mean(column.entry_bounds(), axis=0)[column.codes]
            numbers[~np.isfinite(numbers)] = np.nan
            found.append(_means(named("mean"), numbers, layout.persons, len(layout.starts)))
            changes = np.abs(layout.steps(numbers))
        else:
            changes = (layout.steps(column.codes.astype(np.float64)) != 0).astype(np.float64)
        return [*found, _means(named("change"), changes, layout.persons[layout.later], len(layout.starts))]


def in_order(table: Table, roles: Roles, by_content: bool = True) -> Table:
    """With each person's rows adjacent and in order. Rows that tie are sorted alike in every table, or else
    stay as the file has them.
    """
    if absent := [name for name in roles.names if name not in table]:
        raise InputError(
            f'{table.source} has no column "{absent[0]}", so its trajectories cannot be attacked. '
            "Name it as the original does, or leave out --sequence if the release has no trajectories."
        )
    person_codes(table[roles.person or ""], table.source)
    table = replace(table, roles=roles)
    ties = [column.codes for column in _content(table)] if by_content else []
    table = table.reordered(np.lexsort([*ties, table.persons]))
    return in_sequence(table) if roles.sequence else table


def _content(table: Table) -> list[Column]:
    return [column for column in table if column.kind.learnable and column.name != table.roles.person]


def source_of(name: str) -> str:
    """The column that one of the view's describes. That of the number of rows is the person's."""
    return name.rpartition(_OF)[0]


def _means(name: str, numbers: np.ndarray, persons: np.ndarray, people: int) -> Column:
    known = ~np.isnan(numbers)
    with np.errstate(invalid="ignore"):
        means = np.bincount(persons[known], numbers[known], people) / np.bincount(
            persons[known], None, people
        )
    return Column.exact(name, Kind.NUMBER, np.char.mod(f"%.{SIGNIFICANT_DIGITS}g", means).astype(np.float64))
