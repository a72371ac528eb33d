"""People whom the release points at more clearly than real people ever point at each other.

A control that is a fifth of the people leaves room for some forty leaked rows to look like luck. But a
release of new people would come no nearer to anyone than real people come to one another, and that is
known from every pair of them. This test needs no control, and it finds a leak of a handful of rows.
"""

from dataclasses import dataclass

import numpy as np

from privgrain.audit.align.duplicate_rows import deduplicated_repeat_chance
from privgrain.audit.attacks.context import AttackContext
from privgrain.audit.bounds import Excess, excess_at_top
from privgrain.table.row_keys import row_keys

_BASELINE = "real people match each other"
_FAINT = 1.0
SUSPICIOUS = 0.003
GLARING_FACTOR = 2
MOST_GLARING_BY_CHANCE = 3
"""A real table's few duplicated records can each fall half in the original, half among new rows. However
many it has, four do so with none left among the real people in about one split of a hundred at most."""


@dataclass(frozen=True)
class CloseMatches:
    members: Excess
    controls: Excess | None
    """The same test on the control, which a release that was made without it cannot meet."""
    glaring: int
    """Members pointed at twice as clearly as anybody is by chance."""

    @property
    def count(self) -> int:
        """How many members are exposed beyond chance."""
        glaring = self.glaring if self.glaring > MOST_GLARING_BY_CHANCE else 0
        return max(self.members.count if self.members.beyond_chance else 0, glaring)

    @property
    def failures(self) -> list[str]:
        reason = f"Released rows match {self.count:,} of the people far more closely than {_BASELINE}."
        return [reason] if self.count else []

    @property
    def doubts(self) -> list[str]:
        """A reason to withhold a pass, where the matches are unlikely to be chance but short of proof."""
        reason = (
            f"Released rows match {self.members.count:,} of the people more closely than {_BASELINE}. "
            "That is unlikely to be chance: look for real rows in the release."
        )
        return [reason] if self.members.p_value < SUSPICIOUS else []


def close_matches(context: AttackContext) -> CloseMatches:
    people, chance = context.people, context.neighbours.nearest_rows.lead
    lead = np.max([reading.lead for reading in context.readings], axis=0)
    members, controls = lead[people.members], lead[~people.members]
    released, real = len(context.release), len(people.persons)
    distinct = row_keys((p.rows for p in context.known), released).max() + 1
    distinct_real = row_keys((p.people for p in context.known), real).max() + 1
    # How many times the people's own rows the release amounts to. Each reading is another try.
    size = min(released / real, distinct / distinct_real) * len(context.readings)
    # Two people who are alike point at each other, so their two scores are one event.
    halves, pairs = np.full(len(chance), 0.5), len(chance) / 2
    odds = size * len(members) / (size * len(controls) + pairs)
    rivals = np.append(controls, chance)
    weights = np.append(np.ones(len(controls)), halves)
    on_members = excess_at_top(members[members >= _FAINT], rivals, odds, weights)
    if deduplicated_repeat_chance(context.known, people, released):
        # With duplicates removed, real people understate chance. Only a leak of many rows can be told.
        on_members = on_members if on_members.count > len(members) / 2 else Excess(0, odds, 1.0)
    on_controls = None
    if len(controls):
        on_controls = excess_at_top(
            controls[controls >= _FAINT], chance, size * len(controls) / pairs, halves
        )
    return CloseMatches(
        on_members, on_controls, int(np.sum(members > GLARING_FACTOR * max(rivals.max(), _FAINT)))
    )
