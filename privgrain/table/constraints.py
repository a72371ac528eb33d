"""What a user's schema file says of a table, beyond how to read its cells."""

from dataclasses import dataclass, field
from enum import StrEnum

from privgrain.table.style import Kind


class RuleKind(StrEnum):
    BEFORE = "before"
    FIXES = "fixes"
    SUM = "sum"
    PRESENT_WITH = "present_with"
    ONE_OF = "one_of"
    DERIVED = "derived"
    WHEN = "when"


OTHER = "(other)"
"""The label under which a release pools a column's rare categories."""


@dataclass(frozen=True)
class Rule:
    """What holds in every row. `__str__` says it for each kind."""

    kind: RuleKind
    columns: tuple[str, ...]
    strict: bool = False
    """For `before`: the two are never equal. For `one_of`: no row has none."""
    found: bool = False
    """It was read off the rows, and the user has not vouched for it as public knowledge."""
    formula: str | None = None
    """For `derived` and `when`: the first column's value. The other columns are those that it reads."""
    condition: str | None = None
    """For `when`: the rows in which the formula holds."""

    def __str__(self) -> str:
        first, *rest = (f'"{name}"' for name in self.columns)
        if self.formula is not None:
            return f"{first} = {self.formula}" + (f" when {self.condition}" if self.condition else "")
        return {
            RuleKind.BEFORE: f"{first} {'<' if self.strict else '<='} {rest[0]}",
            RuleKind.ONE_OF: f"{'exactly' if self.strict else 'at most'} one of {', '.join([first, *rest])}",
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
    step: float | str | None = None
    """Values lie this far apart, counted from the lower bound or else from 0. For dates: days, or `month`."""

    @property
    def is_declared(self) -> bool:
        return (self.bounds if self.kind.ordered else self.categories) is not None


@dataclass(frozen=True)
class Constraints:
    rules: tuple[Rule, ...] | None = None
    """None leaves the rules to be found."""
    domains: dict[str, Domain] = field(default_factory=dict)
