"""Which coefficients rest on so few people that they would give those people's values away."""

import numpy as np

from privgrain.synthesize.screening import SURE_HOLDERS
from privgrain.table.sets import Flags, Floats

# How many times a coefficient's variance may grow without a few people. A level of 15 people reaches 15.
MOST_INFLATION = 100


def off_mode(cells: Floats) -> np.ndarray:
    """The positions of the cells that differ from the commonest value."""
    values, counts = np.unique(cells, return_counts=True)
    return np.flatnonzero(cells != values[counts.argmax()])


def rests_on_few(inputs: Floats) -> Flags:
    """For each of the independent inputs: is its coefficient lost if a few people are left out?

    The groups tried are those who differ from an input's mode, and those who weigh most in a coefficient's
    least-squares estimate. Each is tried on every coefficient, since the intercept can be the mean of the
    few whom another input sets apart.
    """
    basis, triangle = np.linalg.qr(inputs / np.abs(inputs).max(axis=0))
    weights = np.linalg.solve(triangle, basis.T)
    variances, few = np.sum(weights**2, axis=1), min(SURE_HOLDERS - 1, len(inputs))
    groups = [np.argpartition(np.abs(own), -few)[-few:].copy() for own in weights]
    groups += [rows for rows in map(off_mode, inputs.T) if 0 < len(rows) <= few]
    lost = np.zeros(len(weights), bool)
    for rows in groups:
        # By Woodbury's identity. A leverage of 1 is a direction that nobody else informs.
        leverages, directions = np.linalg.eigh(basis[rows] @ basis[rows].T)
        added = (weights[:, rows] @ directions) ** 2 @ (1 / (1 - leverages).clip(min=1e-14))
        lost |= variances + added > MOST_INFLATION * variances
    return lost
