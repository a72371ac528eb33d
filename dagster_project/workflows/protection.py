"""`variants` and `plan`: experiments in protecting a registered dataset. Neither makes a release."""

from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from dagster_project.workflows.isolation import isolated
from dagster_project.workflows.study import listed
from privgrain.errors import InputError, WorkFailed
from privgrain.evaluate.performance import Profile
from privgrain.files import FilePath, check_output
from privgrain.notes import warn
from privgrain.report.plan_page import plan_page_path, write_plan_page
from privgrain.runtime.compute import Compute
from privgrain.runtime.neural import NeuralEnvironment
from privgrain.runtime.sandbox import Limits
from privgrain.store.datasets import (
    DatasetNames,
    classifying_obstacle,
    dataset_names,
    find_dataset,
    find_datasets,
    load_dataset,
    require_classifiable,
)
from privgrain.store.home import Home
from privgrain.store.rows import DatasetRow, PlanRow
from privgrain.study.blurring import recorded_plan
from privgrain.study.estimates import estimands
from privgrain.study.variants.store import ANY_COLUMN, RANDOM_SETS, VariantStore
from privgrain.study.variants.summary import VariantSummary, summarize_variants
from privgrain.synthesize.config import choose_configs
from privgrain.table.table import ColumnNames


@dataclass(frozen=True, eq=False)
class BlurringPlan:
    """What `plan_blurring` returns: a step for each column and level, the greatest gain in risk first."""

    steps: list[PlanRow]
    report: Path

    def __repr__(self) -> str:
        return f"<BlurringPlan of {len(self.steps)} steps>"

    def to_frame(self) -> pd.DataFrame:
        """A row for each step, as in the SQL table `plans`."""
        return pd.DataFrame(map(asdict, self.steps))


@isolated()
def measure_variants(
    datasets: DatasetNames = (),
    *,
    synthesizers: str | Iterable[str] = (),
    configs: str | Iterable[str] = (),
    qi: str | Iterable[str] = (),
    profile: str = "quick",
    search: str = "halving",
    retry: bool = False,
    timeout: float = Limits.seconds,
    seed: int = 0,
    device: str = "auto",
    threads: int | None = None,
    home: FilePath | None = None,
    on_step: Callable[[int, int], None] = lambda done, total: None,
) -> VariantSummary:
    """Make protected variants of datasets, and measure each one's utility and risk. What is done is kept.

    A variant that fails is named in a warning and in the result's `failures`, and the others go on.

    Parameters
    ----------
    datasets : str or list of str
        By default all.
    synthesizers, configs : str or list of str
        Whole grids, and single configurations such as ``"cart:leaf=30"``. By default all that are installed.
    qi : str or list of str
        One set of quasi-identifiers or several: ``"age,sex"``, ``"any"``, or ``"random-1"`` to
        ``"random-3"``. By default the last four.
    profile, search : str
        ``"quick"``, or ``"paper"`` for AUTOPRIV's four learners, tuned by that search, and Anonymeter.
    retry : bool
        Try failed variants again.
    timeout : float
        Seconds after which a variant is stopped.
    seed : int
        Of the split and the synthesizers.
    device, threads
        ``"auto"``, ``"cpu"`` or ``"cuda"``, and how many cores to use. By default all.
    home : path, optional
        By default ``PRIVGRAIN_HOME``, else ``~/.privgrain``.
    on_step : callable
        Called with how many runs are done, and how many there will be.

    Examples
    --------
    >>> _ = privgrain.add_dataset(privgrain.example_table().head(300), "saw_doctor", name="rand")
    >>> found = privgrain.measure_variants("rand", configs="cart:labels=own", qi="age,sex")
    >>> found.to_frame()["known"].tolist()
    ['age,sex']
    """
    from dagster_project.launch import launch_variants

    opened, compute, measured = Home.open(home), Compute.choose(device, threads), Profile.of(profile, search)
    chosen = choose_configs(listed(synthesizers), listed(configs), NeuralEnvironment.locate())
    found, qi_sets = find_datasets(opened, datasets), listed(qi) or [ANY_COLUMN, *RANDOM_SETS]
    if not dataset_names(datasets):
        warn(f"Left out: {why}" for dataset in found if (why := classifying_obstacle(dataset, "`variants`")))
        found = [dataset for dataset in found if not classifying_obstacle(dataset, "`variants`")]
    stores = [VariantStore(opened, dataset, seed, qi_set) for dataset in found for qi_set in qi_sets]
    for store in stores:
        store.record_qi_set()
    plan = {"seed": seed, "qi_sets": qi_sets, "profile": profile, "search": search, "retry": retry}
    resources: dict[str, Any] = {
        "plan": plan | {"configs": list(map(str, chosen))},
        "synthesizers": {"seconds": float(timeout)},
    }
    partitions = list(dict.fromkeys((dataset.name, config.name) for dataset in found for config in chosen))
    failures = []
    on_step(0, len(partitions))
    for done, failed in enumerate(launch_variants(opened, partitions, resources, compute), 1):
        failures += failed
        on_step(done, len(partitions))
    summary = summarize_variants(stores, chosen, measured)
    summary.failures.extend(failures)
    warn(summary.failures)
    return summary


@isolated()
def plan_blurring(
    name: str | DatasetRow,
    *,
    qi: ColumnNames | None = None,
    analyses: str | Iterable[str] = (),
    out: FilePath | None = None,
    seed: int = 0,
    device: str = "auto",
    threads: int | None = None,
    home: FilePath | None = None,
) -> BlurringPlan:
    """For each column and level, measure what asking it less precisely costs in F1 and gains in risk.

    Parameters
    ----------
    name : str or DatasetRow
        A registered dataset.
    qi : str or list of str, optional
        The quasi-identifiers: the columns that an attacker knows. By default all but the target.
    analyses : str or list of str
        Formulas, as for `estimate`. Each step then says how far it moves them and widens their intervals.
    out : path, optional
        The page with the chart. By default it is in the home.
    seed : int
        Of the folds.
    device, threads
        ``"auto"``, ``"cpu"`` or ``"cuda"``, and how many cores to use. By default all.
    home : path, optional
        By default ``PRIVGRAIN_HOME``, else ``~/.privgrain``.

    Examples
    --------
    >>> _ = privgrain.add_dataset(privgrain.example_table().head(300), "saw_doctor", name="rand")
    >>> sorted(set(privgrain.plan_blurring("rand", qi="age,site").to_frame()["column_name"]))
    ['age', 'site']
    """
    from dagster_project.launch import describe_datasets, run_job

    opened, compute = Home.open(home), Compute.choose(device, threads)
    dataset = find_dataset(opened, name)
    name = dataset.name
    require_classifiable(dataset, "`plan`")
    known = None if qi is None else load_dataset(opened, dataset).whole.resolve_list(qi)
    if known is not None and (not known or dataset.target in known):
        raise InputError(f'{name}: give --qi one or more columns beside the target, "{dataset.target}".')
    if out is not None:
        check_output(out := Path(out))
    formulas = (
        [e.formula.text for e in estimands(opened, dataset, texts)] if (texts := listed(analyses)) else []
    )
    describe_datasets(opened, [name], only_new=True)
    options = {"blurring_plan": {"qi": known, "seed": seed, "analyses": formulas}}
    if failures := run_job(opened, "plan_blurring", name, {"compute": vars(compute)}, ops=options):
        raise WorkFailed(" ".join(failures.values()))
    steps = recorded_plan(opened, dataset)
    if out is not None:
        write_plan_page(out, dataset, steps)
    return BlurringPlan(steps, out or plan_page_path(opened, dataset))
