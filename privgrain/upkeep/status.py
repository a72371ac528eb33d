"""What is done, stale, failed and still to do, and which optional parts are installed."""

from collections import Counter
from dataclasses import asdict, dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from privgrain.anonymize.distribution import Pattern
from privgrain.audit.anonymeter.second_opinion import INSTALL, has_anonymeter
from privgrain.audit.attacks import ATTACKS
from privgrain.files import FilePath
from privgrain.learn.methods import METHODS, MethodChoice, choose_methods
from privgrain.llm.local import LocalModel, Size
from privgrain.release.reaudit import outdated_releases
from privgrain.runtime.compute import cuda_obstacle
from privgrain.runtime.neural import NeuralEnvironment
from privgrain.store.damage import damaged_files
from privgrain.store.datasets import DatasetNames, find_datasets
from privgrain.store.home import Home
from privgrain.store.records import Records
from privgrain.store.rows import (
    DatasetRow,
    FailureRow,
    MetricsRow,
    ReauditRow,
    ReleaseRow,
    RiskRow,
    SynthesisRow,
)
from privgrain.study.case import choose_cases
from privgrain.study.case_store import CaseStore
from privgrain.study.plan import methods_for
from privgrain.synthesize.config import SYNTHESIZERS, current_version

STATES = ("done", "stale", "failed", "missing")


@dataclass(frozen=True)
class DatasetStatus:
    dataset: str
    study: dict[str, int]
    """The default grid's results at seed 0, by state."""
    other_results: int
    """Of the current data, at other seeds or settings."""
    variants: dict[str, int]
    releases: int
    failures: list[str]


@dataclass(frozen=True)
class OptionalPart:
    name: str
    installed: bool
    how: str


@dataclass(frozen=True)
class HomeStatus:
    """What `home_status` returns."""

    home: Path
    datasets: list[DatasetStatus]
    parts: list[OptionalPart]
    warnings: list[str]
    damaged: list[Path]

    def __repr__(self) -> str:
        counts = f"{len(self.datasets)} datasets, {len(self.warnings)} warnings, {len(self.damaged)} damaged"
        return f"<HomeStatus: {counts}>"

    def to_dict(self) -> dict[str, Any]:
        """What `privgrain status --json` prints."""
        return asdict(self) | {"home": str(self.home), "damaged": list(map(str, self.damaged))}


def home_status(datasets: DatasetNames = (), *, home: FilePath | None = None) -> HomeStatus:
    """What is done, stale, failed or damaged, and which optional parts and plug-ins are installed.

    Parameters
    ----------
    datasets : str or list of str
        By default all.
    home : path, optional
        By default ``PRIVGRAIN_HOME``, else ``~/.privgrain``.

    Examples
    --------
    >>> privgrain.home_status(home="a-new-home")
    <HomeStatus: 0 datasets, 0 warnings, 0 damaged>
    """
    opened = Home.open(home)
    damaged = damaged_files(opened)
    # Nothing can be counted while a record is unreadable.
    if any(path.is_relative_to(opened.records) for path in damaged):
        return HomeStatus(opened.path, [], optional_parts(), [], damaged)
    found = [dataset_status(opened, dataset) for dataset in find_datasets(opened, datasets)]
    return HomeStatus(opened.path, found, optional_parts(), release_warnings(opened), damaged)


def dataset_status(home: Home, dataset: DatasetRow) -> DatasetStatus:
    records = Records(home)
    results = records.all(MetricsRow, dataset.name)
    earlier = {_place(vars(row)) for row in results}
    study = Counter(
        _study_state(CaseStore(home, dataset, case), method, earlier)
        for case in choose_cases([], [], [0], Pattern.RANDOM)
        for method in methods_for(dataset, choose_methods([]))
    )
    current = sum(row.data_version == dataset.data_version for row in results)
    made = records.all(SynthesisRow, dataset.name)
    variants = [_variant_state(records, dataset, row) for row in made]
    failures = [
        f"{row.distribution}_{row.scenario}, seed {row.seed}, {row.method or 'anonymizing'}: {row.reason}"
        for row in records.all(FailureRow, dataset.name)
        if row.data_version == dataset.data_version
    ]
    failures += [
        f"{row.config}, {row.qi_set}: {row.failure}"
        for row, state in zip(made, variants, strict=True)
        if state == "failed"
    ]
    return DatasetStatus(
        dataset.name,
        {state: study[state] for state in STATES},
        current - study["done"],
        {state: variants.count(state) for state in STATES},
        len(records.files(ReleaseRow, dataset.name)),
        failures,
    )


def release_warnings(home: Home) -> list[str]:
    latest = {row.release: row for row in Records(home).latest_last(ReauditRow)}
    worse = [
        f"{row.dataset}, {row.release}: its latest audit ({row.verdict}{', outdated' * row.outdated}) is "
        "worse than its first."
        for row in latest.values()
        if row.warning
    ]
    return worse + [
        f"{row.dataset}, {row.release}: its verdict ({row.verdict}) is outdated, since an older audit gave "
        "it. Audit it again with the asset `reaudits`, if the home holds its tables."
        for row in outdated_releases(home)
    ]


def optional_parts() -> list[OptionalPart]:
    cluster = all(map(find_spec, ["dagster_dask", "dagster_postgres"]))
    return [
        OptionalPart("neural", NeuralEnvironment.locate().installed, "privgrain install neural"),
        OptionalPart("llm", any(LocalModel.locate(size).installed for size in Size), "privgrain install llm"),
        OptionalPart("dp", find_spec("opendp") is not None, "pip install '.[dp]'"),
        OptionalPart("cluster", cluster, "pip install '.[cluster]'"),
        OptionalPart("gpu", cuda_obstacle() is None, "an NVIDIA GPU, and XGBoost's CUDA build"),
        OptionalPart("anonymeter", has_anonymeter(), INSTALL),
        *(
            OptionalPart(f"{registry.kind} {name}", fault is None, fault or "")
            for registry in (METHODS, SYNTHESIZERS, ATTACKS)
            for name, fault in registry.plug_ins.items()
        ),
    ]


def _study_state(store: CaseStore, method: MethodChoice, earlier: set[tuple[object, ...]]) -> str:
    if store.is_done(method):
        return "done"
    if any(store.records.find(FailureRow, store.identity(step)) for step in (None, method)):
        return "failed"
    return "stale" if _place(store.identity(method)) in earlier and not store.scores(method) else "missing"


def _place(identity: dict[str, object]) -> tuple[object, ...]:
    """A result's identity, whatever data and code made it."""
    return tuple(identity[name] for name in MetricsRow.identity if name != "data_version")


def _variant_state(records: Records, dataset: DatasetRow, row: SynthesisRow) -> str:
    if (row.data_version, row.code_version) != (dataset.data_version, current_version(row.config)):
        return "stale"
    if row.failure:
        return "failed"
    risk = records.find(RiskRow, vars(row))
    return "missing" if risk is None else "stale" if risk.outdated else "done"
