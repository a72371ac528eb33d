"""The rows of protected variants, and of what is learned from them."""

from dataclasses import dataclass
from typing import ClassVar

from privgrain.store.rows.base import Row, VerdictRow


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
class RiskRow(VariantRow, VerdictRow):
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
    paper_linkability: float | None = None
    """What `variants` shows as `linkability` under the paper's profile. The verdict rests on ours."""
    paper_linkability_source: str | None = None
    """`anonymeter` or `privgrain`. None until that profile has measured the variant."""
    paper_linkability_note: str | None = None
    """Why Anonymeter gave no figure."""


@dataclass(frozen=True, kw_only=True)
class MetaFeaturesRow(Row):
    table = "meta_features"
    identity = ("dataset", "data_version")

    features: dict[str, float]


@dataclass(frozen=True, kw_only=True)
class MetaRow(VerdictRow):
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
    trial_chance: float | None = None
    """Of a search's trial: how likely it is to pass the full audit."""
    overlap: float | None = None
    """Of the intervals of random regressions with the real ones."""
    predictability: float | None = None
    """The share that is kept of how well each column is predicted from the others."""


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
    """One contender's Bayes sign test. It is over all datasets, so `dataset` is `ALL_DATASETS`."""

    table = "sign_tests"
    identity = ("dataset", "compared", "contender")

    compared: str
    contender: str
    datasets: int
    lose: float
    draw: float
    win: float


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
    analyses: list[str] | None = None
    estimate_shift: float | None = None
    """The most that a term moves, in its standard errors without blurring. None if it cannot be estimated."""
    estimate_widening: float | None = None
    """The most that a term's standard error is multiplied by."""
