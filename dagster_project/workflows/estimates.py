"""`study --analysis`: the bias and coverage of estimates from blurred tables."""

from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, fields

import pandas as pd

from dagster_project.workflows.isolation import isolated
from dagster_project.workflows.study import listed
from privgrain.anonymize.distribution import STUDY_DISTRIBUTIONS, Distribution, Pattern
from privgrain.errors import InputError
from privgrain.files import FilePath
from privgrain.notes import warn
from privgrain.runtime.compute import Compute
from privgrain.store.datasets import DatasetNames, find_datasets
from privgrain.store.home import Home
from privgrain.store.rows import EstimateRow
from privgrain.study.estimates import (
    MOST_REPEATS,
    REPEATS,
    EstimateCase,
    current_estimates,
    estimands,
    is_done,
    summarized,
)


@dataclass(frozen=True, eq=False)
class EstimateResults:
    """What `study_estimates` returns."""

    estimates: pd.DataFrame
    """A row for each term and estimator, as in the SQL table `estimates`."""
    summary: pd.DataFrame
    """A row for each dataset, formula, distribution and estimator."""
    failures: list[str]

    def __repr__(self) -> str:
        return f"<EstimateResults: {len(self.estimates):,} rows, {len(self.failures)} failed steps>"


@isolated()
def study_estimates(
    datasets: DatasetNames = (),
    analyses: str | Iterable[str] = (),
    *,
    distributions: str | Iterable[str] = (),
    repeats: int | None = None,
    seed: int = 0,
    pattern: str = "random",
    threads: int | None = None,
    home: FilePath | None = None,
    on_step: Callable[[int, int], None] = lambda done, total: None,
) -> EstimateResults:
    """Measure bias and coverage on blurred resamples, with the whole dataset as the truth.

    Imputation stands beside midpoints, exact cells only, and the unblurred resample. What is done is kept.

    Parameters
    ----------
    datasets : str or list of str
        By default all.
    analyses : str or list of str
        Formulas, as for `estimate`. By default a regression of each dataset's target.
    distributions : str or list of str
        Percentages of original, generalized and missing cells: ``"50-25-25"``. By default the paper's six.
    repeats : int, optional
        How many resamples. By default 20.
    seed : int
        Of the resamples and the imputations.
    pattern : str
        Which cells are blurred. See `anonymize_table`.
    threads : int, optional
        How many cores to use. By default all.
    home : path, optional
        By default ``PRIVGRAIN_HOME``, else ``~/.privgrain``.
    on_step : callable
        Called with how many runs are done, and how many there will be.

    Examples
    --------
    >>> _ = privgrain.add_dataset(privgrain.example_table().head(300), "saw_doctor", name="rand")
    >>> found = privgrain.study_estimates("rand", "age ~ 1", distributions="50-25-25", repeats=2)
    >>> found.summary["estimator"].tolist()
    ['imputation', 'midpoints', 'exact_only', 'unblurred']
    """
    from dagster_project.launch import launch_estimates

    repeats = REPEATS if repeats is None else repeats
    if not (2 <= repeats <= MOST_REPEATS and 0 <= seed < 2**31):
        raise InputError(f"Give 2 to {MOST_REPEATS:,} repeats, and a seed from 0 up to 2**31.")
    chosen = dict.fromkeys(map(Distribution.parse, listed(distributions))) or STUDY_DISTRIBUTIONS
    cases = [EstimateCase(distribution, Pattern.parse(pattern), seed, repeats) for distribution in chosen]
    opened, compute = Home.open(home), Compute.choose("cpu", threads)
    found, plan, asked = find_datasets(opened, datasets), [], {}
    for dataset in found:
        wanted, done = estimands(opened, dataset, listed(analyses)), current_estimates(opened, dataset)
        asked[dataset.name] = [estimand.formula.text for estimand in wanted]
        left = [case for case in cases if not all(is_done(done, dataset, case, e) for e in wanted)]
        plan += [(dataset.name, case, asked[dataset.name]) for case in left]
    failures: list[str] = []
    if plan:
        on_step(0, len(plan))
        for count, failed in enumerate(launch_estimates(opened, plan, compute), 1):
            failures += failed
            on_step(count, len(plan))
    warn(failures)
    rows = [
        row
        for dataset in found
        for row in current_estimates(opened, dataset)
        if row.formula in asked[dataset.name] and any(case.holds(row) for case in cases)
    ]
    frame = pd.DataFrame(map(asdict, rows), columns=[field.name for field in fields(EstimateRow)])
    return EstimateResults(frame, summarized(rows) if rows else pd.DataFrame(), failures)
