"""Keeping predicted numbers among those that the target takes, so that no income is predicted below 0."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from privgrain.learn.target import Target
from privgrain.table.sets import Floats

ROUNDS = 50


@dataclass(frozen=True)
class TargetRange:
    low: float
    high: float
    shift: float
    """It is added first, so that clipping leaves the mean prediction of the training rows as it was."""

    @classmethod
    def fit(cls, predicted: Floats, target: Target) -> Self:
        low, high, shift = float(target.values.min()), float(target.values.max()), 0.0
        for _ in range(ROUNDS):
            shift += float(
                np.average(predicted - (predicted + shift).clip(low, high), weights=target.weights)
            )
        return cls(low, high, shift)

    @property
    def decimals(self) -> int:
        """Enough for a millionth of the range, beyond which digits are noise."""
        return max(0, 6 - int(np.floor(np.log10(self.high - self.low or 1))))

    def apply(self, predicted: Floats) -> Floats:
        return (predicted + self.shift).clip(self.low, self.high)
