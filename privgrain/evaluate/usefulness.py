"""The verdict on usefulness: what a release can be used for, and what it cannot."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from privgrain.audit.align.column_matching import match_columns
from privgrain.errors import listing
from privgrain.evaluate.analyses.agreement import Agreement
from privgrain.evaluate.analyses.analysis import Analysis
from privgrain.evaluate.analyses.panel import panel, usable_columns
from privgrain.evaluate.differences import Difference, differences
from privgrain.evaluate.following import Following, following
from privgrain.seeds import generator
from privgrain.table.table import Table

GOOD, LIMITED, POOR = VERDICTS = ("good", "limited", "poor")
# The least figure that is good, and the least that is limited. A bootstrap's overlap is about .75.
NAMED_OVERLAP = 0.9, 0.5
PANEL_OVERLAP = 0.7, 0.45
SCORE_KEPT = 0.95, 0.85
SOUND_COLUMNS = 1.0, 0.5
# Fewer people may do what happens to be rare, and missing from the real table.
MANY_BREAKERS = 10
LENGTHS_KEPT = 0.95, 0.85
# A serial correlation differs if it is off by this much, and by so many standard errors.
SERIAL_GAP, SERIAL_ERRORS = 0.05, 1.5
TRIVIAL_SCORE = 0.99
MOST_NAMED_DIFFERENCES = 8


@dataclass(frozen=True)
class Prediction:
    """How well the target is predicted in real rows, by a model of the release and by one of the original."""

    target: str
    measure: str
    score: float
    score_original: float

    @classmethod
    def of(
        cls, target: str | None, measure: str, score: float | None, original: float | None
    ) -> "Prediction | None":
        """None where nothing was measured."""
        return (
            None
            if target is None or score is None or original is None
            else cls(target, measure, score, original)
        )

    @property
    def kept(self) -> float:
        if self.measure == "auc":
            return self.score / max(self.score_original, 0.5)
        return 1 + self.score - max(self.score_original, 0)


@dataclass(frozen=True)
class Use:
    """One thing that a recipient might do with the release."""

    purpose: str
    verdict: str
    reasons: tuple[str, ...]


@dataclass(frozen=True, repr=False)
class Usefulness:
    """Whether a release gives the real table's answers. It has no part in the verdict on risk."""

    uses: tuple[Use, ...]
    analyses: tuple[Agreement, ...]
    """The named ones, and then a panel of random regressions."""
    differences: tuple[Difference, ...]
    warnings: tuple[str, ...]
    following: Following | None = None
    """Given a sequence."""
    weight: str | None = None
    """The column by which the analyses and the differences are weighted."""

    def __repr__(self) -> str:
        return f"<Usefulness: {self.verdict}>"

    @property
    def verdict(self) -> str:
        """`good`, `limited` or `poor`: the worst of its uses."""
        return max((use.verdict for use in self.uses), key=VERDICTS.index)

    @property
    def reasons(self) -> list[str]:
        """What keeps it from being good."""
        return [reason for use in self.uses if use.verdict != GOOD for reason in use.reasons]

    @property
    def summary(self) -> str:
        """What it can and cannot be used for."""
        openings = {GOOD: "Fit for", LIMITED: "Use with care for", POOR: "Not fit for"}
        purposes = {verdict: [u.purpose for u in self.uses if u.verdict == verdict] for verdict in VERDICTS}
        return " ".join(f"{openings[v]}: {'; '.join(found)}." for v, found in purposes.items() if found)

    @property
    def overlap(self) -> float | None:
        """The median over the regressions that nobody named."""
        return median_overlap([found for found in self.analyses if not found.named])

    def to_dict(self) -> dict[str, Any]:
        return {
            "verdict": self.verdict,
            "reasons": self.reasons,
            "analyses": [found.to_dict() for found in self.analyses],
            "overlap": self.overlap,
            "uses": [vars(use) | {"reasons": list(use.reasons)} for use in self.uses],
            "differences": [{"columns": list(d.columns), "sentence": d.sentence} for d in self.differences],
            "warnings": list(self.warnings),
            "weight": self.weight,
            "following": self.following and self.following.to_dict(),
        }


def usefulness(
    release: Table, real: Table, named: Sequence[Analysis], prediction: Prediction | None, seed: int
) -> Usefulness:
    """Judge a release against the `real` table. The `named` analyses are of that table too."""
    release = match_columns(release, real).release
    real = real.with_columns(
        column for column in real if column.kind.learnable or column.name == real.roles.person
    )
    release = release.select([name for name in real.names if name in release])
    found = differences(release, real)
    shared = real.select(release.names)
    # On a narrow table the draw can be a named analysis, which calibration makes agree.
    others = [
        drawn.agreement(release, False)
        for drawn in panel(shared, generator(seed, "verdict's panel"))
        if not any(drawn.formula.same_model(analysis.formula) for analysis in named)
    ]
    own = [analysis.agreement(release, True) for analysis in named]
    followed = following(release, real)
    uses = [
        *map(_named_use, own),
        *_descriptive_uses(found, real),
        *_following_use(followed),
        *_panel_use(others, shared),
        *_prediction_use(prediction),
    ]
    return Usefulness(
        tuple(uses),
        (*own, *others),
        tuple(found),
        tuple(_warnings(release, real, prediction)),
        followed,
        real.roles.weight,
    )


def median_overlap(agreements: Sequence[Agreement]) -> float | None:
    return float(np.median([found.overlap for found in agreements])) if agreements else None


def graded(figure: float, bars: tuple[float, float]) -> str:
    return GOOD if figure >= bars[0] else LIMITED if figure >= bars[1] else POOR


def _named_use(found: Agreement) -> Use:
    verdicts = [graded(found.overlap, NAMED_OVERLAP)]
    reasons = [f"The intervals of {found.formula} overlap the real ones by {found.overlap:.2f}."]
    for change, verdict in (("reversed", POOR), ("lost", LIMITED), ("gained", LIMITED)):
        if terms := [term.term for term in found.changed if term.change == change]:
            verdicts.append(verdict)
            reasons.append(f"Significant effects {change}: {listing(terms)}.")
    if apart := [term.term for term in found.effects if term.overlap < NAMED_OVERLAP[1]]:
        verdicts.append(LIMITED)
        reasons.append(f"Overlap under {NAMED_OVERLAP[1]}: {listing(apart)}.")
    return Use(f"the analysis {found.formula}", max(verdicts, key=VERDICTS.index), tuple(reasons))


def _descriptive_uses(found: Sequence[Difference], real: Table) -> Iterator[Use]:
    def use(size: int, purpose: str, sound: str) -> Use:
        own = [difference for difference in found if len(difference.columns) == size]
        reasons = [difference.sentence for difference in own[:MOST_NAMED_DIFFERENCES]]
        if more := len(own) - len(reasons):
            reasons.append(f"{more:,} more differ; the report lists them.")
        affected = len({name for difference in own for name in difference.columns}) / size
        verdict = graded(1 - affected / max(len(real.columns), 1), SOUND_COLUMNS)
        return Use(purpose, verdict, tuple(reasons or [sound]))

    yield (columns := use(1, "describing single columns", "No column differs beyond sampling noise."))
    purpose = "describing strong relations"
    if columns.verdict == POOR:
        yield Use(purpose, POOR, ("Most columns differ by themselves, so few relations could be compared.",))
    else:
        yield use(2, purpose, "No strong relation among the sound columns differs beyond noise.")


def _following_use(found: Following | None) -> Iterator[Use]:
    if found is None:
        return
    verdicts = [
        graded(1 - found.length_distance, LENGTHS_KEPT),
        POOR if found.unsteady or any(b.people >= MANY_BREAKERS for b in found.broken) else GOOD,
    ]
    verdicts += [LIMITED] * bool(found.broken or found.within or found.mixed)
    reasons = [f"The distribution of the number of visits is off by at most {found.length_distance:.1%}."]
    if found.mixed:
        reasons.append("A visit seems to have several rows, whose kinds could not be compared one by one.")
    if found.unsteady:
        reasons.append(f"Constant for a real person, and not in the release: {listing(found.unsteady)}.")
    faults = [
        *(f"For {b.people:,} of the released people, and no real one, {b.fault}." for b in found.broken),
        *(difference.sentence for difference in found.within),
    ]
    reasons += faults[:MOST_NAMED_DIFFERENCES]
    if len(faults) > MOST_NAMED_DIFFERENCES:
        reasons.append(f"The report lists {len(faults) - MOST_NAMED_DIFFERENCES:,} more such faults.")
    if found.serial:
        far = [
            s
            for s in found.serial
            if s.gap > max(SERIAL_GAP, SERIAL_ERRORS * (1 - s.real**2) / s.people**0.5)
        ]
        verdicts.append(graded(1 - len(far) / len(found.serial), SOUND_COLUMNS))
        reasons += [
            f'From one visit to the next, "{s.column}" has a correlation of {s.released:.2f}, and of '
            f"{s.real:.2f} in the real table."
            for s in sorted(far or found.serial, key=lambda s: -s.gap)[: MOST_NAMED_DIFFERENCES if far else 1]
        ]
        reasons += ["No other column is further off."] * (not far)
    yield Use("following people over time", max(verdicts, key=VERDICTS.index), tuple(reasons))


def _panel_use(agreements: Sequence[Agreement], real: Table) -> Iterator[Use]:
    purpose = "regressions that were not named"
    if (overlap := median_overlap(agreements)) is None:
        yield Use(
            purpose,
            LIMITED,
            ("No random regression could be fitted to the real table, so none was checked.",),
        )
        return
    terms = [term for found in agreements for term in found.effects]
    changed = sum(bool(term.change) for term in terms)
    reasons = [
        f"In {len(agreements)} random regressions the intervals overlap the real ones by a median "
        f"{overlap:.2f}, and {changed} of {len(terms)} effects change in significance."
    ]
    accounted = {*(column.name for column in usable_columns(real)), *real.roles.names}
    if untried := [column.name for column in real if column.name not in accounted]:
        reasons.append(f"None of them could use {listing(untried, MOST_NAMED_DIFFERENCES)}.")
    yield Use(purpose, graded(overlap, PANEL_OVERLAP), tuple(reasons))


def _prediction_use(found: Prediction | None) -> Iterator[Use]:
    if found is not None:
        measure = "AUC" if found.measure == "auc" else "R²"
        scores = f"{found.score:.3f}; from the real rows, {found.score_original:.3f}"
        reason = f'{measure} for "{found.target}": {scores}.'
        yield Use(f'predicting "{found.target}"', graded(found.kept, SCORE_KEPT), (reason,))


def _warnings(release: Table, real: Table, prediction: Prediction | None) -> Iterator[str]:
    if prediction is not None and prediction.score_original >= TRIVIAL_SCORE:
        yield (
            f'"{prediction.target}" is trivially predictable, so its score says little about the release. '
            "Another column may give it away: --drop that one, or choose another target."
        )
    if len(release) > 1.1 * len(real):
        yield (
            f"The release has {len(release) / len(real):.1f} times the real rows and knows no more than they "
            "do. Standard errors computed from it are too small; those here are widened."
        )
