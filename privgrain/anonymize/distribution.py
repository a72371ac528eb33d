"""How many cells people give exactly, generalize or withhold, and on which side of a split."""

import re
from dataclasses import dataclass
from enum import StrEnum

from privgrain.errors import InputError, listing


@dataclass(frozen=True)
class Distribution:
    """Percentages of original, generalized and missing cells."""

    original: float
    generalized: float
    missing: float

    @classmethod
    def parse(cls, text: str) -> "Distribution":
        """Read `33-33-34`. The untouched table may also be written `1-0-0`."""
        if text.strip() == "1-0-0":
            return UNTOUCHED
        parts = re.split(r"[-/,:]", text.strip())
        if len(parts) == 3 and all(re.fullmatch(r"\s*[0-9]+(\.[0-9]+)?\s*", part) for part in parts):
            shares = [float(part) for part in parts]
            if abs(sum(shares) - 100) < 1e-6:
                return cls(*shares)
        raise InputError(
            f'"{text}" is not a distribution. Give the percentages of original, generalized and missing '
            "cells, which sum to 100, such as 33-33-34."
        )

    def __str__(self) -> str:
        return "1-0-0" if self == UNTOUCHED else f"{self.original:g}-{self.generalized:g}-{self.missing:g}"

    def quotas(self, cells: int) -> tuple[int, int, int]:
        """So many of `cells` stay, are generalized and go missing."""
        original = int(cells * self.original / 100)
        generalized = int(cells * self.generalized / 100) if self.missing else cells - original
        return original, generalized, cells - original - generalized


UNTOUCHED = Distribution(100, 0, 0)

STUDY_DISTRIBUTIONS = tuple(
    map(Distribution.parse, ["1-0-0", "66-17-17", "66-0-34", "33-33-34", "33-0-67", "0-66-34"])
)


class Scenario(StrEnum):
    """Which side is anonymized: training, test or both."""

    TRAIN = "AnTr"
    TEST = "AnTe"
    BOTH = "AnBo"

    def sides(self, distribution: Distribution) -> tuple[Distribution, Distribution]:
        """The distribution of the training rows and of the test rows."""
        return (
            UNTOUCHED if self is Scenario.TEST else distribution,
            UNTOUCHED if self is Scenario.TRAIN else distribution,
        )


class Pattern(StrEnum):
    """Which cells people choose to blur. Each column's shares are the same under every pattern."""

    RANDOM = "random"
    CAUTIOUS = "cautious"
    UNUSUAL = "unusual"

    @classmethod
    def parse(cls, text: str) -> "Pattern":
        if text not in tuple(cls):
            raise InputError(f'There is no pattern "{text}". Choose among {listing(cls)}.')
        return cls(text)
