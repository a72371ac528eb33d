"""The stages in order. A synthesizer sees their result, and its rows go back through them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from privgrain.synthesize.interface import SynthesisRequest
from privgrain.synthesize.sequences.counters import Clock, Tally
from privgrain.synthesize.sequences.evidence import VisitRule
from privgrain.synthesize.transform.clock import days_and_times
from privgrain.synthesize.transform.codes import heaps, special_codes
from privgrain.synthesize.transform.counted import as_counted
from privgrain.synthesize.transform.dependencies import find_dependencies
from privgrain.synthesize.transform.grids import Grid, declared_grid, found_grid, numbered
from privgrain.synthesize.transform.one_hot import as_categories
from privgrain.synthesize.transform.remainders import Remainder, outside, plausible_range
from privgrain.synthesize.transform.roundness import as_round
from privgrain.synthesize.transform.spells import spell_end, without_spells
from privgrain.synthesize.transform.stage import Undo, by_holders, each_ordered, unused_name
from privgrain.synthesize.transform.tails import compressed
from privgrain.synthesize.transform.visits import (
    as_steps,
    constant_columns,
    constants_apart_from_gaps,
    running_columns,
    within_days,
)
from privgrain.table.column import Column
from privgrain.table.constraints import Rule
from privgrain.table.sets import Flags
from privgrain.table.style import Kind
from privgrain.table.table import Table


@dataclass(frozen=True, eq=False)
class Transform:
    real: Table
    plain: Table
    """The same rows, as independent and well-behaved columns."""
    undos: Sequence[Undo]
    computed: Sequence[str]
    """The columns that follow from others."""
    ranges: dict[str, tuple[float, float]]
    """Where the values of those may lie."""
    firsts: dict[str, str]
    """For each column that became a person's steps, the column of their first value."""
    summed: Undo
    """Adds the steps up again, which is the first thing to undo."""

    @classmethod
    def of(
        cls, request: SynthesisRequest, rules: Sequence[Rule], visit_rules: Sequence[VisitRule] = ()
    ) -> "Transform":
        real = table = request.table
        undos: list[Undo] = []
        ranges, computed = {}, []
        persons, sequence = real.persons, real.roles.sequence

        def apply(stage: Callable[..., tuple[Table, Undo]], *arguments: object) -> None:
            nonlocal table
            table, undo = stage(table, *arguments)
            undos.append(undo)

        def grid_of(column: Column, follows: bool = False) -> Grid | None:
            domain = None if column.name in computed else real.facts.domains.get(column.name)
            random = None if follows else request.random(f"grid of {column.name}")
            return declared_grid(domain) or found_grid(column, random)

        if sequence:
            apply(constants_apart_from_gaps)
        apply(as_categories, rules, request.target)
        apply(each_ordered, special_codes, [sequence])
        end = spell_end(real, visit_rules)
        for dependency in find_dependencies(table, rules, request.target, constant_columns(table), end):
            child, random = table[dependency.child], request.random(f"remainder of {dependency.child}")
            # An exact function of one column is in range, and is no secret, whenever that column is so.
            follows = dependency.exact and len(dependency.parents) == 1
            grid = grid_of(by_holders(child, persons), follows) if child.kind.ordered else None
            remainder = Remainder(dependency, child, grid, random)
            if child.kind.ordered and not follows:
                ranges[child.name] = plausible_range(child, real[child.name], grid, random, persons)
            table = remainder.taken(table)
            undos.append(remainder.restored)
            computed.append(child.name)
        clocks = []
        for counter in (rule for rule in visit_rules if isinstance(rule, Tally | Clock)):
            if counter.column in table and counter.column not in (sequence, *computed):
                apply(as_counted, counter, request.random(f"offset of {counter.column}"))
                computed.append(counter.column)
                clocks += [counter.column] * isinstance(counter, Clock)
        hourly = within_days(table)
        if sequence and end:
            by_day = table[sequence].kind is Kind.DATE and not hourly
            grid = grid_of(by_holders(table[sequence], persons))
            apply(without_spells, end, partial(_undone, tuple(undos)), by_day, grid)
            clocks.append(sequence)
        apply(days_and_times, hourly)
        # Steps are added up, which needs a scale that is even and has no codes.
        running = running_columns(table)
        for name in (name for name in (*running, *clocks) if name not in ranges and name in real):
            random = request.random(f"range of {name}")
            ranges[name] = plausible_range(real[name], real[name], None, random, persons)
        apply(each_ordered, heaps, running)
        apply(
            each_ordered,
            lambda c: None if grid_of(c) else as_round(c, request.random(f"round {c.name}")),
            running,
        )
        apply(each_ordered, lambda column: numbered(column, grid_of(column)))
        apply(each_ordered, compressed, running)
        firsts = {name: unused_name(table, f"first {name}") for name in running}
        table, summed = as_steps(table, firsts) if firsts else (table, lambda made: made)
        return cls(real, table, undos, [name for name in computed if name in real], ranges, firsts, summed)

    def restored(self, made: Table) -> Table:
        return self.restored_from_sums(self.summed(made))

    def restored_from_sums(self, made: Table) -> Table:
        return self.real.with_columns(_undone(self.undos, made).select(self.real.names))

    def implausible(self, restored: Table) -> Flags:
        """The rows in which a computed value is out of its column's range."""
        beyond = [self._outside(restored[name]) for name in self.ranges]
        return np.any([np.zeros(len(restored), dtype=bool), *beyond], axis=0)

    def held_in_range(self, restored: Table) -> Table:
        return restored.replaced(
            *(
                column.with_numbers(column.numbers().clip(*ends), self._outside(column))
                for column, ends in ((restored[name], ends) for name, ends in self.ranges.items())
            )
        )

    def _outside(self, column: Column) -> Flags:
        return outside(
            column, self.ranges[column.name], by_holders(self.real[column.name], self.real.persons)
        )


def _undone(undos: Sequence[Undo], made: Table) -> Table:
    for undo in reversed(undos):
        made = undo(made)
    return made
