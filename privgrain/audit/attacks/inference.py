"""The attacker knows a person's other known columns and wants one more.

One guess is what the nearest released row says, among rows that say anything there. Others come from a
linear model and from boosted trees, trained on the release. A guess is right if it allows the true value or,
for a number, if at most one person in forty lies between the two. The risk is the plain difference from the
control: a ratio would explode on a column that is easy to guess.
"""

import numpy as np

from privgrain.audit.align.aligned_column import AlignedColumn
from privgrain.audit.attacks.base import Attack, CannotRun, Finding
from privgrain.audit.attacks.context import AttackContext
from privgrain.audit.attacks.models import linear
from privgrain.audit.attacks.tally import AttackScores, Tally
from privgrain.audit.bounds import Estimate, advantage, worst
from privgrain.table.column import Codes
from privgrain.table.sets import Flags

TOLERANCE = 0.025
NEAREST, LINEAR, TREES = "the nearest row", "a linear model", "boosted trees"
MOST_BOOSTED = 16
"""Trees are slow, so they guess only so many columns of a release that is audited by itself."""


def score(context: AttackContext) -> AttackScores:
    secrets, rows = _secrets(context), context.people.starts[context.targets]
    hits = {(name, NEAREST): right for name, right in _by_nearest_row(context, secrets).items()}
    predictions = {
        LINEAR: linear(context.design, [context.features[p.name] for p in secrets]),
        TREES: [context.prediction(name) for name in boosted_secrets(context)],
    }
    for method, found in predictions.items():
        for prediction in found:
            exact = prediction.secret.aligned.among_people()
            hits[exact.name, method] = _right(exact, prediction.guesses[rows], exact.people[rows])
    return AttackScores(
        {f"{method}:{name}": context.of_targets(right) for (name, method), right in hits.items()}
    )


def judge(tally: Tally) -> Finding:
    estimates = tally.estimates(advantage)
    by_column: dict[str, float] = {}
    by_method: dict[str, float] = {}
    for test, found in estimates.items():
        for risks, key in zip((by_method, by_column), test.split(":", 1), strict=True):
            risks[key] = max(risks.get(key, 0), found.risk)
    column = max(by_column, key=by_column.__getitem__)
    return Finding(worst(list(estimates.values())), column, by_column, by_method=by_method)


def guess_each(context: AttackContext) -> dict[str, Estimate]:
    """Each secret's risk from the nearest row alone, as Anonymeter attacks."""
    hits, members = _by_nearest_row(context, _secrets(context)), context.people.members[context.targets]
    return {name: advantage(right, members, len(hits)) for name, right in hits.items()}


def boosted_secrets(context: AttackContext) -> list[str]:
    """The sensitive columns to train trees for: the target, then a random choice, as time allows."""
    names = [p.name for p in _secrets(context)]
    names = [names[position] for position in context.random("trees").permutation(len(names))]
    first = {context.settings.target, *(outcome.name for outcome in context.outcomes)}
    brief = context.settings.quick or (context.releases > 1 and context.settings.sensitive is None)
    return sorted(names, key=lambda name: name not in first)[: 2 if brief else MOST_BOOSTED]


def _secrets(context: AttackContext) -> list[AlignedColumn]:
    names = [aligned.name for aligned in context.known]
    secrets = [p for p in context.secrets if names != [p.name] and not p.says_nothing[p.rows].all()]
    if not secrets:
        raise CannotRun(
            "the release has no sensitive column to guess from another. Check --sensitive and --qi."
        )
    return secrets


def _by_nearest_row(context: AttackContext, secrets: list[AlignedColumn]) -> dict[str, Flags]:
    names = [aligned.name for aligned in context.known]
    match_weights, rows = context.match_weights, context.people.starts[context.targets]
    limits = np.iinfo(match_weights.table.dtype)
    positions = [names.index(p.name) if p.name in names else None for p in secrets]
    ceilings = [
        np.where(silent, limits.min, limits.max).astype(limits.dtype) if silent.any() else None
        for silent in (p.says_nothing[p.rows] for p in secrets)
    ]
    nearest = np.zeros((len(rows), len(secrets)), dtype=np.int64)
    for target, row in enumerate(rows):
        total, bins = match_weights.total(row), match_weights.bins[row].tolist()
        for secret, (position, ceiling) in enumerate(zip(positions, ceilings, strict=True)):
            evidence = total if position is None else total - match_weights.table[bins[position]]
            nearest[target, secret] = (
                evidence if ceiling is None else np.minimum(evidence, ceiling)
            ).argmax()
    return {
        p.name: _right(p, p.rows[guesses], p.people[rows])
        for p, guesses in zip(secrets, nearest.T, strict=True)
    }


def _right(secret: AlignedColumn, entries: Codes, truth: Codes) -> Flags:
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


ATTACK = Attack.pooling(
    "Guessing a secret",
    "Does the release help someone guess a fact about a person in it, more than about anyone else?",
    score,
    judge,
)
