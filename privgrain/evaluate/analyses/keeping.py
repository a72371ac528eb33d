"""The moments that keep a named analysis: its score equations at the real estimate, and its covariates.

Rows on which the scores average zero give the real coefficients. The other moments keep the errors.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from privgrain.evaluate.analyses.analysis import Analysis
from privgrain.evaluate.analyses.design import Sample
from privgrain.evaluate.analyses.formula import Formula
from privgrain.table.sets import Floats
from privgrain.table.table import Table

FARTHEST = 5.0
# The survival curve is kept where these shares of the events have happened.
CURVE_POINTS = (0.05, 0.15, 0.3, 0.5, 0.7, 0.9)


@dataclass(frozen=True)
class Kept:
    """A named analysis, as calibration asks for it. It is fitted anew to each table that is released."""

    formula: Formula

    def moment_gaps(self, pool: Table, real: Table) -> Floats:
        analysis = Analysis(self.formula, real)
        if not analysis.shown:
            return np.empty((len(pool), 0), np.float32)
        sample = analysis.design.sample(pool)
        # A level that the real table lacks, such as pooled categories, has no real coefficient.
        foreign = [name not in analysis.sample.names for name in sample.names]
        sample = sample.among(~sample.inputs[:, foreign].any(axis=1))
        ours, theirs = _moments(analysis, sample), _moments(analysis, analysis.sample)
        return (
            ((ours - theirs.mean(axis=0)) / theirs.std(axis=0).clip(min=1e-300))
            .clip(-1e3, 1e3)
            .astype(np.float32)[:, theirs.std(axis=0) > 0]
        )


def _moments(analysis: Analysis, sample: Sample) -> Floats:
    """Rows of the sample's table × moments. A row that the analysis leaves out has zeros."""
    assert analysis.fit is not None
    real, inputs = analysis.inputs_of(analysis.sample), analysis.inputs_of(sample)
    shown, estimates = np.isin(analysis.fit.names, analysis.shown), analysis.fit.estimates
    if analysis.design.model == "cox":
        centre = real.mean(axis=0)
        scores, others = _cox_scores(analysis.sample, real - centre, sample, inputs - centre, estimates)
    elif analysis.design.model == "logistic":
        chances = expit(inputs @ estimates)
        scores, others = inputs * (sample.outcome - chances)[:, None], (chances * (1 - chances))[:, None]
    else:
        errors, spread = (
            sample.outcome - inputs @ estimates,
            np.std(analysis.sample.outcome - real @ estimates),
        )
        scores, others = inputs * errors[:, None], (errors / spread).clip(-FARTHEST, FARTHEST)[:, None] ** 2
    spreads = real.std(axis=0)
    scaled = ((inputs - real.mean(axis=0)) / np.where(spreads > 0, spreads, 1)).clip(-FARTHEST, FARTHEST)[
        :, shown
    ]
    found = np.hstack(
        [scores[:, shown | (spreads == 0)], scaled, scaled**2, others, np.ones((len(inputs), 1))]
    )
    moments = np.zeros((len(sample.rows), found.shape[1]))
    moments[sample.rows] = found
    return moments


def _cox_scores(
    real: Sample, real_inputs: Floats, sample: Sample, inputs: Floats, estimates: Floats
) -> tuple[Floats, Floats]:
    """Score residuals against the real risk sets (Lin and Wei, 1989), and martingale residuals over time."""
    assert real.events is not None and sample.events is not None
    order = np.argsort(real.outcome)
    times, deaths = np.unique(real.outcome[real.events == 1], return_counts=True)
    risks, first = (
        np.exp((real_inputs @ estimates).clip(-30, 30))[order],
        np.searchsorted(real.outcome[order], times),
    )
    totals = np.cumsum(risks[::-1])[::-1][first]
    means = np.cumsum((risks[:, None] * real_inputs[order])[::-1], axis=0)[::-1][first] / totals[:, None]
    hazard = np.append(0, np.cumsum(deaths / totals))
    weighted = np.vstack([0 * means[:1], np.cumsum(means * (deaths / totals)[:, None], axis=0)])

    reached, own = np.searchsorted(times, sample.outcome, "right"), np.exp((inputs @ estimates).clip(-30, 30))
    observed = sample.events[:, None] * (inputs - means[(reached - 1).clip(min=0)])
    scores = observed - own[:, None] * (inputs * hazard[reached][:, None] - weighted[reached])
    ends = np.append((len(times) * np.array(CURVE_POINTS)).astype(int) + 1, len(times)).clip(max=len(times))
    happened = sample.events[:, None] * (reached[:, None] <= ends)
    expected = own[:, None] * hazard[np.minimum(reached[:, None], ends)]
    return scores, np.hstack([happened - expected, sample.events[:, None]])
