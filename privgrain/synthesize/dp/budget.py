"""The privacy budget, and the noisy counts that spend it. OpenDP draws all noise, from system entropy."""

from dataclasses import dataclass

import numpy as np
import opendp.prelude as dp

from privgrain.table.column import Codes
from privgrain.table.sets import Floats

dp.enable_features("contrib")

# OpenDP rounds each loss upwards, so plans leave it a little room.
ROOM = 1 - 1e-6


@dataclass
class PrivacyBudget:
    """What is left to spend, in approximate zero-concentrated DP, for tables that differ by one row."""

    rho: float
    delta: float

    @classmethod
    def of(cls, epsilon: float, delta: float) -> "PrivacyBudget":
        """Half of δ goes to the conversion from ρ, and half to finding categories."""

        def converted(scale: float) -> dp.Measurement:
            return dp.c.make_fix_delta(dp.c.make_zCDP_to_approxDP(_gaussian(scale)), delta / 2)

        bounds = noise_for(epsilon), 1 + 20 / epsilon
        scale = dp.binary_search(lambda s: converted(s).map(1)[0] <= epsilon, bounds)
        return cls(_gaussian(scale).map(1) * ROOM, delta / 2 * ROOM)

    def spend(self, rho: float, delta: float = 0.0) -> None:
        """Call it with OpenDP's own figure for a measurement, before running that."""
        if rho > self.rho or delta > self.delta:
            raise RuntimeError("A measurement would overspend the privacy budget.")
        self.rho, self.delta = self.rho - rho, self.delta - delta

    def histogram(self, cells: Codes, size: int, noise: float) -> Floats:
        """Counts of cells 0 to `size` - 1. Each row is in one cell."""
        measurement = _gaussian(noise)
        self.spend(measurement.map(1))
        return np.array(measurement(np.bincount(cells, minlength=size).tolist()), dtype=float)

    def frequent(self, cells: Codes, noise: float, delta: float) -> dict[int, int]:
        """The cells whose noisy count is so high that one person alone would not have brought them up."""
        space = (
            dp.map_domain(dp.atom_domain(T="i64"), dp.atom_domain(T="i64")),
            dp.l02inf_distance(dp.absolute_distance(T="i64")),
        )

        def made(threshold: float) -> dp.Measurement:
            return dp.m.make_gaussian_threshold(*space, noise, int(threshold))

        bounds = (2, int(40 * noise) + 10)
        threshold = dp.binary_search(lambda t: made(t).map((1, 1, 1))[1] <= delta, bounds, T=int)
        self.spend(*made(threshold).map((1, 1, 1)))
        # OpenDP's δ leaves out a count that lands on the threshold itself, which it does release
        # (https://github.com/opendp/opendp/issues/2922). So its δ holds for the next threshold up.
        measurement = made(threshold + 1)
        keys, counts = np.unique(cells, return_counts=True)
        return measurement(dict(zip(keys.tolist(), counts.tolist(), strict=True)))

    def highest(self, scores: list[int], rho: float) -> int:
        """The position of a high score. One row must move each score by at most 1."""
        space = dp.vector_domain(dp.atom_domain(T="i64")), dp.linf_distance(T="i64")
        measurement = dp.m.make_noisy_max(*space, dp.zero_concentrated_divergence(), noise_for(rho))
        self.spend(measurement.map(1))
        return int(measurement(scores))


def noise_for(rho: float) -> float:
    """The standard deviation at which one histogram costs this much."""
    return float(np.sqrt(0.5 / rho))


def _gaussian(scale: float) -> dp.Measurement:
    return dp.m.make_gaussian(dp.vector_domain(dp.atom_domain(T="i64")), dp.l2_distance(T="i64"), scale)
