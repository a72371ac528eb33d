"""Mondrian among the synthesizers: a recipe is fitted to the table, and the table is recoded by it."""

from dataclasses import replace

import numpy as np

from privgrain.errors import InputError
from privgrain.io import plain
from privgrain.synthesize.interface import (
    Setting,
    SettingValues,
    SynthesisRequest,
    Synthesizer,
    Synthetic,
    grid,
)
from privgrain.synthesize.mondrian.partition import Demand, partition
from privgrain.synthesize.mondrian.recipe import Recipe, shareable_schema
from privgrain.synthesize.mondrian.recoding import recode
from privgrain.synthesize.mondrian.scale import Scale
from privgrain.synthesize.mondrian.unblurred import without_telling_values
from privgrain.synthesize.screening import held_by_few
from privgrain.table.column import Codes, Column
from privgrain.table.sets import Flags
from privgrain.table.table import Table

CLASSES_OF_A_NUMBER = 8


def make(request: SynthesisRequest, sources: Codes, rows: int, settings: SettingValues) -> Synthetic:
    """Generalize the rows. Any sampling comes first, since a sample of a group of k is smaller than k."""
    random, source = request.random("mondrian"), request.table.source
    if request.rows is not None and request.rows > len(sources):
        raise InputError(
            f"{source}: mondrian publishes real rows and has {len(sources):,} to publish. Repeating them "
            "would fake k. Give fewer --rows, or choose a synthesizer such as cart."
        )
    chosen = random.permutation(sources)[: request.rows]
    table = request.table.take(chosen)
    allowed = 0 if request.rows is not None else int(settings["suppress"] * len(table))
    rare = _rare_rows(table, request, allowed)
    recipe = fit_recipe(table.take(~rare), request.target, request.qi, settings, allowed - int(rare.sum()))
    recoded = recode(table, recipe, random, suppress=rare)
    if not recoded.within_limit:
        raise InputError(
            f"{source}: k={settings['k']} and l={settings['l']} would suppress {recoded.suppressed:,} of "
            f"{len(table):,} rows, more than suppress={settings['suppress']:g} allows. Lower k or l, raise "
            "suppress, or give --hierarchies."
        )
    saved = plain.dumps(replace(recipe, person=request.person))
    return Synthetic(recoded.table, chosen[recoded.origin], notes=recoded.notes, recipe=saved)


def _rare_rows(table: Table, request: SynthesisRequest, allowed: int) -> Flags:
    """The rows with a rare category or gap, in as many columns as fit in half of the `allowed` rows.

    A group of them would stand or fall with one member, and so show that this person was used.
    """
    random, rare = request.random("rare rows"), np.zeros(len(table), dtype=bool)
    columns = [table[name] for name in request.qi or table.names if name != request.target]
    flagged = (held_by_few(c, random)[c.codes] & ~(c.is_exact & c.kind.ordered) for c in columns)
    for rows in sorted(flagged, key=np.count_nonzero):
        if np.count_nonzero(rare | rows) <= allowed // 2:
            rare |= rows
    return rare


def fit_recipe(
    table: Table, target: str | None, qi: tuple[str, ...] | None, settings: SettingValues, strays: int
) -> Recipe:
    """Up to `strays` rows may be left without a group."""
    names, demand = [n for n in qi or table.names if n != target], Demand(settings["k"], settings["l"])
    if not names:
        raise InputError(f"{table.source}: mondrian never blurs the target. Name another column in --qi.")
    if target is None and demand.diversity > 1:
        raise InputError(f"{table.source}: l counts the target's values in each group. Give --target.")
    scales = tuple(Scale.of(table[name], table.hierarchies.get(name)) for name in names)
    bins = np.column_stack(
        [s.locate(table[s.name], s.meanings(table.hierarchies.get(s.name), table.source)) for s in scales]
    )
    classes, count = (np.zeros(len(table), int), 1) if target is None else _classes(table[target], demand)
    regions = tuple(partition(scales, bins, classes, count, demand, strays))
    return Recipe(demand, settings["suppress"], target, shareable_schema(table), scales, regions)


def _classes(target: Column, demand: Demand) -> tuple[Codes, int]:
    """Each row's class and how many there are. A target that is not shown is the class after the last."""
    if not target.kind.ordered:
        return np.minimum(target.codes, len(target.values)), len(target.values)
    shown, count = without_telling_values(target), max(CLASSES_OF_A_NUMBER, 2 * demand.diversity)
    sizes = shown.entry_counts()
    ranks = (np.cumsum(sizes) - sizes) * count // max(1, shown.is_exact.sum())
    return np.where(shown.is_exact, ranks[shown.codes], count), count


SYNTHESIZER = Synthesizer(
    "k-anonymity: real rows, written as intervals and groups that at least k people share.",
    make,
    {"k": Setting(10, 2), "l": Setting(1, 1, 100), "suppress": Setting(0.05, 0, 1)},
    [*grid(k=(5, 10, 25, 50)), *grid(k=(10,), l=(2,))],
    own_rules=True,
    recodes=True,
    version="3",
)
