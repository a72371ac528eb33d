"""What every row has, and the row that registers a dataset."""

from dataclasses import dataclass
from typing import ClassVar

from privgrain.audit.defaults import AUDIT_VERSION, FIRST_AUDIT
from privgrain.learn.task import Task
from privgrain.table.roles import Roles

# No dataset can have this name.
ALL_DATASETS = "_all"


@dataclass(frozen=True, kw_only=True)
class Row:
    table: ClassVar[str]
    identity: ClassVar[tuple[str, ...]]
    """A new row replaces the one that agrees with it on these fields."""

    dataset: str
    data_version: str


@dataclass(frozen=True, kw_only=True)
class VerdictRow(Row):
    """A row with a verdict. Its table has the column `outdated` too."""

    audit_version: int = FIRST_AUDIT

    @property
    def outdated(self) -> bool:
        """Whether an older audit gave the verdict, so that a pass no longer counts."""
        return self.audit_version < AUDIT_VERSION


@dataclass(frozen=True, kw_only=True)
class DatasetRow(Row):
    """A registered dataset. Writing this row is what makes one version of its data the current one."""

    table = "datasets"
    identity = ("dataset",)

    name: str
    target: str
    positive: str | None
    rows: int
    features: int
    classes: int
    """0 for a number."""
    given_hierarchies: int
    source: str
    repeating_identifiers: list[str]
    person: str | None = None
    """Set only where all of a person's rows are stored, and so with `sequence`."""
    sequence: str | None = None
    weight: str | None = None
    people: int | None = None
    """None where each row is another person."""
    task: str = Task.CLASSES.value

    @property
    def target_in_words(self) -> str:
        if self.task == Task.NUMBER:
            return "a numeric target"
        return f"{self.classes} {'ordered ' * (self.task == Task.ORDERED)}classes"

    @property
    def roles(self) -> Roles:
        return Roles(self.person, self.sequence, self.weight)

    def __repr__(self) -> str:
        return f"<Dataset {self.name}: {self.rows:,} rows, {self.features} features, {self.target_in_words}>"
