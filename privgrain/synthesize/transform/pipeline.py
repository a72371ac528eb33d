"""The stages in order. A synthesizer sees their result, and its rows go back through them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from privgrain.synthesize.interface import SynthesisRequest
from privgrain.synthesize.transform.clock import days_and_times
from privgrain.synthesize.transform.codes import heaps, special_codes
from privgrain.synthesize.transform.dependencies import find_dependencies
from privgrain.synthesize.transform.grids import Grid, declared_grid, found_grid, numbered
from privgrain.synthesize.transform.one_hot import as_categories
from privgrain.synthesize.transform.remainders import Remainder, outside, plausible_range
from privgrain.synthesize.transform.roundness import as_round
from privgrain.synthesize.transform.stage import Undo, each_ordered
from privgrain.synthesize.transform.tails import compressed
from privgrain.table.column import Column
from privgrain.table.constraints import Rule
from privgrain.table.sets import Flags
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

    @classmethod
    def of(cls, request: SynthesisRequest, rules: Sequence[Rule]) -> "Transform":
        real = table = request.table
        undos: list[Undo] = []
        ranges, computed = {}, []

        def apply(stage: Callable[..., tuple[Table, Undo]], *arguments: object) -> None:
            nonlocal table
            table, undo = stage(table, *arguments)
            undos.append(undo)

        def grid_of(column: Column) -> Grid | None:
            domain = None if column.name in computed else real.facts.domains.get(column.name)
            return declared_grid(domain) or found_grid(column, request.random(f"grid of {column.name}"))

        apply(as_categories, rules, request.target)
        apply(each_ordered, special_codes)
        for dependency in find_dependencies(table, rules, request.target):
            child, random = table[dependency.child], request.random(f"remainder of {dependency.child}")
            remainder = Remainder(dependency, child, grid_of(child) if child.kind.ordered else None, random)
            # An exact function of one column is in range whenever that column is.
            if child.kind.ordered and not (dependency.exact and len(dependency.parents) == 1):
                ranges[child.name] = plausible_range(child, real[child.name], remainder.grid, random)
            table = remainder.taken(table)
            undos.append(remainder.restored)
            computed.append(child.name)
        apply(days_and_times)
        apply(each_ordered, heaps)
        apply(each_ordered, lambda c: None if grid_of(c) else as_round(c, request.random(f"round {c.name}")))
        apply(each_ordered, lambda column: numbered(column, grid_of(column)))
        apply(each_ordered, compressed)
        return cls(real, table, undos, [name for name in computed if name in real], ranges)

    def restored(self, made: Table) -> Table:
        for undo in reversed(self.undos):
            made = undo(made)
        return self.real.with_columns(made.select(self.real.names))

    def implausible(self, restored: Table) -> Flags:
        """The rows in which a computed value is out of its column's range."""
        beyond = [outside(restored[name], ends, self.real[name]) for name, ends in self.ranges.items()]
        return np.any([np.zeros(len(restored), dtype=bool), *beyond], axis=0)

    def held_in_range(self, restored: Table) -> Table:
        return restored.replaced(
            *(
                column.with_numbers(
                    column.numbers().clip(*ends), outside(column, ends, self.real[column.name])
                )
                for column, ends in ((restored[name], ends) for name, ends in self.ranges.items())
            )
        )
