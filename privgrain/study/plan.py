"""What is left to do of a part of the grid."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from privgrain.learn.methods import MethodChoice
from privgrain.runtime.home import Home
from privgrain.runtime.rows import DatasetRow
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


def remaining_work(
    home: Home,
    datasets: Iterable[DatasetRow],
    cases: Sequence[Case],
    methods: Sequence[MethodChoice],
    llm_model: str | None = None,
) -> list[Work]:
    plan = []
    for dataset in datasets:
        for case in cases:
            store = CaseStore(home, dataset, case)
            undone = [method for method in methods if not store.is_done(method, llm_model)]
            plan += [Work(dataset.name, case, (method,)) for method in undone if method.method.llm_stage]
            undone = [method for method in undone if not method.method.llm_stage]
            while undone:
                batch = tuple({method.name: method for method in undone}.values())
                plan.append(Work(dataset.name, case, batch))
                undone = [method for method in undone if method not in batch]
    return plan
