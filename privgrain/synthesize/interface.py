"""What every synthesizer takes and gives."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any, Protocol

import numpy as np

from privgrain.runtime.compute import Compute
from privgrain.runtime.neural import NeuralEnvironment
from privgrain.seeds import generator
from privgrain.table.column import Codes
from privgrain.table.sets import Floats
from privgrain.table.table import Table


class KeptAnalysis(Protocol):
    def moment_gaps(self, pool: Table, real: Table, uncapped: Table | None = None) -> Floats:
        """People of the pool × moments. People whose means are all zero give the real table's answer.

        `uncapped` has the `real` rows with their extremes, towards whose answer the aim may move a little.
        """


@dataclass(frozen=True, eq=False)
class SynthesisRequest:
    """One table to synthesize. It holds no identifier, and no row that will be tested on."""

    table: Table
    target: str | None = None
    qi: tuple[str, ...] | None = None
    """The quasi-identifiers. None is every column."""
    seed: int = 0
    rows: int | None = None
    """How many rows to make. None is as many as the synthesizer makes by nature."""
    compute: Compute = field(default_factory=Compute)
    neural: NeuralEnvironment = field(default_factory=NeuralEnvironment.locate)
    sampled_share: float = 1.0
    """The public chance with which each row of the whole table came into this one."""
    person: str | None = None
    """The column that named people, of whom one row each was kept. The table no longer has it."""
    analyses: tuple[KeptAnalysis, ...] = ()
    """The named analyses. A release is calibrated to them after the synthesizer has made its rows."""
    people: int | None = None
    """Given a sequence, how many people to make. None is as many as give about `rows`."""

    def as_large_as(self, whole: Table) -> "SynthesisRequest":
        """Unless a size was asked for, that of the `whole`, whichever of its people are learned from."""
        return self if self.rows else replace(self, rows=len(whole), people=whole.people)

    def random(self, purpose: str) -> np.random.Generator:
        return generator(self.seed, "synthesize", purpose)

    @property
    def has_classes(self) -> bool:
        return self.target is not None and not self.table[self.target].kind.ordered


@dataclass(frozen=True, eq=False)
class Synthetic:
    """What a synthesizer made."""

    table: Table
    origin: Codes | None = None
    """The real row that each row was made from, where there is one. It never leaves the home."""
    kept: int = 0
    """How many rows are real ones, left as they were."""
    notes: tuple[str, ...] = ()
    recipe: str | None = None
    """JSON by which `anonymize --recipe` recodes another file alike."""


@dataclass(frozen=True)
class Setting:
    """One setting, of its default's type. A number lies from `low` to `high`; a word is among `words`."""

    default: int | float | str
    low: float = 0
    high: float = math.inf
    words: tuple[str, ...] = ()
    implied: bool = False
    """A configuration's name leaves it out at its default, which must then never change."""


SettingValues = Mapping[str, Any]

Make = Callable[[SynthesisRequest, Codes, int, SettingValues], Synthetic]
"""Given a request, the rows to learn from, how many to make and its settings: rows with the same columns."""


@dataclass(frozen=True)
class Synthesizer:
    """`make`, and what it can do. Nothing else is assumed of a synthesizer, least of all from its name."""

    description: str
    make: Make
    settings: Mapping[str, Setting] = field(default_factory=dict)
    grid: Sequence[SettingValues] = ({},)
    replaces: str = "all"
    """Which rows it replaces unless told otherwise: `all`, or the `risky` ones."""
    rows_per_row: Callable[[SettingValues], int] = lambda settings: 1
    fewest_rows: int = 10
    """With fewer rows to replace, what it learns from them would be little else than the rows."""
    needs: str | None = None
    """The optional part that must be installed."""
    own_rules: bool = False
    """It takes the table as it is, and answers for rare values, rules, row count and row order itself."""
    recodes: bool = False
    """Its rows are the real ones, blurred, so it cannot make more than it is given."""
    version: str = "1"
    """Raise it when its results change, so that stored ones are computed again."""
    slow: bool = False
    """It takes too long to be trained many times, so its releases get a holdout audit."""
    private: bool = False
    """Its whole release is differentially private, and so is written whatever the audit says."""
    sequences: bool = False
    """Whole people with several rows can be made with its settings. See `synthesize/sequences/`."""


def grid(**values: Sequence[Any]) -> list[SettingValues]:
    return [dict(zip(values, combination, strict=True)) for combination in product(*values.values())]


def library_seed(random: np.random.Generator) -> int:
    return int(random.integers(2**31 - 100))
