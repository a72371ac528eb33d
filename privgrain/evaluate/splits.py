"""Setting rows aside. Stored results and users' controls rest on these draws, so they must never change."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from privgrain.audit.defaults import CONTROL_SHARE
from privgrain.errors import InputError
from privgrain.learn.target import Labelled
from privgrain.seeds import generator
from privgrain.table.column import Codes
from privgrain.table.derive import with_derived_hierarchies
from privgrain.table.persons import person_codes
from privgrain.table.sets import Flags
from privgrain.table.table import Table

TEST_SHARE = 0.2


@dataclass(frozen=True)
class Sides:
    train: Labelled
    test: Labelled

    def by_name(self) -> dict[str, Labelled]:
        return {"train": self.train, "test": self.test}


def draw(shuffled: Codes, counts: ArrayLike, strata: Codes | None = None) -> Flags:
    """Flag the first `counts` units in the order `shuffled`. With `strata`, there is a count for each."""
    strata = np.zeros(len(shuffled), dtype=np.int32) if strata is None else strata
    drawn = np.zeros(len(shuffled), dtype=bool)
    for stratum, count in enumerate(np.atleast_1d(counts)):
        drawn[shuffled[strata[shuffled] == stratum][:count]] = True
    return drawn


def control_split(
    table: Table, control_share: float = CONTROL_SHARE, *, person: str | None = None, seed: int = 0
) -> tuple[Table, Table]:
    """The original and the control, each in the given row order."""
    in_control = control_rows(table, control_share, person, seed)
    return table.take(~in_control), table.take(in_control)


def control_rows(table: Table, control_share: float, person: str | None, seed: int) -> Flags:
    """The rows of a simple random sample of people."""
    if not 0 < control_share < 1:
        raise InputError(f"--control-share is {control_share}. Give a share between 0 and 1, such as 0.2.")
    persons = np.arange(len(table)) if person is None else person_codes(table[person], table.source)
    count = int(persons.max(initial=-1)) + 1
    if count < 2:
        raise InputError(f"{table.source} has fewer than two people, so it cannot be split. Give more rows.")
    shuffled = np.argsort(generator(seed, "split").permutation(count))
    return draw(shuffled, np.clip(round(count * control_share), 1, count - 1))[persons]


def holdout_split(
    table: Table, count: int, target: str | None, random: np.random.Generator
) -> tuple[Table, Table]:
    """The rest, and a simple random sample of `count` people. The rest keeps somebody of every class."""
    shuffled = random.permutation(table.people)
    aside = draw(shuffled[::-1], count)
    if target is not None and not (classes := table[target]).kind.ordered:
        rows = np.argsort(np.argsort(shuffled)[table.persons], kind="stable")
        aside[table.persons[draw(rows, [1] * classes.entry_count, classes.codes)]] = False
    return table.take_people(shuffled[~aside[shuffled]]), table.take_people(shuffled[aside[shuffled]])


def stratified_split(dataset: Labelled, seed: int) -> Sides:
    """A fifth of each class's people are for testing. Hierarchies not given come from the training rows."""
    persons, strata = dataset.strata()
    shuffled = generator(seed, "split").permutation(len(strata))
    counts = [max(round(count * TEST_SHARE), int(count > 1)) for count in np.bincount(strata)]
    rows = np.argsort(np.argsort(shuffled)[persons], kind="stable")
    for_test = draw(shuffled, counts, strata)[persons[rows]]
    train, test = dataset.take(rows[~for_test]), dataset.take(rows[for_test])
    features = with_derived_hierarchies(train.features)
    return Sides(
        replace(train, features=features),
        replace(test, features=test.features.with_hierarchies(features.hierarchies)),
    )


def stratified_sample(dataset: Labelled, size: int | None, seed: int) -> Labelled:
    """About `size` rows, of whole people, with each class at its share. A rare one keeps two people."""
    rows = len(dataset.features)
    if size is None or size >= rows:
        return dataset
    persons, strata = dataset.strata()
    sizes = np.bincount(strata)
    # Where everybody is in one stratum, its training side still needs two people for the inner folds.
    fewest = 2 if np.count_nonzero(sizes) > 1 else 3
    counts = [max(fewest, round(count * size / rows)) for count in sizes]
    return dataset.take(draw(generator(seed, "sample").permutation(len(strata)), counts, strata)[persons])
