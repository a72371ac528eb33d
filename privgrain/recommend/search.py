"""Trying configurations on selection rows, in the order most worth their time, within a budget."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack

from privgrain.errors import InputError, WorkFailed
from privgrain.recommend.strategy import Strategy
from privgrain.recommend.trial import Trial, run_trial
from privgrain.recommend.twins import Forecast
from privgrain.runtime.sandbox import Limits, OutOfTime, Sandbox
from privgrain.synthesize.config import Config
from privgrain.variants.bench import Bench

# Once something has passed, a trial must promise this much relative AUC.
LEAST_GAIN = 0.0005
LIKELY_TO_PASS = 0.85
MOST_WORKERS = 4


def search(
    bench: Bench,
    expected: Forecast,
    seconds: float,
    sealed: int,
    workers: int,
    on_trial: Callable[[Trial], None],
    opening: Sequence[str] = (),
) -> tuple[list[Trial], Trial | None]:
    """All trials, and the winner. `sealed` is the number of people that its audit will have as a control."""
    deadline, strategy = time.monotonic() + seconds, Strategy.of(expected, opening=opening)
    trials: dict[int, Trial] = {}
    running: dict[Future[Trial | None], tuple[int, Sandbox]] = {}
    with ThreadPoolExecutor(MOST_WORKERS) as threads, ExitStack() as stack:
        idle = [stack.enter_context(Sandbox()) for _ in range(min(workers, MOST_WORKERS))]
        while True:
            left, found = (
                deadline - time.monotonic(),
                any(t.chance >= LIKELY_TO_PASS for t in trials.values()),
            )
            while idle and left > 0:
                position = strategy.take_next(
                    LEAST_GAIN if found else 0, left if trials or running else float("inf")
                )
                if position is None:
                    break
                sandbox = idle.pop()
                config = Config.parse(strategy.configs[position])
                running[threads.submit(_try, sandbox, left, bench, config, sealed)] = position, sandbox
            if not running:
                break
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                position, sandbox = running.pop(future)
                idle.append(sandbox)
                if trial := future.result():
                    trials[position] = trial
                    strategy.learn(
                        position, trial.outcomes(), trial.chance >= LIKELY_TO_PASS, trial.auc_noise
                    )
                    on_trial(trial)
    return list(trials.values()), _winner(trials, strategy)


def _try(sandbox: Sandbox, seconds: float, bench: Bench, config: Config, sealed: int) -> Trial | None:
    """None when the budget ran out first, which says nothing against the configuration."""
    started = time.monotonic()
    try:
        return sandbox.call(Limits(seconds), run_trial, bench, config, sealed)
    except OutOfTime:
        return None
    except (InputError, WorkFailed) as error:
        return Trial(str(config), time.monotonic() - started, failure=str(error))


def _winner(trials: dict[int, Trial], strategy: Strategy) -> Trial | None:
    """The most useful of those likely to pass; else the likeliest. There is only one full audit.

    Usefulness is the belief after all trials, since one trial's AUC on a few hundred rows is partly luck.
    """
    likely = [position for position, trial in trials.items() if trial.chance >= LIKELY_TO_PASS]
    if likely:
        return trials[max(likely, key=lambda position: strategy.values[position])]
    return max(
        (trial for trial in trials.values() if trial.chance), key=lambda trial: trial.chance, default=None
    )
