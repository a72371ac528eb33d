"""A formula's coefficients in a complete table, with standard errors that assume little."""

from dataclasses import replace

import numpy as np

from privgrain.evaluate.analyses.design import Design
from privgrain.evaluate.analyses.fitting import fit
from privgrain.table.table import Table

# Where a group has no event, the sandwich is this many times smaller than the model's own error.
SEPARATED = 20.0


def coefficients(design: Design, complete: Table) -> dict[str, tuple[float, float, float]]:
    """Each coefficient's estimate, standard error and degrees of freedom. Empty if there is no fit.

    The error is the sandwich, since real outcomes seldom have the even spread that a model assumes. That
    is too small for a group of few rows, so with no weights or people the model's own is taken if larger.
    """
    sample = replace(design.sample(complete), is_clustered_or_weighted=True)
    if (found := fit(design.model, sample)) is None:
        return {}
    freedom, spread = len(sample.outcome) - len(found.names), 1.0
    if design.model == "linear":
        inputs = sample.inputs[:, [sample.names.index(name) for name in found.names]]
        spread = float(sample.weights @ (sample.outcome - inputs @ found.estimates) ** 2 / freedom)
    own = np.sqrt(np.diag(found.bread).clip(min=0) * spread)
    if complete.roles.person is not None:
        freedom = min(freedom, len(np.unique(sample.persons)) - 1)
    slack = SEPARATED if complete.roles.names else 1.0
    errors = np.where(own > slack * found.errors, own, found.errors)
    return {
        name: (float(estimate), float(error), float(freedom))
        for name, estimate, error in zip(found.names, found.estimates, errors, strict=True)
    }
