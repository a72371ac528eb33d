"""Whether a result has moved beyond noise, against the same case at earlier seeds and on earlier data."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean, stdev
from typing import TypeVar

from privgrain.evaluate.splits import TEST_SHARE
from privgrain.learn.methods import MethodChoice
from privgrain.learn.task import Task
from privgrain.store.rows import CheckRow, MetricsRow, PrivacyRow, StudyRow
from privgrain.study.case_store import CaseStore

F1_STEADY, RISK_STEADY = "f1_steady", "risk_steady"
MOST_DRAWS = 12
# A week's study makes over a hundred comparisons for each dataset, and few of them may warn by chance.
STANDARD_ERRORS = 4

R = TypeVar("R", bound=StudyRow)


@dataclass(frozen=True)
class Change:
    method: str
    now: float
    usual: float
    margin: float
    earlier: int
    """How many results the usual figure is the mean of."""

    @classmethod
    def of(cls, method: str, now: float, earlier: Sequence[float], least_noise: float) -> "Change":
        """Compare a result with earlier ones, allowing for their spread, which a few of them understate."""
        noise = max(least_noise, stdev(earlier) if len(earlier) > 1 else 0)
        margin = STANDARD_ERRORS * noise * math.sqrt(1 + 1 / len(earlier))
        return cls(method, now, fmean(earlier), margin, len(earlier))

    @property
    def fell(self) -> bool:
        return self.now < self.usual - self.margin

    @property
    def rose(self) -> bool:
        return self.now > self.usual + self.margin


def f1_changes(store: CaseStore, methods: Iterable[MethodChoice]) -> list[Change]:
    """In the main score of each method that has a result and a history. The check is recorded in SQL too."""
    draws, changes = store.other_draws()[:MOST_DRAWS], []
    for method in methods:
        row = store.find(MetricsRow, method)
        alike = [r.main_score for r in _results(MetricsRow, draws, method) if r.task == store.dataset.task]
        if row and row.main_score is not None and (earlier := [x for x in alike if x is not None]):
            # A share of squared error moves about twice as much as a share of rows.
            noise = _error(0.5, row.test_rows) * (1 if row.task == Task.CLASSES else 2)
            changes.append(Change.of(str(method), row.main_score, earlier, noise))
            _record(store, method, F1_STEADY, changes[-1].fell)
    return changes


def risk_changes(store: CaseStore, methods: Iterable[MethodChoice]) -> list[Change]:
    """How the set-aware risk has moved. It is the same for all methods, so one is compared."""
    draws, rows = (
        store.other_draws()[:MOST_DRAWS],
        (1 - TEST_SHARE) * (store.case.sample or store.dataset.rows),
    )
    for method in methods:
        if (earlier := _results(PrivacyRow, draws, method)) and (row := store.find(PrivacyRow, method)):
            risks = [r.set_marketer_risk for r in earlier]
            change = Change.of("all", row.set_marketer_risk, risks, _error(fmean(risks), rows))
            _record(store, None, RISK_STEADY, change.rose)
            return [change]
    return []


def _error(share: float, rows: float) -> float:
    """The standard error of a share among so many rows."""
    return math.sqrt(max(share * (1 - share), 1 / rows) / rows)


def _results(row_type: type[R], draws: Sequence[CaseStore], method: MethodChoice) -> list[R]:
    return [row for draw in draws if (row := draw.records.find(row_type, draw.identity(method)))]


def _record(store: CaseStore, method: MethodChoice | None, name: str, moved: bool) -> None:
    store.records.write(
        CheckRow(**store.identity(method), check_name=name, passed=not moved, faults=int(moved))
    )
