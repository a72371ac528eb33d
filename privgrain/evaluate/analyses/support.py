"""Which coefficients rest on so few people that they would give those people's values away."""

import numpy as np

from privgrain.synthesize.screening import SURE_HOLDERS
from privgrain.table.column import Codes
from privgrain.table.sets import Flags, Floats

# How many times a coefficient's variance may grow without a few people. A level of 15 people reaches 15.
MOST_INFLATION = 100


def off_mode(cells: Floats, persons: Codes) -> Codes:
    """The people who have a cell that differs from the commonest value."""
    values, counts = np.unique(cells, return_counts=True)
    return np.unique(persons[cells != values[counts.argmax()]])


def rests_on_few(inputs: Floats, persons: Codes) -> Flags:
    """For each of the independent inputs: is its coefficient lost if a few people are left out?

    The groups tried are those who differ from an input's mode, and those who weigh most in a coefficient's
    least-squares estimate. Each is tried on every coefficient, since the intercept can be the mean of the
    few whom another input sets apart.
    """
    basis, triangle = np.linalg.qr(inputs / np.abs(inputs).max(axis=0))
    inverse = np.linalg.inv(triangle)
    parts = [np.bincount(persons, (basis @ row) ** 2) for row in inverse]
    variances, few = np.sum(inverse**2, axis=1), min(SURE_HOLDERS - 1, len(parts[0]))
    groups: list[Codes] = [np.argpartition(own, -few)[-few:].copy() for own in parts]
    groups += [people for cells in inputs.T if 0 < len(people := off_mode(cells, persons)) <= few]
    lost = np.zeros(len(inverse), bool)
    for people in groups:
        # By Woodbury's identity. A leverage of 1 is a direction that nobody else informs.
        sizes, directions = np.linalg.svd(basis[np.isin(persons, people)], full_matrices=False)[1:]
        added = (inverse @ directions.T) ** 2 @ (sizes**2 / (1 - sizes**2).clip(min=1e-14))
        lost |= variances + added > MOST_INFLATION * variances
    return lost
