"""The columns that say how a table's rows count: whose they are, in what order, and for how many."""

from collections.abc import Collection
from dataclasses import astuple, dataclass


@dataclass(frozen=True)
class Roles:
    """Each is a column's name, or None. `with_roles` sets them, and checks the cells."""

    person: str | None = None
    """Rows that share it are one person's, and are kept, split and counted together."""
    sequence: str | None = None
    """It orders a person's rows."""
    weight: str | None = None
    """How many people of the population a row stands for."""

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(name for name in (self.person, self.sequence, self.weight) if name is not None)

    def among(self, names: Collection[str]) -> "Roles":
        """The roles that a table of these columns still has."""
        if all(name in names for name in self.names):
            return self
        person, sequence, weight = (name if name in names else None for name in astuple(self))
        return Roles(person, person and sequence, weight)
