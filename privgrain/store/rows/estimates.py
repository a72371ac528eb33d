"""The rows of the study of estimates."""

from dataclasses import dataclass

from privgrain.store.rows.base import Row


@dataclass(frozen=True, kw_only=True)
class EstimateRow(Row):
    """One estimator on one term, over blurred resamples of a dataset. The whole dataset is the truth."""

    table = "estimates"
    identity = ("dataset", "distribution", "pattern", "seed", "formula", "term", "estimator")

    distribution: str
    pattern: str
    seed: int
    formula: str
    term: str
    estimator: str
    rows: int
    repeats: int
    answered: int
    """The resamples in which the estimator gave a figure. The rest of the row is of those."""
    truth: float
    bias: float | None
    se: float | None
    rmse: float | None
    coverage: float | None
    information_lost: float | None
    code_version: str
