"""Anonymeter's three attacks (Giomi et al., 2023), each steered round a way in which it understates risk.

Importing this needs the extra `anonymeter`.
"""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pandas as pd
import polars as pl
from anonymeter.evaluators import LinkabilityEvaluator
from anonymeter.evaluators.singling_out_evaluator import (
    multivariate_singling_out_queries,
    univariate_singling_out_queries,
)
from anonymeter.neighbors.mixed_types_kneighbors import MixedTypeKNeighbors
from anonymeter.stats.confidence import residual_success, success_rate

from privgrain.audit.anonymeter.frames import Frames
from privgrain.audit.anonymeter.opinion import MEASURED, NOT_RUN, Opinion
from privgrain.audit.settings import Settings
from privgrain.seeds import generator

NEIGHBOURS = 10
CONFIDENCE = 0.95
FEWEST_QUERIES = 100
QUERY_COLUMNS = 4
MOST_ATTEMPTS = 20_000
MOST_SECRETS = 20
# A guess at a number is right within this share of the column's standard deviation.
TOLERANCE = 0.05


def linkability(frames: Frames, settings: Settings, attacks: int) -> Opinion:
    """The known columns are split at random into two halves, as two other tables might hold them."""
    known, random = frames.among(settings.qi), generator(settings.seed, "Anonymeter's linkability")
    if len(known) < 2 or len(frames.release) <= 2 * NEIGHBOURS:
        needs = f"It needs two known columns, and over {2 * NEIGHBOURS} released rows."
        return Opinion("linkability", NOT_RUN, note=needs)
    first, second = (
        frames.spelled(known[at] for at in half) for half in np.array_split(random.permutation(len(known)), 2)
    )
    attacks = min(attacks, len(frames.original), len(frames.control))
    evaluator = LinkabilityEvaluator(
        frames.original, frames.release, (first, second), attacks, NEIGHBOURS, frames.control
    )
    with _seeded(random), warnings.catch_warnings():
        # Its baseline takes no seed. On a release with no leak, chance decides whether it warns.
        warnings.filterwarnings("ignore", "Attack is as good or worse")
        found = evaluator.evaluate(n_jobs=1).results()
    return _opinion("linkability", found.n_success, found.n_control, attacks)


def singling_out(frames: Frames, settings: Settings, attacks: int) -> Opinion:
    """Anonymeter's singling out, over the queries that it found rather than those it was asked for.

    They are tried on as many distinct members as the control has: on unequal sizes it finds false risk.
    """
    known, random = (
        frames.spelled(frames.among(settings.qi)),
        generator(settings.seed, "Anonymeter's queries"),
    )
    if not known:
        return Opinion("singling_out", NOT_RUN, note="The release has no known column.")
    release, *groups = (f[known].drop_duplicates() for f in (frames.release, frames.original, frames.control))
    size, released = min(map(len, groups)), pl.DataFrame(release)
    samples = [pl.DataFrame(group.sample(size, random_state=random)) for group in groups]
    with _quiet():
        width = min(QUERY_COLUMNS, len(known))
        several = multivariate_singling_out_queries(released, attacks, width, MOST_ATTEMPTS, random)
        if len(several) < FEWEST_QUERIES:
            too_few = f"Anonymeter found only {len(several)} queries, and {FEWEST_QUERIES} are needed."
            return Opinion("singling_out", NOT_RUN, attacks=len(several), note=too_few)
        # Polars gives rare values in no fixed order, so all are taken, sorted, and then sampled.
        single = sorted(
            univariate_singling_out_queries(released, released.height * (released.width + 3), random), key=str
        )
    single = [single[at] for at in random.permutation(len(single))[:attacks]]
    found = []
    for way, queries in {"several columns": several, "one column": single}.items():
        if len(queries) >= FEWEST_QUERIES:
            counts = [query.sum().alias(str(number)) for number, query in enumerate(queries)]
            members, controls = (sample.select(counts).row(0).count(1) for sample in samples)
            found.append(replace(_opinion("singling_out", members, controls, len(queries)), worst=way))
    share = size / len(groups[0])
    note = f"It attacked {share:.0%} of the original, to match the control, and so sees only part of a leak."
    return replace(_worst(found), note=note if share < 0.9 else None)


def inference(frames: Frames, settings: Settings, attacks: int) -> Opinion:
    """The guess is Anonymeter's nearest released row. Its own scoring of numbers is not used.

    That demands equality, which a little noise defeats, or else counts every negative guess as right.
    """
    random, known = generator(settings.seed, "Anonymeter's inference"), frames.among(settings.qi)
    secrets = [name for name in frames.among(settings.sensitive) if set(known) - {name}]
    if not secrets:
        return Opinion("inference", NOT_RUN, note="It needs a known column, and another to guess.")
    attacks, found = min(attacks, len(frames.original), len(frames.control)), []
    people = pd.concat([f.sample(attacks, random_state=random) for f in (frames.original, frames.control)])
    for secret in (secrets[at] for at in sorted(random.permutation(len(secrets))[:MOST_SECRETS])):
        clues = frames.spelled(name for name in known if name != secret)
        nearest = (
            MixedTypeKNeighbors(n_neighbors=1, n_jobs=1).fit(frames.release[clues]).kneighbors(people[clues])
        )
        right = np.ones(len(people), dtype=bool)
        for part in frames.columns[secret]:
            guess, truth = frames.release[part].to_numpy()[nearest[:, 0]], people[part].to_numpy()
            is_number = truth.dtype.kind == "f"
            right &= np.abs(guess - truth) <= TOLERANCE * truth.std() if is_number else guess == truth
        opinion = _opinion("inference", right[:attacks].sum(), right[attacks:].sum(), attacks)
        found.append(replace(opinion, worst=secret))
    note = f"It guessed {MOST_SECRETS} of the {len(secrets)} columns, chosen at random."
    return replace(_worst(found), note=note if len(secrets) > MOST_SECRETS else None)


def _opinion(name: str, members: int, controls: int, attacks: int) -> Opinion:
    rates = (success_rate(attacks, int(count), CONFIDENCE) for count in (members, controls))
    risk = residual_success(*rates).to_risk()
    value, low, high = map(float, (risk.value, *risk.ci))
    return Opinion(
        name, MEASURED, value, low, high, float(members / attacks), float(controls / attacks), attacks
    )


def _worst(found: list[Opinion]) -> Opinion:
    return max(found, key=lambda opinion: (opinion.low, opinion.risk, opinion.high))


@contextmanager
def _seeded(random: np.random.Generator) -> Iterator[None]:
    """Anonymeter samples from NumPy's global state, which is the caller's too."""
    state = np.random.get_state()  # noqa: NPY002
    np.random.seed(random.integers(2**32))  # noqa: NPY002
    try:
        yield
    finally:
        np.random.set_state(state)  # noqa: NPY002


@contextmanager
def _quiet() -> Iterator[None]:
    """It logs that it found few queries, which is reported here instead."""
    logger = logging.getLogger("anonymeter")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        yield
    finally:
        logger.setLevel(level)
