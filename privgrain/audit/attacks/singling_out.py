"""The attacker writes down descriptions, taken from released rows, hoping that each fits one real person.

A description is a single cell, three cells or the whole row, each read as the set of values that it
allows. Anonymeter counts the descriptions that succeed, which depends on how many people there are, so it
sees risk in a smaller control. Here the people are counted, and all of them are in one pool.
"""

from dataclasses import replace

import numpy as np

from privgrain.audit.align.aligned_column import AlignedColumn
from privgrain.audit.align.compatibility import count_compatible
from privgrain.audit.attacks.base import Attack, Finding
from privgrain.audit.attacks.context import AttackContext
from privgrain.audit.attacks.tally import AttackScores, Tally
from privgrain.audit.bounds import advantage, worst
from privgrain.table.sets import Floats

CELLS = 3
_DRAWS = 8


def score(context: AttackContext) -> AttackScores:
    known, random = list(context.known), context.random("singling out")
    descriptions = {f'"{aligned.name}" alone': [aligned] for aligned in known}
    if len(known) > CELLS:
        for _ in range(_DRAWS):
            chosen = [known[c] for c in np.sort(random.choice(len(known), CELLS, replace=False))]
            descriptions[", ".join(f'"{p.name}"' for p in chosen) + " together"] = chosen
    descriptions["the whole row"] = known
    descriptions["the whole row, each number taken as the nearest real one"] = [
        replace(p, first=p.snapped[0], last=p.snapped[1]) for p in known
    ]
    hits = {name: _singled_out(context, alignments) for name, alignments in descriptions.items()}
    return AttackScores(hits, dict.fromkeys((aligned.name for aligned in known), 0.0))


def judge(tally: Tally) -> Finding:
    estimates = tally.estimates(advantage)
    alone = {name: estimates[f'"{name}" alone'].risk for name in tally.by_column}
    return Finding(worst(list(estimates.values())), max(estimates, key=lambda n: estimates[n].risk), alone)


def _singled_out(context: AttackContext, alignments: list[AlignedColumn]) -> Floats:
    people = context.people
    persons = people.persons if len(people) < len(people.persons) else None
    return people.highest(count_compatible(alignments, persons=persons).smallest == 1)


ATTACK = Attack.pooling(
    "Singling out",
    "Does the release give descriptions that fit exactly one real person?",
    score,
    judge,
)
