"""The threat model and the limit that an audit works to."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from privgrain.audit.defaults import MAX_RISK
from privgrain.audit.identifiers.identities import allowed_columns
from privgrain.errors import InputError
from privgrain.table.table import Table

# A smaller sample than this could hide a leak that an audit of a large table should find.
FEWEST_MEMBERS = 20_000


@dataclass(frozen=True)
class Settings:
    qi: tuple[str, ...] | None = None
    """The columns that the attacker knows of a person. None is every column."""
    sensitive: tuple[str, ...] | None = None
    """The columns that the attacker tries to guess. None is each column in turn."""
    person: str | None = None
    max_risk: float = MAX_RISK
    seed: int = 0
    quick: bool = False
    """Attack a sample of the people. It ranks candidates in a search, and can miss a small leak."""
    most_members: int | None = None
    """How many members to attack, and as many of the control. None is all of a table up to 100,000 rows."""
    allow: tuple[str, ...] = ()
    """Columns that may be published though their values single people out. None of them names people."""
    declared: tuple[str, ...] = ()
    """Columns whose kind the user's schema declares. `resolved` fills it in, so that a later audit knows."""
    target: str | None = None
    """The column that the release is meant to predict. Each of its classes is checked apart."""
    sequence: str | None = None
    """The column that orders a person's rows. With it, the attacks also see whole trajectories."""
    weight: str | None = None
    """The column of survey weights. It is attacked like any other, once any scaling is undone."""

    def __post_init__(self) -> None:
        if not 0 < self.max_risk < 1:
            raise InputError(f"--max-risk is {self.max_risk}. Give a share between 0 and 1, such as 0.2.")
        if self.most_members is not None and self.most_members < FEWEST_MEMBERS:
            raise InputError(f"--most-members is {self.most_members}. Give {FEWEST_MEMBERS:,} or more.")

    @property
    def settled(self) -> tuple[str, ...]:
        """The columns that the user has said name neither records nor people."""
        return (*self.allow, *self.declared, *(name for name in (self.sequence, self.weight) if name))

    def resolved(self, original: Table) -> "Settings":
        """With every column named as the original spells it."""

        def resolve(names: Iterable[str] | None, flag: str) -> tuple[str, ...] | None:
            if names is None:
                return None
            found = original.resolve_list(names)
            if not found:
                raise InputError(f"{flag} names no column. Name at least one, or leave the option out.")
            return tuple(name for name in original.names if name in found)

        def column(name: str | None) -> str | None:
            return None if name is None else original.resolve(name)

        return replace(
            self,
            qi=resolve(self.qi, "--qi"),
            sensitive=resolve(self.sensitive, "--sensitive"),
            allow=allowed_columns(original, self.allow),
            declared=tuple(n for n in original.names if n in self.declared or n in original.facts.domains),
            person=column(self.person),
            target=column(self.target),
            sequence=column(self.sequence),
            weight=column(self.weight),
        )
