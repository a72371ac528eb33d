"""Finding the columns that follow from others: by a rule, a function, a formula, the calendar or a gap."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np
import pandas as pd

from privgrain.synthesize.rules.formulas import due_numbers
from privgrain.synthesize.screening import FEWEST_CELLS, SURE_HOLDERS
from privgrain.synthesize.transform.cycles import Bands
from privgrain.synthesize.transform.equations import Equation, find_equations
from privgrain.synthesize.transform.stage import by_holders
from privgrain.table.column import Codes, Column
from privgrain.table.constraints import Rule, RuleKind
from privgrain.table.persons import holders
from privgrain.table.sets import Flags, Floats
from privgrain.table.style import Kind
from privgrain.table.table import Table

# The share of a column's values whose row may lack what it follows from.
MOST_ORPHANS = 0.01
# Better a random weekday where there is no date, than a wrong one beside every date.
MOST_UNDATED = 0.5
FIRST_LOOK = 200
# A gap stands in for a column if it spreads less than this share of what the column does.
NARROW = {Kind.DATE: 0.9, Kind.NUMBER: 0.3}
OFTEN_EQUAL = 0.1
LONG_GAP_DAYS = 3


@dataclass(frozen=True, eq=False)
class Dependency:
    child: str
    parents: tuple[str, ...]
    predict: Callable[[Table], Floats]
    """The child's number in each row, or its category's code. NaN where a parent has no exact value."""
    exact: bool
    """Nothing is left for a synthesizer to learn."""
    as_ratio: bool = False
    most_orphans: float = MOST_ORPHANS


Free = dict[str, Column]
"""The columns that are nobody's child so far."""


def find_dependencies(
    table: Table,
    rules: Sequence[Rule],
    target: str | None,
    constants: Collection[str] = (),
    end: str | None = None,
) -> list[Dependency]:
    """No parent is the child of an earlier dependency, so they can be undone from last to first.

    The `constants`, which are the same in all of a person's rows, follow only from each other. So does the
    sequence, whose order must survive. A visit's `end` is counted from its start, however long it lasts.
    """
    persons, anchored = table.persons, {*constants, table.roles.sequence}
    free = {
        c.name: c
        for c in table
        if c.kind.learnable and len(c.values) > 1
        if np.count_nonzero(np.bincount(persons[c.is_exact])) >= FEWEST_CELLS
    }
    if target in free and not free[target].kind.ordered:
        del free[target]
    found = list(_after_last_visit(table, free, rules, constants))
    for candidates in (
        _of_rules(free, rules),
        _of_calendar(free, persons),
        _of_equations(free),
        _monotone(free, persons),
        _gaps(free, rules, (table.roles.sequence, end) if table.roles.sequence and end else ()),
    ):
        for dependency in candidates:
            if not all(name in free for name in (dependency.child, *dependency.parents)):
                continue
            if dependency.child in anchored and not set(dependency.parents) <= set(constants):
                continue
            known = np.isfinite(dependency.predict(table))[free[dependency.child].is_exact]
            if known.mean() >= 1 - dependency.most_orphans:
                found.append(dependency)
                del free[dependency.child]
    return found


def _after_last_visit(
    table: Table, free: Free, rules: Sequence[Rule], constants: Collection[str]
) -> Iterator[Dependency]:
    """A constant that ends a person's sequence, such as the day of death, counts from their last visit."""
    for rule in rules:
        sequence, end = rule.columns[0], rule.columns[-1]
        if (
            rule.kind is RuleKind.BEFORE
            and sequence == table.roles.sequence
            and end in {*constants} & {*free}
        ):
            predict, numbers = partial(_last, sequence, free[end].style.decimals == 0), free[end].numbers()
            if _spread(numbers - predict(table)) < NARROW[Kind.DATE] * _spread(numbers):
                del free[end]
                yield Dependency(end, (sequence,), predict, False)


def _last(sequence: str, whole: bool, table: Table) -> Floats:
    last = pd.Series(table[sequence].numbers()).groupby(table.persons).transform("max").to_numpy()
    return np.floor(last) if whole else last


def _of_rules(free: Free, rules: Sequence[Rule]) -> Iterator[Dependency]:
    waiting = [
        rule
        for rule in rules
        if rule.kind in (RuleKind.DERIVED, RuleKind.SUM) and len(rule.columns) > 1
        if rule.columns[0] in free and free[rule.columns[0]].kind.ordered
    ]
    while waiting:
        needed = {name for rule in waiting for name in rule.columns[1:]}
        waiting.remove(rule := next((rule for rule in waiting if rule.columns[0] not in needed), waiting[0]))
        child = rule.columns[0]
        if rule.kind is RuleKind.SUM:
            # The column with the most values is the one that was computed, which may be a difference.
            child = max(
                (n for n in rule.columns if n in free), key=lambda n: len(free[n].values), default=child
            )
        parents = tuple(name for name in rule.columns if name != child)
        yield Dependency(child, parents, partial(_by_rule, rule, child), True)


def _by_rule(rule: Rule, child: str, table: Table) -> Floats:
    if child == rule.columns[0]:
        return due_numbers(rule, table)
    total, *parts = (table[name].numbers() for name in rule.columns if name != child)
    return total - np.sum(parts, axis=0)


def _of_equations(free: Free) -> Iterator[Dependency]:
    def dependency(equation: Equation) -> Dependency:
        return Dependency(
            equation.child, equation.parents, equation.predict, equation.exact, equation.of_logs
        )

    for of_logs in (False, True):
        yield from map(dependency, find_equations(free, of_logs))


def _monotone(free: Free, persons: Codes) -> Iterator[Dependency]:
    """A number that rises or falls with another, such as its logarithm, and a category that bands one."""
    children = [child for child in reversed(free.values()) if _could_follow(by_holders(child, persons))]
    for parent in sorted((c for c in free.values() if c.kind.ordered), key=lambda c: -len(c.values)):
        rows = np.flatnonzero(parent.is_exact)
        orders = [part[np.argsort(parent.codes[part])] for part in (rows[:FIRST_LOOK], rows)]
        for child in children:
            if child is parent or not all(_follows(child, parent, order) for order in orders):
                continue
            order = orders[1][child.is_exact[orders[1]]]
            if not _could_follow(by_holders(child.take(order), persons[order])):
                continue
            results = child.numbers() if child.kind.ordered else child.codes
            # A number that few people hold is no step of a staircase, and to look it up would publish it.
            smooth = holders(child.codes, persons)[child.codes[order]] < SURE_HOLDERS
            smooth = child.kind.ordered & (smooth | (2 * len(child.values) > len(parent.values)))
            predict = partial(_looked_up, parent.name, parent.numbers()[order], results[order], smooth)
            yield Dependency(child.name, (parent.name,), predict, True)


def _of_calendar(free: Free, persons: Codes) -> Iterator[Dependency]:
    dates = [column for column in free.values() if column.kind is Kind.DATE]
    # A computed column is not screened, so none of its values may be rare.
    children = [
        c for c in free.values() if dates and holders(c.codes, persons)[: len(c.values)].min() >= SURE_HOLDERS
    ]
    for parent, child in product(dates, children):
        if child is not parent and (bands := Bands.of(child, parent)):
            yield Dependency(child.name, (parent.name,), bands.predict, True, most_orphans=MOST_UNDATED)


def _could_follow(child: Column) -> bool:
    counts = child.entry_counts()[: len(child.values)]
    # A computed category is not screened, so none of them may be rare.
    return counts.sum() - counts.max(initial=0) >= FEWEST_CELLS and (
        child.kind.ordered or counts.min() >= SURE_HOLDERS
    )


def _follows(child: Column, parent: Column, order: np.ndarray) -> bool:
    order = order[child.codes[order] < len(child.values)]
    steps = np.diff(child.codes[order])
    if np.count_nonzero(steps) >= len(child.values) or np.any(steps[np.diff(parent.codes[order]) == 0]):
        return False
    return len(order) > 0 and (not child.kind.ordered or bool(np.all(steps >= 0) or np.all(steps <= 0)))


def _looked_up(parent: str, keys: Floats, results: Floats, smooth: Flags, table: Table) -> Floats:
    numbers = table[parent].numbers()
    nearest = np.searchsorted(keys[:-1] / 2 + keys[1:] / 2, numbers)
    return np.where(smooth[nearest] | np.isnan(numbers), np.interp(numbers, keys, results), results[nearest])


def _gaps(free: Free, rules: Sequence[Rule], spell: tuple[str, ...]) -> Iterator[Dependency]:
    """A date is counted from the earlier date that it keeps closest to. So is a number, given a rule."""
    ordered = {rule.columns for rule in rules if rule.kind is RuleKind.BEFORE} | {spell}
    named = {name for pair in ordered for name in pair}
    numbers = {
        c.name: c.numbers()
        for c in free.values()
        if c.kind is Kind.DATE or (c.kind.ordered and c.name in named)
    }
    latest_first = sorted(numbers, key=lambda name: -np.nanmean(numbers[name]))
    for child in latest_first:
        options = []
        for parent in (name for name in latest_first if name in free and name != child):
            kind, gaps = free[child].kind, (numbers[child] - numbers[parent])[free[child].is_exact]
            related = kind is free[parent].kind and (kind is Kind.DATE or (parent, child) in ordered)
            if not related or np.isnan(gaps).mean() > MOST_ORPHANS:
                continue
            spread = _spread(gaps) / _spread(numbers[child])
            # A time to recurrence often is the time to death, and else is shorter.
            tied = np.mean(gaps == 0) >= OFTEN_EQUAL + 5 * free[child].entry_counts().max() / len(free[child])
            if spread < NARROW[kind] or (tied and (parent, child) in ordered) or (parent, child) == spell:
                options.append(
                    (spread, parent, kind is Kind.DATE and np.nanmedian(np.abs(gaps)) > LONG_GAP_DAYS)
                )
        if options:
            _, parent, by_day = min(options)
            yield Dependency(child, (parent,), partial(_start, parent, by_day), False)


def _spread(numbers: Floats) -> float:
    return float(np.nanmean(np.abs(numbers - np.nanmedian(numbers))))


def _start(parent: str, by_day: bool, table: Table) -> Floats:
    """Counted from midnight, a long gap keeps the later moment's own time of day."""
    return np.floor(table[parent].numbers()) if by_day else table[parent].numbers()
