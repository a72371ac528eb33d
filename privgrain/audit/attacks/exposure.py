"""Each person's own risk of being known as a member, from many releases with and without them.

A person's *effect* is how much higher an attack scores them when they are a member, in standard deviations
of their own score. A few releases make it noisy: among thousands of people, some look exposed by chance.
So it is shrunk, set beside what chance gives, and believed only if fresh releases show it again.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri, stdtrit

from privgrain.audit.attacks.tally import PRIOR_RELEASES, Tally
from privgrain.table.column import Codes
from privgrain.table.sets import Flags, Floats

SHUFFLES = 20
# A suspect's effect is one that chance gives to at most this share of the people who reach it.
FALSE_DISCOVERIES = 0.1
CONFIRMING_ERROR = 0.05


@dataclass(frozen=True, eq=False)
class Suspects:
    persons: Codes
    tests: tuple[str, ...]
    """The way of attacking that did best on each."""
    highest: float
    highest_by_chance: float
    """The worst person's risk as measured, and as it comes out when everybody is equally exposed."""
    highest_shrunk: float


def find_suspects(tally: Tally, random: np.random.Generator) -> Suspects:
    """The people whose shrunk risk is over the limit. The unusual tenth are compared with each other."""
    names, members = list(tally.by_test), tally.members
    scores = np.array(list(tally.by_test.values()))
    measured = _effects(scores, members)
    typical = measured.mean(axis=1, keepdims=True)
    # With the typical gain taken out and who was a member when shuffled, only noise is left.
    gains = _gaps(scores, members).mean(axis=1)
    level = scores - gains[:, None, None] * members
    shuffled = (members[:, random.permutation(members.shape[1])] for _ in range(SHUFFLES))
    by_chance = np.array([(_effects(level, labels) + typical).max(axis=0) for labels in shuffled])

    effects, usual = measured.max(axis=0), typical.max()
    shrunk, false_share = np.zeros((2, len(effects)))
    for group in map(np.flatnonzero, (tally.subgroups.unusual, ~tally.subgroups.unusual)):
        ranked, noise = group[np.argsort(effects[group])], np.sort(by_chance[:, group], axis=1)
        # The winner's curse: whoever ranks so high has had about the luck that chance gives that rank.
        luck = np.quantile(noise, 1 - FALSE_DISCOVERIES, axis=0) - usual
        shrunk[ranked] = as_risk(np.maximum(effects[ranked] - luck, usual))
        expected = (_reaching(noise.ravel(), effects[ranked]) + 1) / (SHUFFLES + 1)
        false_share[ranked] = expected / _reaching(effects[ranked], effects[ranked])
    persons = np.flatnonzero((false_share <= FALSE_DISCOVERIES) & (shrunk > tally.max_risk))
    return Suspects(
        persons,
        tuple(names[best] for best in measured[:, persons].argmax(axis=0)),
        float(as_risk(effects.max())),
        float(as_risk(np.median(by_chance.max(axis=1)))),
        float(shrunk.max()),
    )


def confirming_subsets(subsets: Flags, suspects: Suspects, random: np.random.Generator) -> Flags:
    """The subsets with each suspect in half of them, which measures their effect best."""
    subsets, half = subsets.copy(), np.arange(len(subsets)) % 2 == 0
    subsets[:, suspects.persons] = random.permuted(np.tile(half[:, None], len(suspects.persons)), axis=0)
    return subsets


def confirmed(suspects: Suspects, fresh: Tally) -> Codes:
    """Those whose risk is over the limit on fresh releases too, by the one test that accused them."""
    releases, exposed = len(fresh.members), []
    margin = -stdtrit(releases - 2 + PRIOR_RELEASES, CONFIRMING_ERROR) * 2 / np.sqrt(releases)
    effects = {
        test: _effects(fresh.by_test[test][None], fresh.members)[0]
        for test in set(suspects.tests) & set(fresh.by_test)
    }
    for person, test in zip(suspects.persons, suspects.tests, strict=True):
        if test not in effects or effects[test][person] - margin > 2 * ndtri((1 + fresh.max_risk) / 2):
            exposed.append(person)
    return np.array(exposed, dtype=int)


def as_risk(effect: Floats) -> Floats:
    """The advantage of an attacker who tells two normal distributions so far apart."""
    return np.maximum(2 * ndtr(effect / 2) - 1, 0)


def _gaps(scores: Floats, members: Flags) -> Floats:
    """Tests × people: a person's mean score as a member, minus their mean score in the control."""
    weights = members / members.sum(axis=0) - ~members / (~members).sum(axis=0)
    return np.einsum("trp,rp->tp", scores, weights)


def _effects(scores: Floats, members: Flags) -> Floats:
    gaps, releases = _gaps(scores, members), len(members)
    explained = gaps**2 * members.var(axis=0)
    squares = releases * np.maximum(scores.var(axis=1) - explained, 0)
    everybody = squares.mean(axis=1, keepdims=True) / (releases - 2)
    variance = (squares + PRIOR_RELEASES * everybody) / (releases - 2 + PRIOR_RELEASES)
    return gaps / np.sqrt(np.maximum(variance, 1e-12))


def _reaching(values: Floats, bars: Floats) -> Codes:
    """How many of the values are at least each bar."""
    return len(values) - np.searchsorted(np.sort(values), bars)
