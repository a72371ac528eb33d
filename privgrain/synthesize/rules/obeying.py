"""Repairing a synthetic table until it obeys the rules, with no value that a release may not show."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import DisjointSet

from privgrain.errors import InputError, listing
from privgrain.io.cells.dates import parse_date
from privgrain.synthesize.rules.flags import answers
from privgrain.synthesize.rules.formulas import applies_to, constant_of, due_numbers, has_due_value
from privgrain.table.column import Codes, Column, concat_columns
from privgrain.table.constraints import Rule, RuleKind
from privgrain.table.sets import UNKNOWN, WITHHELD, Flags, Floats, Missing
from privgrain.table.style import Kind
from privgrain.table.table import Table

MOST_PASSES = 8
FINER = 4
_REPAIR_ORDER = (
    *(RuleKind.ONE_OF, RuleKind.WHEN, RuleKind.PRESENT_WITH, RuleKind.FIXES),
    *(RuleKind.SUM, RuleKind.BEFORE, RuleKind.DERIVED),
)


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
    sizes = {column.name: len(column.values) for column in allowed}
    usable.sort(key=lambda r: (_REPAIR_ORDER.index(r.kind), -sizes[r.columns[0]], sizes[r.columns[-1]]))
    repaired, replaced = np.zeros((2, len(made)), dtype=bool)
    for attempt in range(MOST_PASSES):
        mended = mender.mend(usable, first=not attempt)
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


def breaking(table: Table, rules: Sequence[Rule], examples: Table, allowed: Table) -> Flags:
    """The rows that break a rule. The arguments are as for `obeying`."""
    mender = _Mender(table, examples, allowed, None, np.random.default_rng(0))
    broken = (mender.broken(rule) for rule in rules if _applies(rule, table))
    return np.any([np.zeros(len(table), dtype=bool), *broken], axis=0)


def _applies(rule: Rule, table: Table) -> bool:
    if not all(name in table for name in rule.columns):
        return False
    return rule.kind not in (RuleKind.SUM, RuleKind.BEFORE) or all(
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

    def mend(self, rules: Sequence[Rule], first: bool) -> Flags:
        """One pass. A column that an earlier rule has settled is left alone where the other can give way."""
        mended, settled = np.zeros(self._rows, dtype=bool), {self._target}
        for rule in rules:
            if (broken := self.broken(rule)).any():
                if rule.kind is RuleKind.PRESENT_WITH:
                    self._blank(self.columns[rule.columns[0]], broken)
                elif rule.kind is RuleKind.FIXES:
                    # A synthesizer knows the country better than the city, so the city gives way.
                    source, fixed = (self.columns[name] for name in rule.columns)
                    fine = not source.kind.ordered and source.entry_count > FINER * fixed.entry_count
                    self._fix(rule, broken, fixed.name in settled or (fine and source.name not in settled))
                elif rule.kind is RuleKind.SUM:
                    self._add_up(rule, broken, next((n for n in rule.columns if n not in settled), None))
                elif rule.kind is RuleKind.BEFORE:
                    self._swap(rule, broken)
                elif rule.kind is RuleKind.ONE_OF:
                    self._pick_one(rule, broken)
                else:
                    before = self.columns[rule.columns[0]]
                    if self._compute(rule, broken) and first and rule.condition and constant_of(rule):
                        self._pass_on(rule, before, broken, rules)
                mended |= broken
            if rule.kind in (RuleKind.FIXES, RuleKind.SUM):
                settled.update(rule.columns)
        return mended

    def broken(self, rule: Rule) -> Flags:
        first, *rest = (self.columns[name] for name in rule.columns)
        if rule.formula is not None or rule.kind is RuleKind.SUM:
            table = self._table(rule)
            return applies_to(rule, table) & ~has_due_value(rule, table)
        if rule.kind is RuleKind.ONE_OF:
            yes, no = np.array([[said[c.codes] for said in answers(c)] for c in (first, *rest)]).swapaxes(
                0, 1
            )
            return (yes.sum(axis=0) > 1) | (no.all(axis=0) & rule.strict)
        if rule.kind is RuleKind.PRESENT_WITH:
            return ~first.is_absent & rest[0].is_absent
        if rule.kind is RuleKind.BEFORE:
            return (np.greater_equal if rule.strict else np.greater)(first.numbers(), rest[0].numbers())
        values = self._allowed[rest[0].name].values
        due, held = (
            self._due(rule, values),
            np.append(values.get_indexer(rest[0].values), [-1] * len(rest[0].sets)),
        )
        return (due != -2) & rest[0].is_exact & ((due == -1) | (due != held[rest[0].codes]))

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

    def _table(self, rule: Rule) -> Table:
        return Table(tuple(self.columns[name] for name in rule.columns), source=self._allowed.source)

    def _pick_one(self, rule: Rule, rows: Flags) -> None:
        """One of the flags that are set stays. With none, one is drawn as often as it occurs."""
        flags = [self.columns[name] for name in rule.columns]
        yes = np.array([answers(flag)[0][flag.codes] for flag in flags])
        shares = np.where(yes.any(axis=0), yes, yes.mean(axis=1)[:, None])
        kept = np.argmax(shares / self._random.exponential(size=shares.shape), axis=0)
        for place, flag in enumerate(flags):
            codes = [said.argmax() if said.any() else -1 for said in answers(flag)]
            choice = np.where(rows, np.where(kept == place, *codes), -1)
            self.columns[flag.name] = flag.with_values(flag.values, choice)

    def _compute(self, rule: Rule, rows: Flags) -> bool:
        """Give the rows the formula's value, unless it is a class that a found rule would overwrite."""
        column, constant, table = self.columns[rule.columns[0]], constant_of(rule), self._table(rule)
        if constant and column.name == self._target and rule.found:
            return False
        value = constant.value if constant else 0.0
        if value is None:
            self._blank(column, rows)
        elif isinstance(value, str):
            if (due := parse_date(value, True) if column.kind is Kind.DATE else value) is None or (
                column.kind is Kind.NUMBER
            ):
                raise InputError(f"{table.source}: the rule {rule} gives the column a value of another kind.")
            self.columns[column.name] = column.with_values([due], np.where(rows, 0, -1))
        elif column.kind.ordered:
            self.columns[column.name] = column.with_numbers(
                column.style.round(due_numbers(rule, table)), rows
            )
        else:
            labels = [f"{number:.15g}" for number in due_numbers(rule, table)[rows]]
            self.columns[column.name] = column.with_values(labels, np.where(rows, np.cumsum(rows) - 1, -1))
        return True

    def _pass_on(self, rule: Rule, before: Column, rows: Flags, rules: Sequence[Rule]) -> None:
        """Give the values that a repair removed to rows that needlessly have the due one, so shares stay."""
        name = before.name
        free = has_due_value(rule, self._table(rule))
        for other in rules:
            if other.condition and other.columns[0] == name:
                free &= ~applies_to(other, self._table(other))
        takers = self._random.permutation(np.flatnonzero(free))[: rows.sum()]
        sources = np.arange(self._rows)
        sources[takers] = self._rows + self._random.permutation(np.flatnonzero(rows))[: len(takers)]
        self.columns[name] = concat_columns([self.columns[name], before]).take(sources)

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
        # Rare numbers are not pooled as rare categories are, so they take the nearest value that may show.
        nearest = source.kind.ordered and self.columns[rule.columns[1]].kind.ordered and len(values)
        shown = values.get_indexer(pd.Index(mapping), method="nearest" if nearest else None)
        places = np.append(shown, -2)[mapping.index.get_indexer(source.values)]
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
