"""People whom the release points at more clearly than real people ever point at each other.

A control that is a fifth of the people leaves room for some forty leaked rows to look like luck. But a
release of new people would come no nearer to anyone than real people come to one another, and that is
known from every pair of them. This test needs no control, and it finds a leak of a handful of rows.
"""

from dataclasses import dataclass

import numpy as np

from privgrain.audit.bounds import Excess, excess_at_top
from privgrain.audit.keys import row_keys
from privgrain.audit.scene import Scene

SUSPICIOUS = 0.003
GLARING_FACTOR = 2
MOST_GLARING_BY_CHANCE = 2
"""A real table's few duplicated records can fall, one in the original and one among new rows."""


@dataclass(frozen=True)
class Pointing:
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
    def suspected(self) -> int:
        """How many members are exposed in a way that is unlikely to be chance, but short of proof."""
        return self.members.count if self.members.p_value < SUSPICIOUS else 0


def pointing(scene: Scene) -> Pointing:
    people, chance = scene.people, scene.neighbours.nearness.lead
    lead = np.max([reading.lead for reading in scene.readings], axis=0)
    members, controls = lead[people.members], lead[~people.members]
    released, real = len(scene.release), len(people.persons)
    distinct = row_keys((p.rows for p in scene.known), released).max() + 1
    distinct_real = row_keys((p.people for p in scene.known), real).max() + 1
    # How many times the people's own rows the release amounts to. Each reading is another try.
    size = min(released / real, distinct / distinct_real) * len(scene.readings)
    # Two people who are alike point at each other, so their two scores are one event.
    halves, pairs = np.full(len(chance), 0.5), len(chance) / 2
    odds = size * len(members) / (size * len(controls) + pairs)
    rivals = np.append(controls, chance)
    return Pointing(
        excess_at_top(members, rivals, odds, np.append(np.ones(len(controls)), halves)),
        excess_at_top(controls, chance, size * len(controls) / pairs, halves) if len(controls) else None,
        int(np.sum(members > GLARING_FACTOR * max(rivals.max(), 1))),
    )
