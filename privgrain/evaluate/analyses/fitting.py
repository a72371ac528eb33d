"""Fitting a linear, logistic or Cox model with statsmodels."""

import warnings
from dataclasses import dataclass

import numpy as np

from privgrain.evaluate.analyses.cox import cox_residuals, weighted_cox
from privgrain.evaluate.analyses.design import Sample
from privgrain.table.persons import person_sums
from privgrain.table.sets import Floats

SPARE_ROWS = 10
_COLLINEAR = 1e-7


@dataclass(frozen=True, eq=False)
class Fit:
    names: list[str]
    """Of the coefficients. An input that the earlier ones determine has none."""
    estimates: Floats
    errors: Floats
    """Where rows are weighted or share a person, they are robust to that."""
    bread: Floats
    """What turns a score into its influence on the estimates."""


def fit(model: str, sample: Sample) -> Fit | None:
    """None where the sample cannot support the model."""
    varied = sample.outcome if sample.events is None else sample.events
    if not sample.names or len(varied) < len(sample.names) + SPARE_ROWS or not np.ptp(varied):
        return None
    inputs = sample.inputs - (sample.inputs.mean(axis=0) if model == "cox" else 0)
    sizes = np.abs(inputs).max(axis=0)
    inputs = inputs / np.where(sizes > 0, sizes, 1)
    if not (kept := _independent(inputs)):
        return None
    inputs, sizes = inputs[:, kept], sizes[kept]
    # Where groups are separated statsmodels warns, and the huge errors that result say the same.
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        try:
            estimates, bread, errors = _estimated(model, sample, inputs)
        except np.linalg.LinAlgError:
            return None
    if not np.isfinite(estimates).all():
        return None
    return Fit(
        [sample.names[j] for j in kept], estimates / sizes, errors / sizes, bread / np.outer(sizes, sizes)
    )


def _estimated(model: str, sample: Sample, inputs: Floats) -> tuple[Floats, Floats, Floats]:
    """The estimates, the inverse of their information, and their errors."""
    from statsmodels.duration.hazard_regression import PHReg
    from statsmodels.genmod.families import Binomial
    from statsmodels.genmod.generalized_linear_model import GLM
    from statsmodels.regression.linear_model import WLS

    outcome, weights, robust = sample.outcome, sample.weights, sample.is_clustered_or_weighted
    if model == "cox" and robust:
        estimates, bread = weighted_cox(sample, inputs)
        scores = cox_residuals(sample, inputs, sample, inputs, estimates)[0]
    else:
        if model == "cox":
            result = PHReg(outcome, inputs, sample.events, ties="efron").fit()
        elif model == "logistic":
            result = GLM(outcome, inputs, Binomial(), var_weights=weights).fit(maxiter=25, tol=1e-6)
        else:
            result = WLS(outcome, inputs, weights).fit()
        estimates, bread = result.params, result.normalized_cov_params
        if not robust:
            return estimates, bread, result.bse
        scores = inputs * (outcome - result.fittedvalues)[:, None]
    # The sandwich, with people as the units that were sampled.
    influence = person_sums(scores * weights[:, None], sample.persons) @ bread
    return (
        estimates,
        bread,
        np.sqrt(np.sum(influence**2, axis=0) * len(influence) / (len(influence) - 1.0 or np.nan)),
    )


def _independent(inputs: Floats) -> list[int]:
    """The inputs that the earlier ones do not determine."""
    rest, kept = np.asarray(np.linalg.qr(inputs, mode="r")), []
    sizes = np.linalg.norm(rest, axis=0)
    for position in range(rest.shape[1]):
        if (size := np.linalg.norm(rest[:, position])) > _COLLINEAR * sizes[position]:
            direction = rest[:, position] / size
            rest = rest - np.outer(direction, direction @ rest)
            kept.append(position)
    return kept
