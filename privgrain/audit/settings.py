"""The threat model and the limit that an audit works to."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from privgrain.audit.defaults import MAX_RISK
from privgrain.errors import InputError
from privgrain.table.table import Table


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

    def __post_init__(self) -> None:
        if not 0 < self.max_risk < 1:
            raise InputError(f"--max-risk is {self.max_risk}. Give a share between 0 and 1, such as 0.2.")

    def resolved(self, original: Table) -> "Settings":
        """With every column named as the original spells it."""

        def resolve(names: Iterable[str] | None, flag: str) -> tuple[str, ...] | None:
            if names is None:
                return None
            found = {original.resolve(name) for name in names}
            if not found:
                raise InputError(f"{flag} names no column. Name at least one, or leave the option out.")
            return tuple(name for name in original.names if name in found)

        return replace(
            self,
            qi=resolve(self.qi, "--qi"),
            sensitive=resolve(self.sensitive, "--sensitive"),
            person=None if self.person is None else original.resolve(self.person),
        )
