"""What statsmodels lacks of the Cox model: weights, and residuals of new rows against the real risk sets."""

import numpy as np
from scipy.optimize import minimize

from privgrain.evaluate.analyses.design import Sample
from privgrain.table.sets import Floats

# The survival curve is kept where these shares of the events have happened.
CURVE_POINTS = (0.05, 0.15, 0.3, 0.5, 0.7, 0.9)


def weighted_cox(sample: Sample, inputs: Floats) -> tuple[Floats, Floats]:
    """The estimates, and the inverse of their information. Ties are Efron's, as R's coxph weighs them."""
    assert sample.events is not None
    weights, happened, events = sample.weights, sample.events, np.flatnonzero(sample.events)
    times = np.unique(sample.outcome, return_inverse=True)[1]
    events = events[np.argsort(times[events], kind="stable")]
    at, count = times[events], times.max() + 1
    ties = np.bincount(at, minlength=count)
    gone = (np.arange(len(events)) - np.searchsorted(at, at)) / ties[at]
    shared = np.bincount(at, weights[events], count)[at] / ties[at]

    def at_risk(figures: Floats) -> Floats:
        """For each event, the sum over its risk set."""
        everybody, tied = np.zeros((2, count, figures.shape[1]))
        np.add.at(everybody, times, figures)
        np.add.at(tied, at, figures[events])
        return np.cumsum(everybody[::-1], axis=0)[::-1][at] - gone[:, None] * tied[at]

    def parts(estimates: Floats) -> tuple[float, Floats, Floats]:
        risks = weights * _relative_risks(inputs, estimates)
        totals = at_risk(risks[:, None])[:, 0]
        means, steps = at_risk(risks[:, None] * inputs) / totals[:, None], shared / totals
        hazards = np.cumsum(np.bincount(at, steps, count))[times]
        expected = risks * (hazards - happened * np.bincount(at, steps * gone, count)[times])
        loss = shared @ np.log(totals) - weights[events] @ inputs[events] @ estimates
        information = (inputs.T * expected) @ inputs - (means.T * shared) @ means
        return loss, (expected - weights * happened) @ inputs, information

    start = np.zeros(inputs.shape[1])
    found = minimize(
        lambda x: parts(x)[:2], start, jac=True, hess=lambda x: parts(x)[2], method="trust-exact"
    )
    return found.x, np.linalg.inv(parts(found.x)[2])


def cox_residuals(
    real: Sample, real_inputs: Floats, sample: Sample, inputs: Floats, estimates: Floats
) -> tuple[Floats, Floats]:
    """Score residuals against the real risk sets (Lin and Wei, 1989), and martingale residuals over time."""
    assert real.events is not None and sample.events is not None
    order = np.argsort(real.outcome)
    times, which = np.unique(real.outcome[real.events == 1], return_inverse=True)
    deaths = np.bincount(which, real.weights[real.events == 1])
    risks = (real.weights * _relative_risks(real_inputs, estimates))[order]
    first = np.searchsorted(real.outcome[order], times)
    totals = np.cumsum(risks[::-1])[::-1][first]
    means = np.cumsum((risks[:, None] * real_inputs[order])[::-1], axis=0)[::-1][first] / totals[:, None]
    hazard = np.append(0, np.cumsum(deaths / totals))
    weighted = np.vstack([0 * means[:1], np.cumsum(means * (deaths / totals)[:, None], axis=0)])

    reached, own = np.searchsorted(times, sample.outcome, "right"), _relative_risks(inputs, estimates)
    observed = sample.events[:, None] * (inputs - means[(reached - 1).clip(min=0)])
    scores = observed - own[:, None] * (inputs * hazard[reached][:, None] - weighted[reached])
    ends = np.append((len(times) * np.array(CURVE_POINTS)).astype(int) + 1, len(times)).clip(max=len(times))
    happened = sample.events[:, None] * (reached[:, None] <= ends)
    expected = own[:, None] * hazard[np.minimum(reached[:, None], ends)]
    return scores, np.hstack([happened - expected, sample.events[:, None]])


def _relative_risks(inputs: Floats, estimates: Floats) -> Floats:
    return np.exp((inputs @ estimates).clip(-30, 30))
