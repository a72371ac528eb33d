"""Values that single people out, published beside other cells that are true of those people.

It needs no control, and ignores what the attacker is said to know. A released row with a value that one
person alone holds is compared with that person, and with a decoy: the holder of the next value. An invented
row, which has the value by chance, is as like the one as the other.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from privgrain.audit.align.aligned_column import AlignedColumn
from privgrain.audit.align.people import People
from privgrain.audit.bounds import BEYOND_CHANCE, binomial_tail
from privgrain.errors import listing
from privgrain.seeds import generator
from privgrain.table.column import Codes
from privgrain.table.repeated_people import PersonKey, person_keys
from privgrain.table.row_keys import first_rows, row_hashes, row_keys
from privgrain.table.sets import Flags, Floats

_TIMES_CHANCE = 3
_MOST_COMPARED = 1_000


@dataclass(frozen=True)
class SinglingColumn:
    column: str
    people: int
    """How many people's own values the column shows. Some may be there by chance."""


class PersonalValues:
    """The check for values that single people out. One instance serves any number of releases."""

    def __init__(self, people: People, allowed: Sequence[str] = (), weight: str | None = None) -> None:
        self._allowed, self._weight = allowed, weight
        self._rows = np.flatnonzero(people.member_rows)
        self._persons = people.persons[self._rows]
        self._several_rows = len(people.persons) > len(people)
        # One person's many rows make a value look common. No schema and no --drop excuses these columns.
        one_each = people.table.take(people.starts) if self._several_rows else people.table
        self._keys = {key.column: key for key in person_keys(one_each)}

    def check(self, alignments: Sequence[AlignedColumn]) -> tuple[list[str], list[str]]:
        """Why the release fails, and what to warn of."""
        failures, warnings = [], []
        if failing := self.exposures(alignments):
            remedy = (
                "Weights can be neither dropped nor blurred: choose a synthesizer that replaces every row, "
                "or round them first."
                if self._weight in [e.column for e in failing]
                else "Leave each such column out with --drop, or have it blurred by naming it in --qi; if "
                "people have several rows, give --person."
            )
            failures.append(
                f"In {listing(e.column for e in failing)} the release shows values that single people out "
                f"(up to {max(e.people for e in failing):,} people), beside other cells that are true of "
                f"them. {remedy} To publish one as it is, name it with --allow."
            )
        if allowed := [aligned.name for aligned in alignments if aligned.name in self._allowed]:
            warnings.append(
                f"By --allow, {listing(allowed)} may show record numbers, or other values that single people "
                "out, beside their true values. Whoever knows such a value can find that person's row."
            )
        return failures, warnings

    def exposures(self, alignments: Sequence[AlignedColumn]) -> list[SinglingColumn]:
        tested = [aligned for aligned in alignments if aligned.name not in self._allowed]
        if not tested:
            return []
        cells = ((p.first.astype(np.int64) * (p.unknown + 2) + p.last)[p.rows] for p in alignments)
        order = np.argsort(row_hashes(cells, len(tested[0].rows)))
        return [found for aligned in tested if (found := self._exposure(aligned, alignments, order))]

    def _exposure(
        self, aligned: AlignedColumn, alignments: Sequence[AlignedColumn], order: Codes
    ) -> SinglingColumn | None:
        """The released rows are taken in `order`, so that the file's own order makes no difference."""
        key, random = self._keys.get(aligned.name), generator(0, "personal values")
        rows = self._holding_rows(aligned)
        codes = aligned.people[rows]
        holders = np.bincount(codes, minlength=aligned.unknown + 1)
        if len(held := np.flatnonzero(holders)) < 2:
            return None
        holder = np.zeros(len(holders), dtype=np.int64)
        holder[codes] = rows

        def decoys(values: Codes) -> Codes:
            """Either neighbour, so that a trend in another column favours neither side."""
            places = np.searchsorted(held, values) + random.choice([-1, 1], len(values))
            return holder[held[np.where(places == len(held), len(held) - 2, np.abs(places))]]

        shown = np.where(aligned.first == aligned.last, aligned.first, aligned.unknown)[aligned.rows]
        filled = int(np.sum(aligned.exact[aligned.rows] | (shown < aligned.unknown)))
        released = order[(holders[shown] > 0 if key else holders[shown] == 1)[order]]
        if not key:
            # Rows with one value may be copies of each other, and so count once.
            released = released[first_rows(shown[released])]
        if not (count := len(released)):
            return None
        people = len(np.unique(shown[released]))
        released = random.permutation(released)[:_MOST_COMPARED]
        values, others = shown[released], _witnesses(aligned, alignments, key)
        leads = _leads(others, released, holder[values], decoys(values))
        wins, losses = np.sum(leads > 0, axis=1), np.sum(leads < 0, axis=1).astype(float)
        if not key and _beyond_chance(wins, losses, _TIMES_CHANCE):
            # Where equal values bring other equal cells, new people win too: as real people do on each other.
            duplicates = rows[(holders[codes] == 2) & (holder[codes] != rows)]
            sample = random.permutation(duplicates)[:_MOST_COMPARED]
            mates = aligned.people[sample]
            twin_leads = _leads([p.among_people() for p in others], sample, holder[mates], decoys(mates))
            scale = 2 * len(duplicates) / max(len(sample), 1) * filled / len(rows)
            losses += np.clip(np.sign(twin_leads).sum(axis=1) * scale / count, 0, 1) * len(released)
        if not _beyond_chance(wins, losses, 1 if key else _TIMES_CHANCE):
            return None
        return SinglingColumn(aligned.name, people)

    def _holding_rows(self, aligned: AlignedColumn) -> Codes:
        """Members' rows that have a value: one for each person and value."""
        codes = aligned.people[self._rows]
        kept: Flags = codes < aligned.unknown
        if not self._several_rows:
            return self._rows[kept]
        return self._rows[kept][first_rows(row_keys([codes[kept], self._persons[kept]], int(kept.sum())))]


def _witnesses(
    aligned: AlignedColumn, alignments: Sequence[AlignedColumn], key: PersonKey | None
) -> list[AlignedColumn]:
    """The columns to compare. Of a person with several rows, those that are the same in all say the most."""
    others = [other for other in alignments if other is not aligned]
    return [other for other in others if key and other.name in key.constants] or others


def _leads(others: Sequence[AlignedColumn], released: Codes, holders: Codes, decoys: Codes) -> Floats:
    """How much more of each released row is true of the holder than of the decoy. Rare cells weigh more.

    There is a line for each column, since invented cells would drown one true outcome, and one for them all.
    """
    leads = np.zeros((len(others), len(released)))
    for lead, other in zip(leads, others, strict=True):
        entries = other.rows[released]
        own, rival = (other.allows(entries, other.people[rows]) for rows in (holders, decoys))
        lead -= (own.astype(float) - rival) * np.log(np.maximum(other.shares[entries], 1 / len(other.people)))
    return np.vstack([leads, leads.sum(axis=0)])


def _beyond_chance(wins: Floats, losses: Floats, times: float) -> bool:
    return bool(
        np.any((wins > times * losses) & (binomial_tail(wins, losses, 1) < BEYOND_CHANCE / len(wins)))
    )
