"""Whole rows that a release repeats, beside what chance would repeat."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from privgrain.audit.align.aligned_column import AlignedColumn
from privgrain.audit.align.compatibility import count_compatible
from privgrain.audit.align.duplicate_rows import duplicate_chance
from privgrain.audit.align.people import People
from privgrain.audit.align.rounding import within_rounding
from privgrain.audit.bounds import Estimate, advantage
from privgrain.table.column import Codes
from privgrain.table.row_keys import row_keys
from privgrain.table.sets import Flags


@dataclass(frozen=True)
class RepeatedRows:
    """How many real rows the release repeats, compared on its own columns without identifiers."""

    share: float
    """Of the original's rows, those that the release repeats verbatim or within rounding."""
    exact_share: float
    control_share: float | None
    """Of the control's rows, those that the release repeats: the same figure by chance."""
    repeated_by_control: float | None
    """Of the original's rows, those that the control repeats."""
    excess_low: float
    """A lower bound on the share of members repeated beyond chance."""
    excess_high: float
    """An upper bound on it. Without a control, both are the estimate."""
    is_copy: bool
    """The release has exactly the original's rows, each as many times."""

    def beside(self, excess: Estimate) -> "RepeatedRows":
        """With chance and the excess taken from releases that were made the same way, and had a control."""
        low, high = max(self.excess_low, excess.low), max(self.excess_high, excess.high)
        return replace(self, control_share=excess.control_rate, excess_low=low, excess_high=high)


def repeated_rows(alignments: Sequence[AlignedColumn], people: People) -> RepeatedRows:
    members = people.member_rows
    if not alignments:
        chance = 0.0 if people.control_count else None
        return RepeatedRows(0, 0, chance, chance, 0, 0, False)
    real, released = shared_keys(alignments)
    exact, repeated = repeated_flags(alignments)
    if people.control_count:
        excess = advantage(people.highest(repeated) > 0, people.members)
        low, high = excess.low, excess.high
    else:
        low = high = max(float(repeated.mean()) - duplicate_chance(alignments, people, len(released)), 0)
    return RepeatedRows(
        share=float(repeated[members].mean()),
        exact_share=float(exact[members].mean()),
        control_share=float(repeated[~members].mean()) if people.control_count else None,
        repeated_by_control=float(np.isin(real[members], real[~members]).mean())
        if people.control_count
        else None,
        excess_low=low,
        excess_high=high,
        is_copy=len(alignments) > 1 and np.array_equal(np.sort(real[members]), np.sort(released)),
    )


def repeated_flags(alignments: Sequence[AlignedColumn]) -> tuple[Flags, Flags]:
    """For each real row: does the release repeat it to the last digit, and does it within rounding?"""
    exact = np.isin(*shared_keys(alignments))
    return exact, exact | np.isfinite(count_compatible([_exact_cells(p) for p in alignments]).smallest)


def shared_keys(alignments: Sequence[AlignedColumn]) -> tuple[Codes, Codes]:
    """Keys of the real rows and of the released ones, equal where rows are equal to the last digit."""
    count, cells = len(alignments[0].people), (np.append(p.people, p.same[p.rows]) + 1 for p in alignments)
    keys = row_keys(cells, count + len(alignments[0].rows))
    return keys[:count], keys[count:]


def _exact_cells(aligned: AlignedColumn) -> AlignedColumn:
    """Each released cell as a real code. A set equals a real cell only if that is the very same set."""
    rounded, same = within_rounding(aligned), aligned.same
    first = np.where(aligned.exact, rounded.first, np.maximum(same, 0))
    last = np.where(aligned.exact, rounded.last, same)
    return replace(aligned, first=first, last=last, listing=np.full(len(same), -1), listed=aligned.listed[:0])
