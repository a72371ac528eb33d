"""Finding skip patterns and other conditional rules: wherever one thing holds, a column has one value."""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from privgrain.io.expressions.syntax import Constant, Name, spelled
from privgrain.synthesize.screening import FEWEST_CELLS, FEWEST_HOLDERS
from privgrain.table.column import Column
from privgrain.table.constraints import Rule, RuleKind
from privgrain.table.sets import Flags
from privgrain.table.style import Kind

MOST_RULES = 100
MOST_STATES, MOST_STATES_EACH = 600, 12
MOST_PAIRED_STATES = 60
ROWS_PER_BATCH = 20_000
# A number is a state only if it is common, as zero or a code is.
COMMON_NUMBER = 0.05


@dataclass(frozen=True, eq=False)
class _State:
    """A column's having one value, or being blank."""

    column: str
    value: str
    """As a formula spells it."""
    rows: Flags

    @property
    def condition(self) -> str:
        name = spelled(Name(self.column))
        return f"is.na({name})" if self.value == "NA" else f"{name} == {self.value}"


def find_conditions(columns: Sequence[Column], others: Sequence[Rule], surprise: float) -> list[Rule]:
    """The strongest conditional rules that the `others` do not imply."""
    each = int(np.clip(MOST_STATES // max(len(columns), 1), 2, MOST_STATES_EACH))
    states = [state for column in columns for state in _states(column, each)]
    if not states:
        return []
    families: dict[str, set[str]] = {}
    for rule in (rule for rule in others if rule.kind in (RuleKind.FIXES, RuleKind.ONE_OF)):
        families.setdefault(rule.columns[0], set()).update(rule.columns)
    tied = {frozenset(pair) for family in families.values() for pair in combinations(family, 2)}
    ordered = [rule.columns for rule in others if rule.kind is RuleKind.BEFORE and not rule.strict]
    found = [
        *_implications(states, tied),
        *_thresholds(columns, states),
        *_equalities({column.name: column for column in columns}, ordered, states),
    ]
    # There are many more of these to try than there are pairs of columns.
    bar = surprise + 2 * math.log(len(states) / len(columns) + 1)
    return [rule for evidence, rule in sorted(found, key=lambda f: -f[0])[:MOST_RULES] if evidence > bar]


def _states(column: Column, most: int) -> Iterator[_State]:
    counts, rows = column.entry_counts()[: len(column.values)], len(column)
    if FEWEST_CELLS <= column.is_absent.sum() < rows:
        yield _State(column.name, "NA", column.is_absent)
    fewest = max(FEWEST_CELLS, COMMON_NUMBER * rows * column.kind.ordered)
    for code in np.argsort(-counts, kind="stable")[:most]:
        if fewest <= counts[code] < rows:
            yield _State(column.name, _spelled_value(column, code), column.codes == code)


def _spelled_value(column: Column, code: int) -> str:
    if column.kind is Kind.NUMBER:
        return spelled(Constant(column.values[code]))
    return spelled(Constant(column.style.spell(column.kind, column.values[[code]])[0].as_py()))


def _rule(condition: str, read: Sequence[str], column: str, formula: str) -> Rule:
    return Rule(RuleKind.WHEN, (column, *read), formula=formula, condition=condition)


def _implications(states: Sequence[_State], tied: Collection[frozenset[str]]) -> Iterator[tuple[float, Rule]]:
    rows = len(states[0].rows)
    batches = (
        np.array([state.rows[start : start + ROWS_PER_BATCH] for state in states], dtype=np.float32)
        for start in range(0, rows, ROWS_PER_BATCH)
    )
    together = np.sum([cells @ cells.T for cells in batches], axis=0, dtype=np.float64)
    counts = np.diag(together)
    for a, b in np.argwhere(together == counts[:, None]):
        cause, effect = states[a], states[b]
        # Between two blanks it is the rule `present_with`.
        blanks = (cause.value, effect.value).count("NA")
        known = blanks == 2 or (not blanks and frozenset((cause.column, effect.column)) in tied)
        if cause.column != effect.column and not known:
            rule = _rule(cause.condition, [cause.column], effect.column, effect.value)
            yield -counts[a] * math.log(counts[b] / rows), rule


def _thresholds(columns: Sequence[Column], states: Sequence[_State]) -> Iterator[tuple[float, Rule]]:
    """A column that is blank, or zero, for everybody under or over some value that many hold."""
    effects = [(state, ~state.rows) for state in states if state.value in ("NA", "0")]
    for column in (c for c in columns if c.kind.ordered and len(c.values) > 3):
        counts, exact = column.entry_counts()[: len(column.values)], column.is_exact
        for effect, elsewhere in effects:
            if effect.column == column.name or not len(codes := column.codes[elsewhere & exact]):
                continue
            low, high = codes.min(), codes.max()
            for sign, code, beyond in (("<", low, counts[:low]), (">", high, counts[high + 1 :])):
                if (
                    len(beyond) > 1
                    and beyond.sum() >= FEWEST_CELLS
                    and np.sum(codes == code) >= FEWEST_HOLDERS
                ):
                    condition = f"{spelled(Name(column.name))} {sign} {_spelled_value(column, code)}"
                    evidence = -beyond.sum() * math.log(effect.rows[exact].mean())
                    yield evidence, _rule(condition, [column.name], effect.column, effect.value)


def _equalities(
    columns: dict[str, Column], ordered: Sequence[tuple[str, ...]], states: Sequence[_State]
) -> Iterator[tuple[float, Rule]]:
    """Two columns in order that are equal under one or two conditions, as two times are without an event."""
    for first, second in ordered:
        equal = columns[first].numbers() == columns[second].numbers()
        causes = [s for s in states if s.column not in (first, second)]
        if equal.sum() < FEWEST_CELLS or len(np.unique(columns[first].codes[equal])) < FEWEST_CELLS:
            continue
        causes = sorted(causes, key=lambda state: -equal[state.rows].mean())[:MOST_PAIRED_STATES]
        if not causes:
            continue
        cells = np.array([state.rows for state in causes], dtype=np.float32)
        meeting, breaking = cells @ cells.T, cells[:, ~equal] @ cells[:, ~equal].T
        # One condition does as well as two that cover the same rows.
        covered = np.where(breaking == 0, meeting + 0.5 * np.eye(len(causes)), 0)
        best = [causes[j] for j in sorted(set(np.unravel_index(covered.argmax(), covered.shape)))]
        read = [*dict.fromkeys([second, *(state.column for state in best)])]
        rule = _rule(" & ".join(state.condition for state in best), read, first, spelled(Name(second)))
        yield -covered.max() * math.log(equal.mean()) - math.log(len(causes)), rule
