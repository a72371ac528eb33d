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


def remaining_work(
    home: Home, datasets: Iterable[DatasetRow], cases: Sequence[Case], methods: Sequence[MethodChoice]
) -> list[Work]:
    plan = []
    for dataset in datasets:
        for case in cases:
            store = CaseStore(home, dataset, case)
            undone = [method for method in methods if not store.is_done(method)]
            while undone:
                batch = tuple({method.name: method for method in undone}.values())
                plan.append(Work(dataset.name, case, batch))
                undone = [method for method in undone if method not in batch]
    return plan
