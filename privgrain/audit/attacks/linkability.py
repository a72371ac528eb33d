"""The attacker holds two lists, each with half of the known columns, and wants to join them by person.

Each half of a person's row is looked up in the release. The halves are linked when their ten nearest rows
have one in common. The risk is Anonymeter's (Giomi et al., 2023): the members' gain over the control, as a
share of what there was left to gain. Where the halves are so alike that ten rows link nearly everyone,
that says little, so the single nearest row is tried too.
"""

from collections.abc import Sequence

import numpy as np

from privgrain.audit.align.match_weights import Weights
from privgrain.audit.attacks.base import Attack, CannotRun, Finding
from privgrain.audit.attacks.context import AttackContext
from privgrain.audit.attacks.tally import AttackScores, Tally
from privgrain.audit.bounds import Estimate, relative_advantage, worst
from privgrain.table.column import Codes
from privgrain.table.sets import Flags

NEIGHBOURS = 10


def score(context: AttackContext) -> AttackScores:
    if len(context.known) < 2:
        raise CannotRun("it needs two known columns in the release. Name more with --qi.")
    many, one = map(context.of_targets, _linked(context, *_halves(context)))
    return AttackScores({f"the {NEIGHBOURS} nearest rows": many, "the nearest row": one})


def judge(tally: Tally) -> Finding:
    estimates = tally.estimates(relative_advantage)
    return Finding(worst(list(estimates.values())), max(estimates, key=lambda how: estimates[how].risk))


def link(context: AttackContext, left: Sequence[int], right: Sequence[int]) -> dict[int, Estimate]:
    """The risk by the number of neighbours. `left` and `right` are positions among the known columns."""
    members, linked = context.people.members[context.targets], _linked(context, left, right)
    return {n: relative_advantage(hits, members, 2) for n, hits in zip((NEIGHBOURS, 1), linked, strict=True)}


def _linked(context: AttackContext, left: Sequence[int], right: Sequence[int]) -> Flags:
    """For each target: are the halves linked by their ten nearest rows, and by the nearest?"""
    match_weights, rows = context.match_weights, context.people.starts[context.targets]
    halves = np.array(left), np.array(right)
    linked = np.zeros((2, len(rows)), dtype=bool)
    for target, row in enumerate(rows):
        first, second = (_nearest(match_weights.total(row, half)).tolist() for half in halves)
        linked[:, target] = not set(first).isdisjoint(second), first[0] == second[0]
    return linked


def _halves(context: AttackContext) -> tuple[list[int], list[int]]:
    """Halves that say about as much as each other, since the weaker one limits the attack."""
    telling = [-np.log(np.maximum(p.shares[p.rows], 1 / len(p.people))).mean() for p in context.known]
    halves: tuple[list[int], list[int]] = [], []
    for column in np.argsort(telling, kind="stable")[::-1].tolist():
        min(halves, key=lambda half: (sum(telling[c] for c in half), len(half))).append(column)
    return halves


def _nearest(evidence: Weights) -> Codes:
    # The best rows of ten stretches give a floor that few rows reach, which spares sorting them all.
    stretches = evidence[: len(evidence) // NEIGHBOURS * NEIGHBOURS].reshape(NEIGHBOURS, -1)
    rows = (evidence >= stretches.max(axis=1).min()).nonzero()[0]
    return rows[np.argsort(-evidence[rows], kind="stable")[:NEIGHBOURS]]


ATTACK = Attack.pooling(
    "Linking records",
    "Can someone who holds two separate lists about a person use the release to join them?",
    score,
    judge,
)
