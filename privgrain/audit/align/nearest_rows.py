"""One pass of every person over every row: who is nearest to what, and by how much."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from privgrain.audit.align.match_weights import STEPS_PER_NAT, MatchWeights
from privgrain.audit.align.people import People
from privgrain.table.column import Codes
from privgrain.table.sets import Floats


@dataclass(frozen=True, eq=False)
class NearestRows:
    """Each person's best-matching released row. Arrays have an item per person; weights are in nats."""

    best: Floats
    """The evidence of the row that suggests them most."""
    nearest: Codes
    """That row."""
    by_column: Floats
    """Persons × columns: that row's evidence, cell by cell."""
    fit: Floats
    """The evidence of the most telling row that they fit in every cell; -1 if they fit none."""
    lead: Floats
    """How clearly some row points at them and at nobody else; 0 if none does.

    It is their margin over the runner-up, times the share of a perfect fit's margin that this is. So a row
    that is far from everybody points at nobody, and neither does one that two people fit alike.
    """


def scan(match_weights: MatchWeights, people: People, *, among_themselves: bool = False) -> NearestRows:
    """Find each person's nearest row. With `among_themselves`, the rows are those of the other people."""
    perfect, floor = match_weights.perfect, np.iinfo(match_weights.table.dtype).min
    leader = np.zeros(len(perfect), dtype=np.int64)
    leading, second = np.full_like(perfect, floor), np.full_like(perfect, floor)
    best, fit = np.full(len(people), floor), np.full(len(people), -STEPS_PER_NAT)
    nearest, own_row = np.zeros(len(people), dtype=np.int64), people.starts.copy()
    edges = [*people.starts.tolist(), len(people.persons)]
    for person, (start, stop) in enumerate(pairwise(edges)):
        total = None
        for row in range(start, stop):
            evidence = match_weights.total(row)
            if among_themselves:
                evidence[start:stop] = floor
            top = evidence.argmax()
            if evidence[top] > best[person]:
                best[person], nearest[person], own_row[person] = evidence[top], top, row
            total = evidence if total is None else np.maximum(total, evidence)
        assert total is not None
        if len(fitting := (total == perfect).nonzero()[0]):
            fit[person] = perfect[fitting].max()
        ahead = (total > second).nonzero()[0]
        scores, before = total[ahead], leading[ahead]
        leader[ahead[scores > before]] = person
        leading[ahead], second[ahead] = np.maximum(scores, before), np.minimum(scores, before)

    margin = leading.astype(np.float64) - second
    leads = np.where(second > floor, margin**2 / np.maximum(perfect.astype(np.float64) - second, 1), 0)
    lead = np.zeros(len(people))
    np.maximum.at(lead, leader, leads)
    by_column = match_weights.table[match_weights.bins[own_row], nearest[:, None]]
    return NearestRows(
        best / STEPS_PER_NAT, nearest, by_column / STEPS_PER_NAT, fit / STEPS_PER_NAT, lead / STEPS_PER_NAT
    )
