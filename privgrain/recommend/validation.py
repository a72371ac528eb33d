"""Regret on tables that a model has not seen, leaving out one family at a time.

Regret is the usefulness of the best configuration that is likely to pass, less the best among those tried.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from privgrain.recommend.experience import NOTHING, Experience, complete_block
from privgrain.recommend.fixed_order import fixed_order
from privgrain.recommend.paper_model import PaperModel
from privgrain.recommend.strategy import Strategy
from privgrain.recommend.twin_models import Forecast, TwinModels
from privgrain.seeds import generator
from privgrain.table.sets import Floats

TRIALS = (1, 3, 5)
RANDOM_ORDERS = 100
NEAR_THE_BEST = 0.01
FIGURES = (*(f"regret_{n}" for n in TRIALS), "first_passes", "time_to_near")


@dataclass(frozen=True, eq=False)
class Fold:
    """What the other families teach."""

    family: str
    past: Experience

    @cached_property
    def twins(self) -> TwinModels:
        return TwinModels.fit(self.past)

    @cached_property
    def paper_order(self) -> list[str]:
        return list(PaperModel.fit(without=self.family).forecast({}).index)


@dataclass(frozen=True, eq=False)
class HeldOutTask:
    name: str
    fold: Fold
    meta_features: Floats
    configs: list[str]
    outcomes: dict[str, Floats]
    worth: Floats

    @cached_property
    def forecast(self) -> Forecast:
        return self.fold.twins.forecast(self.meta_features).among(self.configs)

    def places(self, configs: Sequence[str]) -> list[int]:
        return [self.configs.index(config) for config in configs if config in self.configs]


def ranked(task: HeldOutTask) -> list[list[int]]:
    """What `recommend` prints."""
    return [task.places([task.forecast.configs[position] for position in Strategy.of(task.forecast).plan()])]


def searched(task: HeldOutTask) -> list[list[int]]:
    """The trials of `protect`, as far as the figures depend on them."""
    strategy = Strategy.with_fallback(task.forecast)
    order: list[int] = []
    while not _is_settled(task, order) and (position := strategy.take_next()) is not None:
        order += task.places([strategy.configs[position]])
        seen = {name: values[order[-1]] for name, values in task.outcomes.items()}
        strategy.learn(position, seen, seen["passed"])
    return [order]


def _is_settled(task: HeldOutTask, order: list[int]) -> bool:
    return len(order) >= max(TRIALS) and task.worth.max() - task.worth[order].max() <= NEAR_THE_BEST


def at_random(task: HeldOutTask) -> list[list[int]]:
    random = generator(0, "random order")
    return [random.permutation(len(task.configs)).tolist() for _ in range(RANDOM_ORDERS)]


CONTENDERS: dict[str, Callable[[HeldOutTask], list[list[int]]]] = {
    "ours": ranked,
    "our search": searched,
    "best fixed order": lambda task: [task.places(fixed_order(task.fold.past, task.configs))],
    "paper": lambda task: [task.places(task.fold.paper_order)],
    "random": at_random,
}


def regrets(
    taught: Experience, tested: Experience, contenders: Sequence[str] = tuple(CONTENDERS)
) -> pd.DataFrame:
    """A row per task of `tested` and contender, each taught by the other families of `taught`."""
    rows = [
        (task.name, name, *np.mean([_figures(task, order) for order in CONTENDERS[name](task)], axis=0))
        for task in held_out_tasks(taught, tested)
        for name in contenders
    ]
    return pd.DataFrame(rows, columns=["task", "contender", *FIGURES])


def mean_regrets(experience: Experience) -> pd.DataFrame:
    """By contender: the means of `FIGURES`, and how many tasks and families they are over."""
    found, family = (
        regrets(experience, experience),
        dict(zip(experience.tasks, experience.families, strict=True)),
    )
    means = found.drop(columns="task").groupby("contender", sort=False).mean()
    return means.assign(tasks=found["task"].nunique(), families=found["task"].map(family).nunique())


def held_out_tasks(taught: Experience, tested: Experience) -> Iterator[HeldOutTask]:
    """Those of `tested` in which something is likely to pass."""
    (complete, common), worth = complete_block(np.isfinite(tested.outcomes["passed"])), tested.worth
    configs = [config for config, kept in zip(tested.configs, common, strict=True) if kept]
    folds = {family: Fold(family, taught.without(family)) for family in set(tested.families)}
    usable = complete & tested.auditable & (worth[:, common] > NOTHING).any(axis=1)
    for row in np.flatnonzero(usable):
        if (fold := folds[tested.families[row]]).past.tasks:
            outcomes = {name: values[row, common] for name, values in tested.outcomes.items()}
            features = tested.meta_features[row]
            yield HeldOutTask(tested.tasks[row], fold, features, configs, outcomes, worth[row, common])


def _figures(task: HeldOutTask, order: list[int]) -> list[float]:
    """`FIGURES`. The time is a share of that of all trials: 1 if the order never comes near."""
    left = task.worth.max() - np.maximum.accumulate([NOTHING, *task.worth[order]])
    seconds = np.nan_to_num(np.exp(task.outcomes["log_seconds"]))
    spent = seconds[order][left[:-1] > NEAR_THE_BEST].sum() / seconds.sum()
    first = task.outcomes["passed"][order[:1]].sum()
    return [*(left[min(n, len(order))] for n in TRIALS), first, spent if left[-1] <= NEAR_THE_BEST else 1]
