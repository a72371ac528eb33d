"""Trying configurations in the order most worth their time, for as long as leaves time for the audit."""

import time
from collections.abc import Callable, Collection
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass

import numpy as np

from privgrain.errors import InputError, WorkFailed
from privgrain.recommend.experience import LIKELY_TO_PASS
from privgrain.recommend.strategy import Strategy
from privgrain.recommend.trial import Trial
from privgrain.recommend.twin_models import Forecast
from privgrain.runtime.sandbox import Limits, OutOfTime
from privgrain.runtime.workers import Workers
from privgrain.synthesize.config import Config

# Once something has passed, a trial must promise this much relative AUC.
LEAST_GAIN = 0.003
FIRST_TRIAL_SHARE = 0.6
# How many may fail before a search that owes a result gives up.
MOST_OWED = 3


@dataclass(frozen=True)
class Schedule:
    deadline: float
    """When the audit should end, on the monotonic clock."""
    trial_releases: int
    audit_releases: float
    """How long a trial and the audit take, in releases made and measured one after another."""

    def seconds_left(self, trials: Collection[Trial]) -> float:
        """The time left for trials, after keeping enough for the audit."""
        left = self.deadline - time.monotonic()
        if not (timed := [trial.elapsed for trial in trials if trial.elapsed]):
            return left * self.trial_releases / (self.trial_releases + self.audit_releases)
        return left - max(timed) / self.trial_releases * self.audit_releases

    def longest_trial(self, trials: Collection[Trial]) -> float:
        """When a trial is stopped. The first gets longer, since without it the choice is blind."""
        first = 0.0 if trials else FIRST_TRIAL_SHARE * (self.deadline - time.monotonic())
        return max(self.seconds_left(trials), first, 0.001)


@dataclass(frozen=True)
class SearchResult:
    trials: list[Trial]
    config: str | None
    """What is to be audited. It need not have been tried."""


def search(
    run: Callable[[Config], Trial],
    expected: Forecast,
    schedule: Schedule,
    workers: Workers,
    on_trial: Callable[[Trial], None],
) -> SearchResult:
    """Run trials in workers while there is time and gain to be had."""
    strategy, out_of_time = Strategy.with_fallback(expected), False
    trials: dict[int, Trial] = {}
    running: dict[Future[Trial], tuple[int, float]] = {}
    while True:
        left = schedule.seconds_left(trials.values())
        found = any(trial.chance >= LIKELY_TO_PASS for trial in trials.values())
        while len(running) < workers.count and not out_of_time:
            # With no audit to follow, the trials are the whole result, so one is owed whatever time is left.
            failing = len(trials) < MOST_OWED and all(trial.failure for trial in trials.values())
            owed = failing and not (schedule.audit_releases or running)
            most_seconds = max(left / schedule.trial_releases, strategy.quickest if owed else 0)
            if (position := strategy.take_next(LEAST_GAIN if found else 0, most_seconds)) is None:
                break
            config = Config.parse(strategy.configs[position])
            limits = Limits() if owed else Limits(schedule.longest_trial(trials.values()))
            running[workers.submit(limits, run, config)] = position, time.monotonic()
        if not running:
            return SearchResult(list(trials.values()), _winner(trials, strategy))
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            position, started = running.pop(future)
            try:
                trial = future.result()
            except OutOfTime:
                # That says nothing against the configuration.
                out_of_time = True
                continue
            except (InputError, WorkFailed) as error:
                trial = Trial(strategy.configs[position], time.monotonic() - started, failure=str(error))
            trials[position] = trial
            strategy.learn(position, trial.outcomes(), trial.chance, trial.auc_noise)
            on_trial(trial)


def _winner(trials: dict[int, Trial], strategy: Strategy) -> str | None:
    """The configuration to audit: the most useful that is likely to pass, or else the best bet.

    Usefulness is the belief after all trials, since one trial's AUC on a few hundred rows is partly luck.
    """
    likely = [position for position, trial in trials.items() if trial.chance >= LIKELY_TO_PASS]
    if likely:
        return strategy.configs[max(likely, key=lambda position: strategy.values[position])]
    # An audit is never shortened, so a slow synthesizer must have shown its time in a trial.
    chances = strategy.chances * [not Config.parse(config).synthesizer.slow for config in strategy.configs]
    chances[list(trials)] = [trial.chance for trial in trials.values()]
    if not chances.any():
        return None
    return strategy.configs[int(np.argmax(strategy.stakes(chances)))]
