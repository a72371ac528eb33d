"""What is left to do of a part of the grid."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from privgrain.learn.methods import MethodChoice
from privgrain.learn.task import Task
from privgrain.store.home import Home
from privgrain.store.rows import DatasetRow
from privgrain.study.case import Case
from privgrain.study.case_store import CaseStore


@dataclass(frozen=True)
class Work:
    """One run's worth: a case and its unfinished methods, each at one setting."""

    dataset: str
    case: Case
    methods: tuple[MethodChoice, ...]
    """Either one LLM method, or methods that need no language model."""

    @property
    def asks_llm(self) -> bool:
        return any(method.method.llm_stage for method in self.methods)


def methods_for(dataset: DatasetRow, methods: Sequence[MethodChoice]) -> list[MethodChoice]:
    """Those that can learn the dataset's target."""
    return [method for method in methods if not method.obstacle(Task(dataset.task))]


def remaining_work(
    home: Home,
    datasets: Iterable[DatasetRow],
    cases: Sequence[Case],
    methods: Sequence[MethodChoice],
    llm_model: str | None = None,
) -> list[Work]:
    plan = []
    for dataset in datasets:
        able = methods_for(dataset, methods)
        for case in cases:
            store = CaseStore(home, dataset, case)
            plan += batches(dataset.name, case, [m for m in able if not store.is_done(m, llm_model)])
    return plan


def batches(dataset: str, case: Case, methods: Sequence[MethodChoice]) -> list[Work]:
    plan = [Work(dataset, case, (method,)) for method in methods if method.method.llm_stage]
    left = [method for method in methods if not method.method.llm_stage]
    while left:
        batch = tuple({method.name: method for method in left}.values())
        plan.append(Work(dataset, case, batch))
        left = [method for method in left if method not in batch]
    return plan
