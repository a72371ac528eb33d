"""Is the control fit to be one? If the release was made from it too, even a copy looks safe."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import chdtrc

from privgrain.audit.align.aligned_column import AlignedColumn
from privgrain.audit.align.duplicate_rows import (
    deduplicated_repeat_chance,
    duplicate_counts,
    unique_repeat_chance,
)
from privgrain.audit.align.people import People
from privgrain.audit.attacks.context import AttackContext
from privgrain.audit.bounds import NEAR_CERTAIN_ODDS, Excess, binomial_tail
from privgrain.audit.checks.repeated_rows import shared_keys
from privgrain.errors import InputError, listing
from privgrain.table.row_keys import first_rows, row_keys
from privgrain.table.sets import Missing
from privgrain.table.table import Table

# A refusal stops the audit, so it takes more evidence than a failure does.
_SURE = 1e-6
_REMEDY = "Set a control aside with `privgrain split`, then make the release from the other rows alone."
_DIFFERENT = 0.1
_BANDS = 10


class ControlError(InputError):
    """The control is not independent of the original or of the release."""


def refuse_if_in_original(alignments: Sequence[AlignedColumn], people: People, control: str) -> None:
    """Refuse a control that shares more rows with the original than a random split would give it."""
    keys, duplicates = duplicate_counts(alignments, people)
    rows = first_rows(row_keys([keys, people.persons], len(keys)))
    rows = rows[duplicates[rows] == 2]
    members_in_pair = np.bincount(keys[rows], people.member_rows[rows])[np.unique(keys[rows])]
    straddling, share = int(np.sum(members_in_pair == 1)), float(people.member_rows.mean())
    chance = 2 * share * (1 - share)
    lopsided = _surely_above(straddling, len(members_in_pair), chance)
    # Where rows are few in kind, a control drawn from the original shows by bringing no new one.
    lone = people.member_rows[duplicates == 1]
    nothing_new = lone.all() and share ** len(lone) < _SURE
    if (lopsided and len(people) == len(keys)) or nothing_new:
        count = int(np.sum(np.isin(keys[~people.member_rows], keys[people.member_rows])))
        raise ControlError(
            f"{control}: {count:,} rows of the control are also in the original, which is beyond chance. "
            f"{_REMEDY}"
        )


def refuse_if_near_original(context: AttackContext, control: str) -> None:
    """Refuse a control of altered copies of the original, whose nearest neighbours are nearly all members."""
    people = context.people
    neighbour = people.persons[context.neighbours.nearest_rows.nearest]
    mutual = (neighbour[neighbour] == np.arange(len(people))) & (neighbour > np.arange(len(people)))
    straddling = int(np.sum(people.members[mutual] != people.members[neighbour[mutual]]))
    share = people.member_count / len(people)
    if _surely_above(straddling, int(mutual.sum()), 2 * share * (1 - share)):
        raise ControlError(
            f"{control}: the control's rows are nearer to the original's than chance allows, as altered "
            f"copies would be. {_REMEDY}"
        )


def refuse_if_in_release(
    alignments: Sequence[AlignedColumn], people: People, pointed_at: Excess | None, control: str
) -> None:
    duplicates = duplicate_counts(alignments, people)[1]
    rows = len(alignments[0].rows)
    deduplicated = deduplicated_repeat_chance(alignments, people, rows)
    # A smooth synthesizer repeats more than new people would, so a third of the way to all is let pass.
    allowed = (1 + 2 * (deduplicated or unique_repeat_chance(duplicates, rows))) / 3
    lone = (duplicates == 1) & ~people.member_rows
    real, released = shared_keys(alignments)
    exact = int(np.isin(real[lone], released).sum())
    count = exact if _surely_above(exact, int(lone.sum()), allowed) else 0
    if len(alignments) > 1 and np.array_equal(np.sort(real), np.sort(released)):
        count = people.control_count
    fewest = allowed * people.control_count if deduplicated else 0
    if pointed_at is not None and pointed_at.p_value < _SURE and pointed_at.count > fewest:
        count = max(count, pointed_at.count)
    if count:
        raise ControlError(
            f"{control}: {count:,} people of the control turn up in the release, which is beyond chance. "
            f"The release was made from them, so they cannot show what chance alone gives. {_REMEDY}"
        )


def doubts(context: AttackContext) -> list[str]:
    found = []
    if differing := [p.name for p in context.known if _differs(p, context.people, len(context.known))]:
        found.append(
            f"The control is not from the same population as the original: they differ in "
            f"{listing(differing)}. {_REMEDY}"
        )
    if borrowed := [p.name for p in context.known if _borrows_values(p, context)]:
        found.append(
            f"In {listing(borrowed)} the release shows values that only people of the control hold, far "
            f"beyond chance, as if it had been made from them too. {_REMEDY}"
        )
    return found


def row_for_row(release: Table, people: People) -> list[str]:
    """Doubt a release whose number of rows suggests that it was made from the control too."""
    # A column of nothing but `*` was withheld, which any synthesizer may do.
    shown = [column for column in release if column.entry_count > 1]
    blurred = any(not isinstance(s, Missing) or s.withheld for column in shown for s in column.sets)
    blurred_before = any(not isinstance(s, Missing) or s.withheld for c in people.table for s in c.sets)
    if len(release) != len(people.persons) or not blurred or blurred_before:
        return []
    return [
        "The release has generalized cells, and exactly as many rows as the original and the control "
        f"together, so it seems to have been made from both. {_REMEDY}"
    ]


def _surely_above(count: int, tries: int, chance: float) -> bool:
    return chance < 1 and bool(binomial_tail(count, tries - count, chance / (1 - chance)) < _SURE)


def _differs(aligned: AlignedColumn, people: People, tests: int) -> bool:
    codes = aligned.people[people.starts]
    middles = (aligned.below[:-1] + aligned.below[1:]) / 2
    bands = np.unique((middles * _BANDS).astype(int)[codes], return_inverse=True)[1]
    totals, controls = np.bincount(bands), np.bincount(bands, ~people.members)
    gaps = controls / people.control_count - (totals - controls) / people.member_count
    statistic = np.sum(gaps**2 / totals) * people.control_count * people.member_count
    return bool(np.abs(gaps).sum() / 2 > _DIFFERENT and chdtrc(len(totals) - 1, statistic) < _SURE / tests)


def _borrows_values(aligned: AlignedColumn, context: AttackContext) -> bool:
    people, holders = context.people, aligned.counts[aligned.people]
    lone = (holders == 1) & ~people.member_rows
    written = np.zeros(aligned.unknown + 1, dtype=bool)
    written[aligned.same[aligned.rows][aligned.same[aligned.rows] >= 0]] = True
    count, size = int(written[aligned.people[lone]].sum()), len(aligned.rows) / len(holders)
    pairs = math.ceil(np.sum(holders == 2) / 2)
    odds = 2 * size * float(np.mean(~people.member_rows))
    lopsided = count > NEAR_CERTAIN_ODDS * odds * pairs
    return count > lone.sum() / 3 and lopsided and bool(binomial_tail(count, pairs, odds) < _SURE)
