"""The rows of the SQL tables. Their names are a contract: add fields, and never rename one."""

from dataclasses import dataclass
from typing import ClassVar

# No dataset can have this name.
ALL_DATASETS = "_all"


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
    repeating_identifiers: list[str]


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
    llm_model: str | None = None
    llm_rows: int | None = None
    llm_unanswered_rows: int | None = None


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


@dataclass(frozen=True, kw_only=True)
class QiSetRow(Row):
    table = "qi_sets"
    identity = ("dataset", "data_version", "seed", "qi_set")

    seed: int
    qi_set: str
    qi: list[str]
    risky_rows: int
    train_rows: int


@dataclass(frozen=True, kw_only=True)
class VariantRow(Row):
    """The SQL table `variants` joins a variant's synthesis, utility and risk."""

    identity: ClassVar[tuple[str, ...]] = ("dataset", "data_version", "seed", "qi_set", "config")

    seed: int
    qi_set: str
    config: str
    synthesizer: str
    code_version: str


@dataclass(frozen=True, kw_only=True)
class SynthesisRow(VariantRow):
    table = "variant_syntheses"

    failure: str | None
    rows: int | None
    kept_rows: int | None
    seconds: float


@dataclass(frozen=True, kw_only=True)
class UtilityRow(VariantRow):
    table = "variant_utility"
    identity = (*VariantRow.identity, "profile", "search")

    profile: str
    search: str
    learner: str
    auc: float | None
    auc_original: float | None
    validation_auc: float | None
    utility_seconds: float


@dataclass(frozen=True, kw_only=True)
class RiskRow(VariantRow):
    table = "variant_risk"

    verdict: str
    risk: float | None
    risk_high: float | None
    linkability: float | None
    singling_out: float | None
    inference: float | None
    membership: float | None
    verbatim_share: float
    marginal_error: float | None
    pair_error: float | None
    discriminator_auc: float | None
    risk_seconds: float | None = None


@dataclass(frozen=True, kw_only=True)
class MetaFeaturesRow(Row):
    table = "meta_features"
    identity = ("dataset", "data_version")

    features: dict[str, float]


@dataclass(frozen=True, kw_only=True)
class MetaRow(Row):
    """The SQL table `meta_dataset` holds these and the rows that the package ships."""

    table = "own_meta_dataset"
    identity = ("dataset", "data_version", "qi_set", "config")

    family: str
    qi_set: str
    config: str
    synthesizer: str
    meta_features: dict[str, float]
    auc: float | None
    auc_original: float | None
    verdict: str | None
    risk: float | None
    risk_high: float | None
    linkability: float | None
    marginal_error: float | None
    pair_error: float | None
    discriminator_auc: float | None
    seconds: float
    failure: str | None
    measuring_seconds: float | None = None
    """Of the audit, the fidelity and the utility. `seconds` is the synthesis alone."""


@dataclass(frozen=True, kw_only=True)
class RecommendationRow(Row):
    table = "recommendations"
    identity = ("dataset", "rank")

    rank: int
    config: str
    synthesizer: str
    predicted_auc: float
    predicted_risk: float
    installed: bool
    auc_low: float | None
    auc_high: float | None
    risk_low: float | None
    risk_high: float | None
    pass_chance: float | None
    predicted_seconds: float | None


@dataclass(frozen=True, kw_only=True)
class SignTestRow(Row):
    """It is over all datasets, so its `dataset` is `ALL_DATASETS`."""

    table = "sign_tests"
    identity = ("dataset", "compared", "contender")

    compared: str
    contender: str
    datasets: int
    lose: float
    draw: float
    win: float


@dataclass(frozen=True, kw_only=True)
class AuditRow(Row):
    table = "audits"
    identity = ("dataset", "data_version", "subject")

    subject: str
    """What was audited: a case of the study, a user's file, or a release."""
    verdict: str
    reasons: list[str]
    threat: str
    max_risk: float
    risk: float | None
    risk_high: float | None
    linkability: float | None
    singling_out: float | None
    inference: float | None
    membership: float | None
    verbatim_share: float
    report: str | None
    attacks: dict[str, float] | None = None
    """The risk of each attack that ran, by its name."""


@dataclass(frozen=True, kw_only=True)
class ReleaseRow(Row):
    """`data_version` is a digest of the table, by which a second release of it is recognized."""

    table = "releases"
    identity = ("dataset", "data_version", "release")

    release: str
    file: str
    config: str
    verdict: str | None
    forced: bool
    audited_file: bool
    """False where the verdict is of another file, made the same way from fewer rows."""
    rows: int
    auc: float | None
    auc_original: float | None


@dataclass(frozen=True, kw_only=True)
class ReauditRow(Row):
    """A release audited again, with today's attacks and another seed."""

    table = "reaudits"
    identity = ("dataset", "data_version", "release", "seed")

    release: str
    seed: int
    verdict: str
    """An audit's; `error` where it could not run; `not_run` where the home does not hold the tables."""
    reasons: list[str]
    risk: float | None
    risk_high: float | None
    first_verdict: str | None
    first_risk_high: float | None
    warning: bool


@dataclass(frozen=True, kw_only=True)
class PlanRow(Row):
    """One column blurred to one level for everybody, against the table as it is."""

    table = "plans"
    identity = ("dataset", "column_name", "level")

    column_name: str
    level: int
    answers: int
    """How many different answers are left. 0 when the column is withheld."""
    f1_macro: float
    f1_cost: float
    f1_margin: float
    risk: float
    risk_gain: float
    unique_share: float
    qi: list[str]
    seed: int


ROW_TYPES: tuple[type[Row], ...] = (
    *(DatasetRow, MetricsRow, PrivacyRow, ModelRow, CheckRow, FailureRow, LlmUsageRow),
    *(QiSetRow, SynthesisRow, UtilityRow, RiskRow, MetaFeaturesRow, SignTestRow, AuditRow, ReleaseRow),
    *(PlanRow, MetaRow, RecommendationRow, ReauditRow),
)
