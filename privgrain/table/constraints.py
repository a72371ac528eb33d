"""What a user's schema file says of a table, beyond how to read its cells."""

from dataclasses import dataclass, field
from enum import StrEnum

from privgrain.table.style import Kind


class RuleKind(StrEnum):
    BEFORE = "before"
    FIXES = "fixes"
    SUM = "sum"
    PRESENT_WITH = "present_with"


@dataclass(frozen=True)
class Rule:
    """The first column is before the second, fixes it, is present only with it, or is the sum of the rest."""

    kind: RuleKind
    columns: tuple[str, ...]
    strict: bool = False
    """For `before`: the two are never equal."""
    found: bool = False
    """It was read off the rows, and the user has not vouched for it as public knowledge."""

    def __str__(self) -> str:
        first, *rest = (f'"{name}"' for name in self.columns)
        return {
            RuleKind.BEFORE: f"{first} {'<' if self.strict else '<='} {rest[0]}",
            RuleKind.FIXES: f"{first} fixes {rest[0]}",
            RuleKind.SUM: f"{first} = {' + '.join(rest)}",
            RuleKind.PRESENT_WITH: f"{first} is present only when {rest[0]} is",
        }[self.kind]


@dataclass(frozen=True)
class Domain:
    """What is public about a column. None is not declared."""

    kind: Kind
    bounds: tuple[float, float] | None = None
    decimals: int | None = None
    categories: tuple[str, ...] | None = None

    @property
    def is_declared(self) -> bool:
        return (self.bounds if self.kind.ordered else self.categories) is not None


@dataclass(frozen=True)
class Constraints:
    rules: tuple[Rule, ...] | None = None
    """None leaves the rules to be found."""
    domains: dict[str, Domain] = field(default_factory=dict)
