"""Choosing a configuration, without a look at the sealed rows."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from privgrain.recommend.fixed_order import OPENING_TRIALS, fixed_order
from privgrain.recommend.ranking import forecast_for
from privgrain.recommend.search import search
from privgrain.recommend.training import models_in_use
from privgrain.recommend.traits import traits
from privgrain.recommend.trial import Trial
from privgrain.release.ledger import Ledger
from privgrain.release.request import Request
from privgrain.synthesize.config import Config
from privgrain.variants.bench import Bench, set_aside
from privgrain.variants.store import ANY_COLUMN

# A search needs many trials more than it needs all rows.
MOST_TRIAL_ROWS = 12_000
WANTED_SELECTION_ROWS = 500


def choose(
    final: Bench, budget: float, ledger: Ledger, on_trial: Callable[[Trial], None], all_rows: bool = False
) -> tuple[list[Trial], Trial | None]:
    """Each trial is recorded as it ends, so that a search that is stopped keeps what it measured."""
    order, random = final.order, final.order.random("selection")
    sample = set_aside(order.table, max(0, len(order.table) - MOST_TRIAL_ROWS), order.target, random)[0]
    count = int(np.clip(WANTED_SELECTION_ROWS, 0.25 * len(sample), 0.4 * len(sample)))
    train, selection = set_aside(sample, count, order.target, random)
    order = replace(order, table=train, rows=None, compute=replace(order.compute, threads=1))
    bench = Bench(order, selection, replace(final.settings, quick=True, most_members=None))
    described = traits(order)

    def record(trial: Trial) -> None:
        ledger.record_trial(trial, ",".join(order.qi or [ANY_COLUMN]), described, order.has_classes)
        on_trial(trial)

    experience = models_in_use(ledger.home)
    expected = forecast_for(order, experience, order.neural)
    expected = expected.among([c for c in expected.configs if _can_serve(Config.parse(c), final, all_rows)])
    workers = 1 if order.compute.device == "cuda" else final.order.compute.threads
    opening = fixed_order(experience, expected.configs, OPENING_TRIALS)
    return search(bench, expected, budget, len(final.test), workers, record, opening)


def _can_serve(config: Config, final: Bench, all_rows: bool) -> bool:
    """Recoding gives no more rows than there are. Which rows are risky changes with the rows used."""
    too_many = config.synthesizer.recodes and (final.order.rows or 0) > len(final.order.table)
    return not too_many and not (all_rows and config.settings["replace"] == "risky")


def advice_after(trials: list[Trial], request: Request) -> list[str]:
    """What came closest, and what to change, when no trial is fit for the full audit."""
    audited = [trial for trial in trials if trial.figures.get("risk_high") is not None]
    if not audited:
        failed = [f"{trial.config}: {trial.failure or trial.reasons[0]}" for trial in trials[:3]]
        return failed or [
            f"No trial ended within {request.budget:g} seconds. Raise --budget, or give a --config."
        ]
    closest = min(audited, key=lambda trial: trial.figures["risk_high"])
    return [f"The closest was {closest.config}. {' '.join(closest.reasons[:2])}", WHAT_TO_CHANGE]


WHAT_TO_CHANGE = (
    "To lower the risk, --drop the columns that drive it, or choose a safer --config, such as "
    "gaussian_copula:shrinkage=0.5. If an attacker can know only some columns, name them with --qi."
)
