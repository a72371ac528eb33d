"""The attacker knows a person's other known columns and wants one more.

The guess is what the nearest released row says, among rows that say anything there. It is right if the
cell allows the true value or, for a number, if at most one person in forty lies between the two. The risk
is the plain difference from the control: a ratio would explode on a column that is easy to guess.
"""

import numpy as np

from privgrain.audit.attacks.base import Attack, CannotRun, Finding
from privgrain.audit.bounds import Estimate, advantage, worst
from privgrain.audit.pairing import Pairing
from privgrain.audit.scene import Scene
from privgrain.table.column import Codes
from privgrain.table.sets import Flags

TOLERANCE = 0.025


def run(scene: Scene) -> Finding:
    estimates = guess_each(scene)
    risks = {name: estimate.risk for name, estimate in estimates.items()}
    return Finding(worst(list(estimates.values())), max(risks, key=risks.__getitem__), risks)


def guess_each(scene: Scene) -> dict[str, Estimate]:
    names = [pairing.name for pairing in scene.known]
    secrets = [p for p in scene.secrets if names != [p.name] and not p.says_nothing[p.rows].all()]
    if not secrets:
        raise CannotRun(
            "the release has no sensitive column to guess from another. Check --sensitive and --qi."
        )
    closeness, rows = scene.closeness, scene.people.starts[scene.targets]
    limits = np.iinfo(closeness.table.dtype)
    positions = [names.index(p.name) if p.name in names else None for p in secrets]
    ceilings = [
        np.where(silent, limits.min, limits.max).astype(limits.dtype) if silent.any() else None
        for silent in (p.says_nothing[p.rows] for p in secrets)
    ]
    nearest = np.zeros((len(rows), len(secrets)), dtype=np.int64)
    for target, row in enumerate(rows):
        total, bins = closeness.total(row), closeness.bins[row].tolist()
        for secret, (position, ceiling) in enumerate(zip(positions, ceilings, strict=True)):
            evidence = total if position is None else total - closeness.table[bins[position]]
            nearest[target, secret] = (
                evidence if ceiling is None else np.minimum(evidence, ceiling)
            ).argmax()
    members = scene.people.members[scene.targets]
    return {
        p.name: advantage(_right(p, p.rows[guesses], p.people[rows]), members, len(secrets))
        for p, guesses in zip(secrets, nearest.T, strict=True)
    }


def _right(secret: Pairing, entries: Codes, truth: Codes) -> Flags:
    right = secret.allows(entries, truth)
    if not secret.kind.ordered:
        return right
    first, last = (ends[entries] for ends in secret.snapped)
    middle = (secret.below[truth] + secret.below[truth + 1]) / 2
    between = np.maximum(secret.below[first] - middle, middle - secret.below[last + 1])
    # Half of each end's own people count as between, so that the next value up a coarse scale is no hit.
    between += secret.counts[np.clip(truth, first, last)] / (2 * len(secret.people))
    near = ((first <= truth) & (truth <= last)) | (between <= TOLERANCE)
    comparable = (truth < secret.unknown) & (first <= last) & (last < secret.unknown)
    return right | (near & comparable & (secret.listing[entries] < 0))


ATTACK = Attack(
    "Guessing a secret",
    "Does the release help someone guess a fact about a person in it, more than about anyone else?",
    run,
)
