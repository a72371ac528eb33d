"""One case of the study, and the training and test rows that it gives."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from privgrain.anonymize.choices import anonymize
from privgrain.anonymize.distribution import STUDY_DISTRIBUTIONS, Distribution, Pattern, Scenario
from privgrain.errors import InputError, listing
from privgrain.learn.target import Labelled
from privgrain.seeds import generator
from privgrain.table.derive import with_derived_hierarchies

TEST_SHARE = 0.2

GRID_KEYS = tuple(
    f"{distribution}_{scenario}" for distribution in STUDY_DISTRIBUTIONS for scenario in Scenario
)


@dataclass(frozen=True)
class Sides:
    train: Labelled
    test: Labelled

    def by_name(self) -> dict[str, Labelled]:
        return {"train": self.train, "test": self.test}


@dataclass(frozen=True)
class Case:
    distribution: Distribution
    scenario: Scenario
    seed: int = 0
    pattern: Pattern = Pattern.RANDOM
    sample: int | None = None
    """How many of the dataset's rows are split into the two sides. None means all."""

    @classmethod
    def from_key(cls, key: str, seed: int, pattern: Pattern, sample: int | None = None) -> "Case":
        distribution, scenario = key.split("_")
        return cls(Distribution.parse(distribution), Scenario(scenario), seed, pattern, sample)

    @property
    def key(self) -> str:
        return f"{self.distribution}_{self.scenario}"

    @property
    def draw(self) -> str:
        """What tells the cases of one partition apart, as part of a file name."""
        return f"{self.pattern}-{self.seed}" + (f"-sample-{self.sample}" if self.sample else "")

    @property
    def distributions(self) -> dict[str, Distribution]:
        return dict(zip(("train", "test"), self.scenario.sides(self.distribution), strict=True))

    def anonymize(self, truth: Sides) -> Sides:
        """A side's draws do not depend on the scenario, so AnTr and AnBo see the same training rows."""
        sides = {}
        for name, side in truth.by_name().items():
            features = anonymize(
                side.features, self.distributions[name], self.seed, pattern=self.pattern, purpose=name
            )
            sides[name] = replace(side, features=features)
        return Sides(**sides)


def sampled(dataset: Labelled, size: int | None, seed: int) -> Labelled:
    """About `size` rows, with each class at its share. A rare class keeps a row for each side."""
    rows = len(dataset.features)
    if size is None or size >= rows:
        return dataset
    shuffled = generator(seed, "sample").permutation(rows)
    classes = dataset.target.codes[shuffled]
    kept = [
        shuffled[classes == label][: max(2, round(count * size / rows))]
        for label, count in enumerate(dataset.target.entry_counts())
    ]
    return dataset.take(np.sort(np.concatenate(kept)))


def split(dataset: Labelled, seed: int) -> Sides:
    """A fifth of each class is for testing. Hierarchies not given are derived from the training rows."""
    shuffled = generator(seed, "split").permutation(len(dataset.features))
    classes = dataset.target.codes[shuffled]
    for_test = np.zeros(len(shuffled), dtype=bool)
    for label, count in enumerate(dataset.target.entry_counts()):
        for_test[np.flatnonzero(classes == label)[: max(round(count * TEST_SHARE), int(count > 1))]] = True
    train, test = dataset.take(shuffled[~for_test]), dataset.take(shuffled[for_test])
    features = with_derived_hierarchies(train.features)
    return Sides(
        replace(train, features=features),
        replace(test, features=test.features.with_hierarchies(features.hierarchies)),
    )


def choose_cases(
    distributions: Sequence[str],
    scenarios: Sequence[str],
    seeds: Iterable[int],
    pattern: Pattern,
    sample: int | None = None,
) -> list[Case]:
    """The part of the grid that a user named. Naming no distribution, or no scenario, means all."""
    chosen = list(dict.fromkeys(map(Distribution.parse, distributions))) or list(STUDY_DISTRIBUTIONS)
    if foreign := [distribution for distribution in chosen if distribution not in STUDY_DISTRIBUTIONS]:
        raise InputError(
            f"The study has no distribution {listing(foreign)}. Choose among {listing(STUDY_DISTRIBUTIONS)}."
        )
    known = {scenario.lower(): scenario for scenario in Scenario}
    if unknown := [name for name in scenarios if name.lower() not in known]:
        raise InputError(f"There is no scenario {listing(unknown)}. Choose among {listing(Scenario)}.")
    sides = list(dict.fromkeys(known[name.lower()] for name in scenarios)) or list(Scenario)
    return [
        Case(distribution, side, seed, pattern, sample)
        for seed in seeds
        for distribution in chosen
        for side in sides
    ]
