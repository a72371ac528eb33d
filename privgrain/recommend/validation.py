"""Regret on tables that a model has not seen, leaving out one family at a time.

Regret is the AUC of the best configuration that passes, less the best passing one among those tried.
With none passing so far, what has been found is worth an AUC of one half.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from privgrain.recommend.experience import OUTCOMES, Experience
from privgrain.recommend.fixed_order import OPENING_TRIALS, fixed_order
from privgrain.recommend.paper_model import paper_forecast
from privgrain.recommend.strategy import Strategy
from privgrain.recommend.twin_models import forecast
from privgrain.seeds import generator
from privgrain.table.sets import Floats

TRIALS = (1, 5, 20)
RANDOM_ORDERS = 100
# A configuration counts if this share of the tasks measured it, and a task if it measured all of those.
COVERAGE = 0.6


@dataclass(frozen=True, eq=False)
class HeldOutTask:
    meta_features: Floats
    configs: list[str]
    outcomes: dict[str, Floats]


Orders = Callable[[Experience, HeldOutTask], Sequence[Sequence[int]]]


def ours(past: Experience, task: HeldOutTask, opening_trials: int = OPENING_TRIALS) -> list[list[int]]:
    opening = fixed_order(past, task.configs, opening_trials, fidelity_weight=0)
    strategy = Strategy.of(forecast(past, task.meta_features).among(task.configs), 0, opening)
    request: list[int] = []
    while len(request) < max(TRIALS) and (position := strategy.take_next()) is not None:
        request.append(task.configs.index(strategy.configs[position]))
        seen = {name: task.outcomes[name][request[-1]] for name in OUTCOMES}
        strategy.learn(position, seen, passed=bool(seen["passed"]))
    return [request]


def paper(past: Experience, task: HeldOutTask) -> list[list[int]]:
    ranked = paper_forecast(past, task.meta_features).index
    return [[task.configs.index(config) for config in ranked if config in task.configs]]


def best_fixed(past: Experience, task: HeldOutTask) -> list[list[int]]:
    return [list(map(task.configs.index, fixed_order(past, task.configs, max(TRIALS), fidelity_weight=0)))]


def at_random(past: Experience, task: HeldOutTask) -> list[list[int]]:
    random = generator(0, "random order")
    return [random.permutation(len(task.configs)).tolist() for _ in range(RANDOM_ORDERS)]


CONTENDERS: dict[str, Orders] = {
    "ours": ours,
    "twin models alone": partial(ours, opening_trials=0),
    "paper": paper,
    "best fixed order": best_fixed,
    "random": at_random,
}


def regrets(
    taught: Experience, tested: Experience, contenders: Sequence[str] = tuple(CONTENDERS)
) -> pd.DataFrame:
    """A row per task of `tested` and contender, each taught by the other families of `taught`."""
    measured = np.isfinite(tested.outcomes["passed"])
    common = measured.mean(axis=0) >= COVERAGE
    configs, rows = [config for config, kept in zip(tested.configs, common, strict=True) if kept], []
    for position in np.flatnonzero(measured[:, common].all(axis=1) & tested.auditable):
        task = HeldOutTask(
            tested.meta_features[position],
            configs,
            {k: v[position, common] for k, v in tested.outcomes.items()},
        )
        aucs = np.nan_to_num(task.outcomes["relative_auc"] * tested.original_aucs[position])
        aucs, seconds = (
            np.where(task.outcomes["passed"] == 1, aucs.clip(0.5), 0.5),
            np.exp(task.outcomes["log_seconds"]),
        )
        past = taught.without(tested.families[position])
        if not past.tasks or not np.any(aucs > 0.5):
            continue
        for name in contenders:
            orders = np.array(CONTENDERS[name](past, task), dtype=int)
            row = {
                f"regret_{n}": aucs.max() - aucs[orders[:, :n]].max(axis=1, initial=0.5).mean()
                for n in TRIALS
            }
            share = seconds[orders[:, :5]].sum(axis=1).mean() / seconds.sum()
            rows.append({"task": tested.tasks[position], "contender": name, **row, "time_share_5": share})
    return pd.DataFrame(rows, columns=["task", "contender", *(f"regret_{n}" for n in TRIALS), "time_share_5"])
