"""Finding rules. One counts only if no row breaks it, and unrelated columns would surely have."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy.sparse.csgraph import connected_components

from privgrain.synthesize.rules.conditions import find_conditions
from privgrain.synthesize.rules.flags import find_one_of
from privgrain.synthesize.rules.sums import find_sums
from privgrain.synthesize.screening import FEWEST_HOLDERS
from privgrain.table.column import Column
from privgrain.table.constraints import Rule, RuleKind
from privgrain.table.style import Kind
from privgrain.table.table import Table

BY_CHANCE = 1e-4
"""The chance, for a whole table of unrelated columns, of finding a rule of one kind."""
FIRST_LOOK = 200
SHARED = 0.9


def find_rules(table: Table) -> tuple[Rule, ...]:
    columns = [column for column in table if column.kind.learnable]
    surprise = math.log(max(len(columns), 1) ** 2 / BY_CHANCE)
    varying = [column for column in columns if len(column.values) > 1]
    sums = find_sums([column for column in varying if column.kind is Kind.NUMBER], surprise)
    rules = [*_present_with(columns, surprise), *_fixes(varying, surprise), *sums]
    for kind in (Kind.DATE, Kind.NUMBER):
        rules += _before([column for column in varying if column.kind is kind], sums, surprise)
    rules += find_one_of(varying, surprise)
    rules += find_conditions(columns, rules, surprise)
    return tuple(replace(rule, found=True) for rule in rules)


def _before(columns: Sequence[Column], sums: Sequence[Rule], surprise: float) -> Iterator[Rule]:
    if len(columns) < 2:
        return
    numbers, names = np.array([column.numbers() for column in columns]), [c.name for c in columns]
    ordered, strict = np.zeros((2, len(columns), len(columns)), dtype=bool)
    for a in range(len(columns)):
        for b in np.flatnonzero(~(numbers[a, :FIRST_LOOK] > numbers[:, :FIRST_LOOK]).any(axis=1)):
            first, second = numbers[[a, b]][:, ~np.isnan(numbers[a] + numbers[b])]
            if np.all(first <= second) and np.any(first < second):
                # How many rows would break the order if the two columns were paired at random.
                ordered[a, b] = np.searchsorted(np.sort(second), first).mean() > surprise
                strict[a, b] = np.all(first < second)
    in_a_sum = {(part, rule.columns[0]) for rule in sums for part in rule.columns[1:]}
    # A chain says the same through a column that is never missing.
    complete = ~np.isnan(numbers).any(axis=1)
    for a, b in np.argwhere(ordered):
        between = ordered[a] & ordered[:, b] & complete
        if strict[a, b]:
            between &= strict[a] | strict[:, b]
        if not between.any() and (names[a], names[b]) not in in_a_sum:
            yield Rule(RuleKind.BEFORE, (names[a], names[b]), bool(strict[a, b]))


def _fixes(columns: Sequence[Column], surprise: float) -> Iterator[Rule]:
    explained: set[str] = set()
    for source in sorted(columns, key=lambda column: -len(column.values)):
        counts = source.entry_counts()[: len(source.values)]
        # A number counts only as a code that many share, and not if a finer code says all that it does.
        is_code = counts[counts >= FEWEST_HOLDERS].sum() - counts.max() >= SHARED * (
            counts.sum() - counts.max()
        )
        if not source.kind.ordered or (is_code and source.name not in explained):
            for rule in _fixed_by(source, columns, surprise):
                explained.add(rule.columns[1])
                yield rule


def _fixed_by(source: Column, columns: Sequence[Column], surprise: float) -> Iterator[Rule]:
    for fixed in (column for column in columns if column is not source):
        for rows in (slice(FIRST_LOOK), slice(None)):
            keys, values = source.codes[rows], fixed.codes[rows]
            both = (keys < len(source.values)) & (values < len(fixed.values))
            keys, values = keys[both], values[both]
            mapping = np.zeros(len(source.values), dtype=int)
            mapping[keys] = values
            if not len(keys) or np.any(mapping[keys] != values):
                break
        else:
            # After a category's first row, each further one agrees by chance as often as its value occurs.
            repeats, shares = np.maximum(np.bincount(keys) - 1, 0), np.bincount(values) / len(values)
            held = np.flatnonzero(repeats)
            if -np.sum(repeats[held] * np.log(shares[mapping[held]])) > 2 * surprise:
                yield Rule(RuleKind.FIXES, (source.name, fixed.name))


def _present_with(columns: Sequence[Column], surprise: float) -> Iterator[Rule]:
    gappy = [column for column in columns if column.sets and len(column.values) and column.is_absent.any()]
    if len(gappy) < 2:
        return
    absent = np.array([column.is_absent for column in gappy], dtype=np.float64)
    together, counts = absent @ absent.T, absent.sum(axis=1)
    needs = (together == counts) & (-np.log(counts / absent.shape[1])[:, None] * counts > surprise)
    # Columns that are missing in the very same rows are tied in a ring, and not each to each.
    families = connected_components(needs & needs.T, directed=False)[1]
    heads = np.unique(families, return_index=True)[1]
    for head in heads:
        ring = np.flatnonzero(families == families[head])
        pairs = [*zip(ring, np.roll(ring, -1), strict=True), *((head, b) for b in heads if needs[head, b])]
        yield from (Rule(RuleKind.PRESENT_WITH, (gappy[a].name, gappy[b].name)) for a, b in pairs if a != b)
