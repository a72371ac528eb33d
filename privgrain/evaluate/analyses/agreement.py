"""How far an analysis of a release agrees with the same analysis of the real table."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from privgrain.evaluate.analyses.design import INTERCEPT
from privgrain.evaluate.analyses.survival import Curve

Z = 1.96
# An effect is at the margin of significance if both its z scores are this close to the bar.
MARGIN = 0.5


@dataclass(frozen=True)
class Coefficient:
    term: str
    real: float
    real_error: float
    released: float | None
    """None where the release does not give it."""
    released_error: float | None

    @property
    def overlap(self) -> float:
        """The mean share that the two 95% intervals have in common (Karr and others, 2006)."""
        if self.released is None or not self.released_error:
            return 0.0
        ours, theirs = Z * self.released_error, Z * self.real_error
        common = min(self.real + theirs, self.released + ours) - max(self.real - theirs, self.released - ours)
        return max(0.0, common / (4 * ours) + common / (4 * theirs))

    @property
    def change(self) -> str | None:
        """`gained`, `lost` or `reversed`, if that befell a significant effect other than at the margin."""
        real = self.real / self.real_error
        released = self.released / self.released_error if self.released and self.released_error else 0.0
        if self.term == INTERCEPT or max(abs(abs(real) - Z), abs(released * np.sign(real) - Z)) < MARGIN:
            return None
        if min(abs(real), abs(released)) > Z:
            return "reversed" if real * released < 0 else None
        return "lost" if abs(real) > Z else "gained" if abs(released) > Z else None


@dataclass(frozen=True)
class Agreement:
    formula: str
    named: bool
    model: str
    """`linear`, `logistic` or `cox`."""
    event: str | None
    """What the coefficients are the log odds or log hazards of, such as `died = 1`."""
    terms: tuple[Coefficient, ...]
    curves: tuple[Curve, ...] = ()

    @property
    def effects(self) -> list[Coefficient]:
        return [term for term in self.terms if term.term != INTERCEPT] or list(self.terms)

    @property
    def overlap(self) -> float:
        return float(np.mean([term.overlap for term in self.effects]))

    @property
    def changed(self) -> list[Coefficient]:
        return [term for term in self.terms if term.change]

    def to_dict(self) -> dict[str, Any]:
        terms = [vars(term) | {"overlap": term.overlap, "change": term.change} for term in self.terms]
        described = {name: getattr(self, name) for name in ("formula", "named", "model", "event", "overlap")}
        return described | {"terms": terms}
