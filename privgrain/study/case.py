"""One case of the study, and the training and test rows that it gives."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from privgrain.anonymize.choices import anonymize
from privgrain.anonymize.distribution import STUDY_DISTRIBUTIONS, Distribution, Pattern, Scenario
from privgrain.errors import InputError, listing
from privgrain.evaluate.splits import Sides

GRID_KEYS = tuple(
    f"{distribution}_{scenario}" for distribution in STUDY_DISTRIBUTIONS for scenario in Scenario
)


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


def is_case_key(key: str) -> bool:
    try:
        return Case.from_key(key, 0, Pattern.RANDOM).key == key
    except ValueError:
        return False


def choose_cases(
    distributions: Sequence[str],
    scenarios: Sequence[str],
    seeds: Iterable[int],
    pattern: Pattern,
    sample: int | None = None,
) -> list[Case]:
    """The cases that a user named. Naming no distribution, or no scenario, means all of the paper's."""
    chosen = list(dict.fromkeys(map(Distribution.parse, distributions))) or list(STUDY_DISTRIBUTIONS)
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
