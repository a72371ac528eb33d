"""The learning study's rows."""

from dataclasses import dataclass
from typing import ClassVar

from privgrain.learn.task import Task
from privgrain.store.rows.base import Row


@dataclass(frozen=True, kw_only=True)
class StudyRow(Row):
    """Its table shows all of the current data at default settings; `<table>_history` shows everything."""

    identity: ClassVar[tuple[str, ...]] = (
        *("dataset", "data_version", "distribution", "scenario", "seed", "pattern", "method", "settings"),
        "sample",
    )

    distribution: str
    scenario: str
    method: str
    seed: int
    pattern: str
    settings: str
    sample: int | None = None
    code_version: str


@dataclass(frozen=True, kw_only=True)
class MetricsRow(StudyRow):
    """A score that the target's task does not have is None."""

    table = "metrics"

    f1_macro: float | None = None
    precision_macro: float | None = None
    recall_macro: float | None = None
    auc: float | None = None
    f1_positive: float | None
    threshold: float | None
    prepare_seconds: float
    fit_seconds: float
    train_rows: int
    test_rows: int
    llm_model: str | None = None
    llm_rows: int | None = None
    llm_unanswered_rows: int | None = None
    task: str = Task.CLASSES.value
    rps_skill: float | None = None
    mae_steps: float | None = None
    kappa: float | None = None
    r2: float | None = None
    rmse: float | None = None
    mae: float | None = None

    @property
    def main_score(self) -> float | None:
        """Macro F1, RPS skill or R². The last two are None where all test rows have one target."""
        return getattr(self, Task(self.task).main_score)

    @property
    def scores(self) -> dict[str, float | None]:
        return {name: getattr(self, name) for name in Task(self.task).scores}


@dataclass(frozen=True, kw_only=True)
class LlmUsageRow(Row):
    """One for each time that a step asked a language model, however the step ended."""

    table = "llm_usage"
    identity = ("dataset", "step")

    distribution: str
    scenario: str
    method: str
    seed: int
    pattern: str
    sample: int | None
    run: str
    step: str
    model: str
    host: str
    reply_format: str
    estimated_requests: int
    estimated_tokens: int
    requests: int
    prompt_tokens: int
    reply_tokens: int
    rows: int
    cached_rows: int
    unanswered_rows: int | None
    """None if the step stopped before it had asked about every row."""
    seconds: float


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
