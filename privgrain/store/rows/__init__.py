"""The rows of the SQL tables. Their names are a contract: add fields, and never rename one."""

from privgrain.store.rows.base import ALL_DATASETS, DatasetRow, Row, VerdictRow
from privgrain.store.rows.estimates import EstimateRow
from privgrain.store.rows.releases import AuditRow, ReauditRow, ReleaseRow
from privgrain.store.rows.study import (
    CheckRow,
    FailureRow,
    LlmUsageRow,
    MetricsRow,
    ModelRow,
    PrivacyRow,
    StudyRow,
)
from privgrain.store.rows.variants import (
    MetaFeaturesRow,
    MetaRow,
    PlanRow,
    QiSetRow,
    RecommendationRow,
    RiskRow,
    SignTestRow,
    SynthesisRow,
    UtilityRow,
    VariantRow,
)

__all__ = [
    "ALL_DATASETS",
    "ROW_TYPES",
    "AuditRow",
    "CheckRow",
    "DatasetRow",
    "EstimateRow",
    "FailureRow",
    "LlmUsageRow",
    "MetaFeaturesRow",
    "MetaRow",
    "MetricsRow",
    "ModelRow",
    "PlanRow",
    "PrivacyRow",
    "QiSetRow",
    "ReauditRow",
    "RecommendationRow",
    "ReleaseRow",
    "RiskRow",
    "Row",
    "SignTestRow",
    "StudyRow",
    "SynthesisRow",
    "UtilityRow",
    "VariantRow",
    "VerdictRow",
]

ROW_TYPES: tuple[type[Row], ...] = (
    *(DatasetRow, MetricsRow, PrivacyRow, ModelRow, CheckRow, FailureRow, LlmUsageRow),
    *(QiSetRow, SynthesisRow, UtilityRow, RiskRow, MetaFeaturesRow, SignTestRow, AuditRow, ReleaseRow),
    *(PlanRow, MetaRow, RecommendationRow, ReauditRow, EstimateRow),
)
