"""The rows of the SQL tables. Their names are a contract: add fields, and never rename one."""

from dataclasses import dataclass
from typing import ClassVar


@dataclass(frozen=True, kw_only=True)
class Row:
    table: ClassVar[str]
    identity: ClassVar[tuple[str, ...]]
    """A new row replaces the one that agrees with it on these fields."""

    dataset: str
    data_version: str


@dataclass(frozen=True, kw_only=True)
class DatasetRow(Row):
    """Writing this row is what registers a dataset, and what makes one version of it the current one."""

    table = "datasets"
    identity = ("dataset",)

    name: str
    target: str
    positive: str | None
    rows: int
    features: int
    classes: int
    given_hierarchies: int
    source: str


@dataclass(frozen=True, kw_only=True)
class StudyRow(Row):
    """Its table shows the current data at default settings; `<table>_history` shows everything."""

    identity: ClassVar[tuple[str, ...]] = (
        *("dataset", "data_version", "distribution", "scenario", "seed", "pattern", "method", "settings"),
    )

    distribution: str
    scenario: str
    method: str
    seed: int
    pattern: str
    settings: str
    code_version: str


@dataclass(frozen=True, kw_only=True)
class MetricsRow(StudyRow):
    table = "metrics"

    f1_macro: float
    precision_macro: float
    recall_macro: float
    auc: float | None
    f1_positive: float | None
    threshold: float | None
    prepare_seconds: float
    fit_seconds: float
    train_rows: int
    test_rows: int


@dataclass(frozen=True, kw_only=True)
class PrivacyRow(StudyRow):
    table = "privacy_metrics"

    # The classical figures, which compare rows as text: before preparation, then after it.
    k_anonymity_before: int
    marketer_risk_before: float
    prosecutor_risk_before: float
    l_diversity_before: int | None
    t_closeness_before: float | None
    k_anonymity: int
    marketer_risk: float
    # The anonymized rows, read as sets and held against the real people. Preparation cannot change these.
    set_k_anonymity: int | None
    set_marketer_risk: float
    set_prosecutor_risk: float
    set_unique_share: float
    set_l_diversity: int | None
    set_t_closeness: float | None
    set_mean_l_diversity: float | None
    set_mean_t_closeness: float | None


@dataclass(frozen=True, kw_only=True)
class ModelRow(StudyRow):
    table = "models"

    path: str
    bytes: int
    device: str


@dataclass(frozen=True, kw_only=True)
class CheckRow(StudyRow):
    table = "checks"
    identity = (*StudyRow.identity, "check_name")

    check_name: str
    passed: bool
    faults: int


@dataclass(frozen=True, kw_only=True)
class FailureRow(StudyRow):
    table = "failures"

    reason: str


ROW_TYPES: tuple[type[Row], ...] = (DatasetRow, MetricsRow, PrivacyRow, ModelRow, CheckRow, FailureRow)
