"""The synthetic people to choose from: those who obey the rules in each row and between visits."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from privgrain.synthesize.sequences.evidence import VisitRule, breakers
from privgrain.synthesize.sequences.model import PeopleModel
from privgrain.table.column import Codes
from privgrain.table.sets import Flags
from privgrain.table.table import Table, concat_tables
from privgrain.table.trajectories import Trajectories, in_sequence

MOST_DRAWS = 5
# Enough of the wanted pool to choose from.
ENOUGH = 0.6
# To discard more of the people with several visits would leave a release of those to whom little happens.
MOST_DISCARDED = 0.5


@dataclass(frozen=True, eq=False)
class Pool:
    table: Table
    drawn: int
    given_up: list[VisitRule]
    """The rules that too few of the model's people obey, however often they are drawn again."""


def drawn_pool(
    model: PeopleModel,
    restored: Callable[[Table, Codes], Table],
    repaired: Callable[[Table], tuple[Table, Flags]],
    rules: Sequence[VisitRule],
    wanted: int,
    random: np.random.Generator,
) -> Pool:
    """`restored` gives the real columns to the model's rows of so numbered people.

    `repaired` mends single rows, and says which are beyond that.
    """
    kept, drawn = list(rules), 0
    parts: list[Table] = []

    def at_fault(plain: Table, visits: Trajectories) -> Flags:
        return _broken(kept, restored(plain, visits.persons), visits)

    while sum(part.people for part in parts) < ENOUGH * wanted and len(parts) < MOST_DRAWS:
        plain, visits = model.draw(wanted, random, at_fault)
        made, unfit = repaired(restored(plain, visits.persons + drawn))
        made = in_sequence(made)
        broken = _broken(kept, made, visits)
        if not parts and visits.any(broken).sum() > MOST_DISCARDED * np.sum(visits.lengths > 1):
            counts = [breakers(rule, made, visits) for rule in kept]
            kept = [rule for rule, count in zip(kept, counts, strict=True) if count <= max(counts) / 2]
            continue
        parts.append(made.take_people(~visits.any(broken | unfit)))
        drawn += wanted
    return Pool(concat_tables(parts), drawn, [rule for rule in rules if rule not in kept])


def _broken(rules: Sequence[VisitRule], table: Table, visits: Trajectories) -> Flags:
    rows = np.zeros(len(table), dtype=bool)
    for rule in rules:
        rows |= rule.broken(table, visits)
    return rows
