"""Repairing a synthetic table until it obeys the rules, with no value that a release may not show."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import DisjointSet

from privgrain.errors import InputError, listing
from privgrain.synthesize.rules.finding import is_absent
from privgrain.synthesize.rules.sums import adds_up
from privgrain.table.column import Codes, Column
from privgrain.table.constraints import Rule, RuleKind
from privgrain.table.sets import UNKNOWN, WITHHELD, Flags, Floats, Missing
from privgrain.table.table import Table

MOST_PASSES = 8
_REPAIR_ORDER = (RuleKind.PRESENT_WITH, RuleKind.FIXES, RuleKind.SUM, RuleKind.BEFORE)


def obeying(
    made: Table,
    rules: Sequence[Rule],
    examples: Table,
    allowed: Table,
    target: str | None,
    random: np.random.Generator,
) -> tuple[Table, list[str]]:
    """The table repaired, and what to tell the user.

    `examples` shows which value each category fixes. Repairs keep to the values and ranges of `allowed`.
    """
    usable = [rule for rule in rules if _applies(rule, made)]
    notes = [f"The rule {rule} does not fit the released columns." for rule in rules if rule not in usable]
    if not usable:
        return made, notes
    mender = _Mender(made, examples, allowed, target, random)
    usable.sort(key=lambda rule: (_REPAIR_ORDER.index(rule.kind), -len(allowed[rule.columns[0]].values)))
    repaired, replaced = np.zeros((2, len(made)), dtype=bool)
    for _ in range(MOST_PASSES):
        mended = mender.mend(usable)
        repaired |= mended
        if not mended.any():
            break
    for family in _families(usable):
        replaced |= mender.replace_broken(family)
    notes.append(f"Rules obeyed: {len(usable)}. Rows repaired for them: {repaired.sum():,}.")
    if replaced.any():
        notes.append(
            f"{replaced.sum():,} rows beyond repair took a rule's columns from another released row."
        )
    return made.with_columns(mender.columns.values()), notes


def _applies(rule: Rule, table: Table) -> bool:
    if not all(name in table for name in rule.columns):
        return False
    return rule.kind in (RuleKind.FIXES, RuleKind.PRESENT_WITH) or all(
        table[name].kind.ordered for name in rule.columns
    )


def _families(rules: Sequence[Rule]) -> list[list[Rule]]:
    """Rules that share columns, directly or through others."""
    joined = DisjointSet(name for rule in rules for name in rule.columns)
    for rule in rules:
        for name in rule.columns[1:]:
            joined.merge(rule.columns[0], name)
    return [[rule for rule in rules if rule.columns[0] in names] for names in joined.subsets()]


class _Mender:
    def __init__(
        self, made: Table, examples: Table, allowed: Table, target: str | None, random: np.random.Generator
    ) -> None:
        self.columns = {column.name: column for column in made}
        self._rows, self._examples, self._allowed = len(made), examples, allowed
        self._target, self._random = target, random
        self._mappings: dict[Rule, pd.Series] = {}

    def mend(self, rules: Sequence[Rule]) -> Flags:
        """One pass. A column that an earlier rule has settled is left alone where the other can give way."""
        mended, settled = np.zeros(self._rows, dtype=bool), {self._target}
        for rule in rules:
            if (broken := self.broken(rule)).any():
                if rule.kind is RuleKind.PRESENT_WITH:
                    self._blank(self.columns[rule.columns[0]], broken)
                elif rule.kind is RuleKind.FIXES:
                    self._fix(rule, broken, rule.columns[1] in settled)
                elif rule.kind is RuleKind.SUM:
                    self._add_up(rule, broken, next((n for n in rule.columns if n not in settled), None))
                else:
                    self._swap(rule, broken)
                mended |= broken
            if rule.kind in (RuleKind.FIXES, RuleKind.SUM):
                settled.update(rule.columns)
        return mended

    def broken(self, rule: Rule) -> Flags:
        first, *rest = (self.columns[name] for name in rule.columns)
        if rule.kind is RuleKind.PRESENT_WITH:
            return ~is_absent(first) & is_absent(rest[0])
        if rule.kind is RuleKind.SUM:
            return ~adds_up(first.numbers(), np.array([part.numbers() for part in rest]))
        if rule.kind is RuleKind.BEFORE:
            return (np.greater_equal if rule.strict else np.greater)(first.numbers(), rest[0].numbers())
        due = self._due(rule, rest[0].values)
        return (due != -2) & rest[0].is_exact & (due != rest[0].codes)

    def replace_broken(self, rules: Sequence[Rule]) -> Flags:
        """What no repair mends takes all these rules' columns from a sound row, of its own class if any."""
        broken = np.logical_or.reduce([self.broken(rule) for rule in rules])
        names = list(dict.fromkeys(name for rule in rules for name in rule.columns))
        if not broken.any():
            return broken
        if broken.all():
            raise InputError(
                f"{self._allowed.source}: no synthetic row can obey all the rules on {listing(names)}. "
                "Correct them in a --schema file."
            )
        target = self.columns.get(self._target or "")
        classes = np.zeros(self._rows) if target is None or target.kind.ordered else target.codes
        rows = np.arange(self._rows)
        for label in np.unique(classes[broken]):
            own = classes == label
            donors = np.flatnonzero(~broken & own if np.any(~broken & own) else ~broken)
            rows[broken & own] = self._random.choice(donors, np.sum(broken & own))
        self.columns |= {name: self.columns[name].take(rows) for name in names}
        return broken

    def _blank(self, column: Column, rows: Flags) -> None:
        sets = self._allowed[column.name].sets
        gap = next((s for s in sets if isinstance(s, Missing) and not s.withheld), UNKNOWN)
        self.columns[column.name] = column.with_sets([gap], np.where(rows, 0, -1))

    def _fix(self, rule: Rule, rows: Flags, keep_fixed: bool) -> None:
        source, fixed = (self.columns[name] for name in rule.columns)
        if keep_fixed:
            choice, due = np.full(self._rows, -1), self._due(rule, fixed.values)
            for code in np.unique(fixed.codes[rows]):
                if len(fitting := source.codes[due == code]):
                    own = rows & (fixed.codes == code)
                    choice[own] = self._random.choice(fitting, own.sum())
            source, rows = source.with_values(source.values, choice), rows & (choice < 0)
            if fixed.name == self._target:
                # A class is kept even if only rare categories lead to it.
                source, rows = source.with_sets([WITHHELD], np.where(rows, 0, -1)), np.zeros_like(rows)
            self.columns[source.name] = source
        values = self._allowed[fixed.name].values
        due = np.where(rows, self._due(rule, values), -2)
        # A value that may not be shown, such as the one that a rare class fixes, is withheld.
        fixed = fixed.with_values(values, due).with_sets([WITHHELD], np.where(due == -1, 0, -1))
        self.columns[fixed.name] = fixed

    def _due(self, rule: Rule, values: pd.Index) -> Codes:
        """For each row, where its due value is among these: -1 if it is not, and -2 if none is due."""
        if rule not in self._mappings:
            source, fixed = (self._examples[name] for name in rule.columns)
            both = source.is_exact & fixed.is_exact
            pairs = pd.DataFrame({"key": source.codes[both], "value": fixed.codes[both]})
            commonest = pairs.value_counts().reset_index().drop_duplicates("key")
            self._mappings[rule] = pd.Series(
                fixed.values[commonest["value"]], source.values[commonest["key"]]
            )
        mapping, source = self._mappings[rule], self.columns[rule.columns[0]]
        places = np.append(values.get_indexer(pd.Index(mapping)), -2)[
            mapping.index.get_indexer(source.values)
        ]
        return np.append(places, np.full(len(source.sets), -2))[source.codes]

    def _add_up(self, rule: Rule, rows: Flags, free: str | None) -> None:
        total, *parts = (self.columns[name].numbers() for name in rule.columns)
        excess, name = np.sum(parts, axis=0) - total, free or rule.columns[0]
        self._put(name, rows, self.columns[name].numbers() + (excess if name == rule.columns[0] else -excess))

    def _swap(self, rule: Rule, rows: Flags) -> None:
        first, second = (self.columns[name].numbers() for name in rule.columns)
        if rule.strict and len(gaps := (second - first)[second > first]):
            first = np.where(first == second, first + gaps.min(), first)
        self._put(rule.columns[0], rows, second)
        self._put(rule.columns[1], rows, first)

    def _put(self, name: str, rows: Flags, numbers: Floats) -> None:
        """Numbers are held to the range that may be shown, even if the rule then stays broken."""
        column, values = self.columns[name], self._allowed[name].values
        if len(values):
            choice = np.where(rows, np.cumsum(rows) - 1, -1)
            numbers = column.style.round(numbers[rows]).clip(values[0], values[-1])
            self.columns[name] = column.with_values(numbers, choice)
