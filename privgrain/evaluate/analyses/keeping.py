"""The moments that keep a named analysis: its score equations at the real estimate, and its covariates.

Rows on which the scores average zero give the real coefficients. The other moments keep the errors.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from privgrain.evaluate.analyses.analysis import Analysis
from privgrain.evaluate.analyses.cox import cox_residuals
from privgrain.evaluate.analyses.design import Sample
from privgrain.evaluate.analyses.formula import Formula
from privgrain.table.persons import person_sums
from privgrain.table.sets import Flags, Floats
from privgrain.table.table import Table

FARTHEST = 5.0


@dataclass(frozen=True)
class Kept:
    """A named analysis, as calibration asks for it. It is fitted anew to each table that is released."""

    formula: Formula

    def moment_gaps(self, pool: Table, real: Table, uncapped: Table | None = None) -> Floats:
        analysis = Analysis(self.formula, real)
        if not analysis.shown:
            return np.empty((pool.people, 0), np.float32)
        sample = analysis.design.sample(pool)
        # A level that the real table lacks, such as pooled categories, has no real coefficient.
        foreign = [name not in analysis.sample.names for name in sample.names]
        sample = sample.among(~sample.inputs[:, foreign].any(axis=1))
        (our_scores, ours), (scores, theirs) = (_moments(analysis, s) for s in (sample, analysis.sample))
        weights = [(table.weights / real.weights.mean())[:, None] for table in (pool, real)]
        mean, spread = np.mean(theirs * weights[1], axis=0), theirs.std(axis=0)
        if uncapped is not None:
            shift = _score_shift(analysis, scores, uncapped)[_solved(analysis)]
            mean[: len(shift)] += shift / len(real)
        gaps = ((ours - mean) / spread.clip(min=1e-300)).clip(-1e3, 1e3)[:, spread > 0]
        gaps = person_sums(gaps * weights[0], pool.persons)
        if analysis.sample.is_clustered_or_weighted:
            pairs = (our_scores * weights[0], pool), (scores * weights[1], real)
            gaps = np.hstack([gaps, _variance_gaps(analysis, *(person_sums(s, t.persons) for s, t in pairs))])
        return gaps.astype(np.float32)


def _score_shift(analysis: Analysis, scores: Floats, uncapped: Table) -> Floats:
    """How the summed `scores` change with the extremes put back, as far as that gives nobody away.

    Capping moves a person's covariates and not their outcome, which biases the estimate. Without it a person
    may have as much influence as the most influential has with it, and no more.
    """
    assert analysis.fit is not None
    real, bread = analysis.real, analysis.fit.bread
    weights = (real.weights / real.weights.mean())[:, None]
    both = scores, _moments(analysis, analysis.design.sample(uncapped))[0]
    capped, free = (person_sums(found * weights, real.persons) @ bread for found in both)
    most = np.abs(capped).max(axis=0)
    return np.linalg.solve(bread, np.sum(free.clip(-most, most) - capped, axis=0))


def _solved(analysis: Analysis) -> Flags:
    """The coefficients whose score equations are kept: those that are shown, and the intercept."""
    assert analysis.fit is not None
    return np.isin(analysis.fit.names, analysis.shown) | (
        analysis.inputs_of(analysis.sample).std(axis=0) == 0
    )


def _variance_gaps(analysis: Analysis, ours: Floats, theirs: Floats) -> Floats:
    """A robust error is made of each person's squared influence on the coefficient."""
    assert analysis.fit is not None
    bread = analysis.fit.bread[:, np.isin(analysis.fit.names, analysis.shown)]
    ours, theirs = (scores @ bread for scores in (ours, theirs))
    size = theirs.std(axis=0).clip(min=1e-300)
    ours, theirs = ((influence / size).clip(-2 * FARTHEST, 2 * FARTHEST) ** 2 for influence in (ours, theirs))
    return ours - theirs.mean(axis=0)


def _moments(analysis: Analysis, sample: Sample) -> tuple[Floats, Floats]:
    """Rows of the sample's table × scores, and × moments. A row that the analysis leaves out has zeros."""
    assert analysis.fit is not None
    real, inputs = analysis.inputs_of(analysis.sample), analysis.inputs_of(sample)
    shown, estimates = np.isin(analysis.fit.names, analysis.shown), analysis.fit.estimates
    if analysis.design.model == "cox":
        centre = real.mean(axis=0)
        scores, others = cox_residuals(analysis.sample, real - centre, sample, inputs - centre, estimates)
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
        [scores, scores[:, _solved(analysis)], scaled, scaled**2, others, np.ones((len(inputs), 1))]
    )
    moments = np.zeros((len(sample.rows), found.shape[1]))
    moments[sample.rows] = found
    return moments[:, : len(estimates)], moments[:, len(estimates) :]
