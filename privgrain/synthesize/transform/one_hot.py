"""Flags of which at most one is set, as the one category that they spell."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from privgrain.synthesize.rules.flags import is_flag
from privgrain.synthesize.transform.stage import Undo, unused_name
from privgrain.table.column import Column
from privgrain.table.constraints import OTHER, Rule, RuleKind
from privgrain.table.sets import WITHHELD
from privgrain.table.style import Kind
from privgrain.table.table import Table


def as_categories(table: Table, rules: Sequence[Rule], target: str | None) -> tuple[Table, Undo]:
    groups: dict[str, list[Column]] = {}
    for rule in rules:
        usable = all(name in table and name != target and is_flag(table[name]) for name in rule.columns)
        if rule.kind is not RuleKind.ONE_OF or not usable:
            continue
        flags, name = [table[name] for name in rule.columns], unused_name(table, f"one of {rule.columns[0]}")
        # The first flag that is set counts, and a row with none has the last place.
        places = np.array([*(flag.codes for flag in flags), np.ones(len(table))]).argmax(axis=0)
        merged = Column.build(name, Kind.CATEGORY, list(map(str, range(len(flags) + 1))), [], places)
        table, groups[name] = table.with_columns([*table.drop(rule.columns), merged]), flags

    def undo(made: Table) -> Table:
        spelled = [flag for name, flags in groups.items() for flag in _spelled(made[name], flags)]
        return made.with_columns([*made.drop(groups), *spelled])

    return table, undo


def _spelled(merged: Column, flags: list[Column]) -> list[Column]:
    labels = np.asarray(merged.labels())
    spelled = []
    for place, flag in enumerate(flags):
        column = replace(flag, codes=(labels == str(place)).astype(np.int32))
        # One of the flags that too few people have is set here, and the release does not say which.
        pooled = (labels == OTHER) & (str(place) not in merged.values)
        spelled.append(column.with_sets([WITHHELD], np.where(pooled, 0, -1)))
    return spelled
