"""`study`: anonymize, prepare, fit and score."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, fields

import pandas as pd

from dagster_project.workflows.isolation import isolated
from privgrain.anonymize.distribution import Pattern
from privgrain.errors import DamagedFile, InputError
from privgrain.files import FilePath
from privgrain.learn.methods import MethodChoice, choose_methods
from privgrain.learn.task import Task
from privgrain.llm.settings import LlmSettings
from privgrain.notes import warn
from privgrain.runtime.compute import Compute
from privgrain.store.damage import damaged_files
from privgrain.store.database import BUSY, Database
from privgrain.store.datasets import FEWEST_ROWS, DatasetNames, find_datasets
from privgrain.store.home import Home
from privgrain.store.rows import DatasetRow, MetricsRow
from privgrain.study.case import choose_cases
from privgrain.study.llm_notes import caveats, describe_cost
from privgrain.study.plan import methods_for, remaining_work
from privgrain.study.summary import StudySummary, mean_scores, metrics_of


@dataclass(frozen=True, eq=False)
class StudyResults:
    """What `run_study` returns."""

    metrics: pd.DataFrame
    """A row for each case and method that was asked for and is done, as in the SQL table `metrics`."""
    mean_scores: dict[str, StudySummary]
    """By dataset: macro F1 for classes, RPS skill for ordered ones, and R² for a number."""
    failures: list[str]
    runs: int
    """How many Dagster runs it took. None is needed for what was already done."""
    cost: str | None = None
    """What the methods that ask a language model were estimated to cost."""

    @property
    def mean_f1(self) -> dict[str, StudySummary]:
        """`mean_scores`, of the datasets whose target is classes."""
        return {name: means for name, means in self.mean_scores.items() if means.task is Task.CLASSES}

    def __repr__(self) -> str:
        return f"<StudyResults: {len(self.metrics):,} scores, {len(self.failures)} failed steps>"


@isolated()
def run_study(
    datasets: DatasetNames = (),
    *,
    distributions: str | Iterable[str] = (),
    scenarios: str | Iterable[str] = (),
    methods: str | Iterable[str] = (),
    seeds: int = 1,
    seed: int = 0,
    pattern: str = "random",
    sample: int | None = None,
    estimate: bool = False,
    device: str = "auto",
    threads: int | None = None,
    home: FilePath | None = None,
    on_step: Callable[[int, int], None] = lambda done, total: None,
) -> StudyResults:
    """Anonymize, prepare, fit and score registered datasets. What is already done is kept.

    A step that fails is named in a warning and in the result's `failures`, and the others go on.

    Parameters
    ----------
    datasets : str or list of str
        By default all.
    distributions : str or list of str
        Percentages of original, generalized and missing cells: ``"50-25-25"``. By default the paper's six.
    scenarios : str or list of str
        Which side is anonymized: ``"AnTr"``, ``"AnTe"`` or ``"AnBo"``. By default all three.
    methods : str or list of str
        Such as ``"grain"`` or ``"specialization:variants=3"``. By default all that need no language model.
    seeds, seed : int
        How many seeds, and the first of them.
    pattern : str
        Which cells are blurred. See `anonymize_table`.
    sample : int, optional
        Use only so many rows.
    estimate : bool
        Run nothing, and only give the `cost` of the methods that ask a language model.
    device, threads
        ``"auto"``, ``"cpu"`` or ``"cuda"``, and how many cores to use. By default all.
    home : path, optional
        By default ``PRIVGRAIN_HOME``, else ``~/.privgrain``.
    on_step : callable
        Called with how many runs are done, and how many there will be.

    Examples
    --------
    >>> _ = privgrain.add_dataset(privgrain.example_table().head(300), "saw_doctor", name="rand")
    >>> results = privgrain.run_study("rand", distributions="50-25-25", scenarios="AnBo", methods="none")
    >>> results.metrics[["distribution", "method", "test_rows"]].values.tolist()
    [['50-25-25', 'none', 60]]
    """
    if (
        seeds < 1
        or not 0 <= seed <= 2**31 - seeds
        or (sample is not None and not FEWEST_ROWS <= sample < 2**31)
    ):
        raise InputError(f"Give 1 or more seeds, from 0 up to 2**31, and a sample of {FEWEST_ROWS} or more.")
    draws = range(seed, seed + seeds), Pattern.parse(pattern), sample
    cases = choose_cases(listed(distributions), listed(scenarios), *draws)
    choices = choose_methods(listed(methods), sampled=sample is not None)
    compute, opened = Compute.choose(device, threads), Home.open(home)
    found, cost, llm_model = find_datasets(opened, datasets), None, None
    _note_unable(found, choices)
    if any(choice.method.llm_stage for choice in choices):
        settings = LlmSettings.resolve()
        cost, llm_model = describe_cost(opened, found, cases, choices, settings), settings.model
        warn([] if estimate else [cost])
    elif estimate:
        raise InputError(
            "--estimate is for the LLM methods. Add --method llm_imputation or --method llm_prediction."
        )
    plan, failures = [] if estimate else remaining_work(opened, found, cases, choices, llm_model), []
    if plan:
        from dagster_project.launch import launch_study

        on_step(0, len(plan))
        for done, run in enumerate(launch_study(opened, plan, compute), 1):
            place = f"{run.work.dataset} {run.work.case.key}, seed {run.work.case.seed}"
            failures += [f"{place}, {step}: {reason}" for step, reason in run.failures.items()]
            on_step(done, len(plan))
    if not Database(opened).publish():
        warn([BUSY])
    for dataset in found:
        warn(caveats(opened, dataset, cases, choices, llm_model))
        warn(str(DamagedFile.at(path)) for path in damaged_files(opened, dataset.name))
    warn(failures)
    metrics = {dataset.name: metrics_of(opened, dataset, cases, choices, llm_model) for dataset in found}
    means = {
        d.name: mean_scores(metrics[d.name], cases, methods_for(d, choices), Task(d.task)) for d in found
    }
    frame = pd.DataFrame(
        [vars(row) for rows in metrics.values() for row in rows.values()],
        columns=[field.name for field in fields(MetricsRow)],
    )
    return StudyResults(frame, means, failures, len(plan), cost)


def _note_unable(datasets: list[DatasetRow], methods: list[MethodChoice]) -> None:
    """Name the methods that cannot learn a dataset's target. If that leaves no work at all, refuse."""
    notes = [f"{d.name}: {why}" for d in datasets for m in methods if (why := m.obstacle(Task(d.task)))]
    if notes and len(notes) == len(datasets) * len(methods):
        raise InputError(notes[0])
    warn(f"Left out of {note}" for note in notes)


def listed(given: str | Iterable[str]) -> list[str]:
    return [given] if isinstance(given, str) else list(given)
