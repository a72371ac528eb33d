"""Fitting a linear, logistic or Cox model with statsmodels."""

import warnings
from dataclasses import dataclass

import numpy as np

from privgrain.evaluate.analyses.design import Sample
from privgrain.table.sets import Floats

SPARE_ROWS = 10
_COLLINEAR = 1e-7


@dataclass(frozen=True, eq=False)
class Fit:
    names: list[str]
    """Of the coefficients. An input that the earlier ones determine has none."""
    estimates: Floats
    errors: Floats


def fit(model: str, sample: Sample) -> Fit | None:
    """None where the sample cannot support the model."""
    from statsmodels.duration.hazard_regression import PHReg
    from statsmodels.genmod.families import Binomial
    from statsmodels.genmod.generalized_linear_model import GLM
    from statsmodels.regression.linear_model import OLS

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
            if model == "cox":
                result = PHReg(sample.outcome, inputs, sample.events, ties="efron").fit()
            elif model == "logistic":
                result = GLM(sample.outcome, inputs, Binomial()).fit(maxiter=25, tol=1e-6)
            else:
                result = OLS(sample.outcome, inputs).fit()
        except np.linalg.LinAlgError:
            return None
        estimates, errors = result.params / sizes, result.bse / sizes
    return Fit([sample.names[j] for j in kept], estimates, errors) if np.isfinite(estimates).all() else None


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
