"""Recoding a table by a recipe. k and l are checked on the rows at hand, never taken on trust."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from privgrain.audit.align.people import repeating_identifiers
from privgrain.audit.identifiers.identities import Identities
from privgrain.errors import InputError, listing
from privgrain.synthesize.mondrian.recipe import Recipe
from privgrain.synthesize.mondrian.scale import Bins, Cell
from privgrain.synthesize.mondrian.unblurred import without_telling_values
from privgrain.table.column import Codes, Column, Grain
from privgrain.table.persons import one_row_each
from privgrain.table.row_keys import row_keys
from privgrain.table.sets import WITHHELD, Flags
from privgrain.table.table import Table


@dataclass(frozen=True, eq=False)
class Recoded:
    table: Table
    """In random order, and without the suppressed rows."""
    origin: Codes
    suppressed: int
    within_limit: bool
    notes: tuple[str, ...]


def recode(
    table: Table, recipe: Recipe, random: np.random.Generator, suppress: Flags | None = None
) -> Recoded:
    """Rows of a region that falls short move to the next wider one. Those left at the root are suppressed.

    So are the rows flagged in `suppress`.
    """
    table, notes = _recipe_columns(table, recipe)
    blurred = {scale.name for scale in recipe.scales}
    others = [name for name in table.names if name not in blurred]
    secret = None if recipe.target is None else table[recipe.target]
    if secret is not None and secret.kind.ordered:
        secret = without_telling_values(secret)
    meanings = [scale.meanings(table.hierarchies.get(scale.name), table.source) for scale in recipe.scales]
    bins = [scale.locate(table[scale.name], m) for scale, m in zip(recipe.scales, meanings, strict=True)]
    deepest = _deepest_regions(recipe, bins)
    kept, regions = np.arange(len(table)) if suppress is None else ~suppress, np.zeros_like(deepest)
    regions[kept] = _standing_regions(recipe, deepest[kept], None if secret is None else secret.take(kept))

    columns = {}
    for position, scale in enumerate(recipe.scales):
        extents, which = _extents(recipe, position)
        cells = [scale.cell(extent, meanings[position]) if extent else WITHHELD for extent in extents]
        columns[scale.name] = _column(table[scale.name], cells, which[regions])
    says_something = np.any([column.grains() != Grain.MISSING for column in columns.values()], axis=0)
    origin = random.permutation(np.flatnonzero(says_something))
    if secret is not None:
        columns[secret.name] = secret
    recoded = table.with_columns(
        columns[c.name].take(origin) if c.name in columns else without_telling_values(c.take(origin))
        for c in table
    )

    suppressed, widened = len(table) - len(origin), int(np.sum((regions != deepest)[origin]))
    if len(origin):
        notes.append(_checked(recoded, recipe))
    notes.append(f"{suppressed:,} of {len(table):,} rows are suppressed, that is, left out.")
    if widened:
        notes.append(f"{widened:,} rows are in a wider region than the recipe's finest, which fell short.")
    if others:
        notes.append(f"{listing(others)}: real values, not blurred.")
    within = len(origin) > 0 and suppressed <= recipe.most_suppressed * len(table)
    return Recoded(recoded, origin, suppressed, within, tuple(notes))


def _recipe_columns(table: Table, recipe: Recipe) -> tuple[Table, list[str]]:
    names = recipe.schema.names
    notes: list[str] = []
    if absent := [name for name in names if name not in table]:
        raise InputError(f"{table.source} lacks {listing(absent)}, which the recipe has. Add each column.")
    if recipe.person is not None:
        table, notes = one_row_each(table, recipe.person)
    if repeating := repeating_identifiers(table):
        raise InputError(
            f"{table.source}: the identifier {listing(repeating)} repeats, so k rows may be fewer than k "
            "people. Keep one row for each person, or --drop it if it does not name people."
        )
    # The recipe's own columns were settled when it was made. The others may show that people repeat here.
    if len(table.names) > len(names) and (keys := Identities.of(table, names).keys):
        raise InputError(
            f'{table.source}: "{keys[0].column}" seems to name people who have several rows, so k rows '
            "may be fewer than k people. Keep one row for each person, or --drop it if it names nobody."
        )
    if extra := [name for name in table.names if name not in names]:
        notes.append(f"Left out, as the recipe does not have them: {listing(extra)}.")
    if pooled := [s.name for s in recipe.scales if s.pools and s.name not in table.hierarchies]:
        notes.append(f"Without --hierarchies, rare values of {listing(pooled)} fit none of their groups.")
    return table.select(names), notes


def _deepest_regions(recipe: Recipe, bins: Sequence[Codes]) -> Codes:
    deepest = np.zeros(len(bins[0]), dtype=np.int64)
    members = [np.arange(len(deepest))]
    for number, region in enumerate(recipe.regions, 1):
        inside = np.zeros(recipe.scales[region.scale].size + 1, dtype=bool)
        inside[list(region.bins)] = True
        rows = members[region.parent]
        members.append(rows[inside[bins[region.scale][rows]]])
        deepest[members[-1]] = number
    return deepest


def _standing_regions(recipe: Recipe, deepest: Codes, secret: Column | None) -> Codes:
    order = np.argsort(deepest, kind="stable")
    members = np.split(order, np.searchsorted(deepest[order], np.arange(1, len(recipe.regions) + 1)))
    regions, demand = np.zeros_like(deepest), recipe.demand
    parents = [0, *(region.parent for region in recipe.regions)]
    standing_below: list[list[int]] = [[] for _ in parents]
    for number in range(len(recipe.regions), 0, -1):
        rows, parent, below = members[number], parents[number], standing_below[number]
        stands = len(rows) >= demand.k and (secret is None or _diversity(secret, rows) >= demand.diversity)
        # A group just below can take the rows in. Next to the root any can, since suppression comes next.
        hosts = [other for other in below if parents[other] == number or not parent]
        if len(rows) and not stands and hosts:
            host = min(hosts, key=lambda other: len(members[other]))
            below.remove(host)
            members[number], stands = np.concatenate([rows, members[host]]), True
        if stands:
            regions[members[number]] = number
            below.append(number)
        else:
            members[parent] = np.concatenate([members[parent], rows])
        standing_below[parent] += below
    return regions


def _diversity(secret: Column, rows: Codes) -> int:
    return int(np.sum(np.unique(secret.codes[rows]) < len(secret.values)))


def _extents(recipe: Recipe, position: int) -> tuple[list[Bins], Codes]:
    """The distinct extents on one scale, and each region's. An empty one has never been cut."""
    distinct: dict[Bins, int] = {(): 0}
    which = [0]
    for region in recipe.regions:
        cut_here = region.scale == position
        which.append(distinct.setdefault(region.bins, len(distinct)) if cut_here else which[region.parent])
    return list(distinct), np.array(which)


def _column(real: Column, cells: Sequence[Cell], choice: Codes) -> Column:
    values, sets = [c for c in cells if isinstance(c, str)], [c for c in cells if not isinstance(c, str)]
    entries = np.argsort(np.argsort([not isinstance(c, str) for c in cells], kind="stable"))
    return Column.build(real.name, real.kind, values, sets, entries[choice], real.style)


def _checked(recoded: Table, recipe: Recipe) -> str:
    """Counts k and l again on the finished cells."""
    keys = row_keys((recoded[scale.name].codes for scale in recipe.scales), len(recoded))
    smallest, diversity = int(np.bincount(keys).min()), 1
    if recipe.target is not None:
        secret = recoded[recipe.target]
        pairs = np.unique(keys[secret.is_exact] * secret.entry_count + secret.codes[secret.is_exact])
        diversity = int(np.bincount(pairs // secret.entry_count, minlength=keys.max() + 1).min())
    if smallest < recipe.demand.k or diversity < recipe.demand.diversity:
        raise RuntimeError("The recoded table misses k or l.")
    of_target = "" if recipe.target is None else f', and l = {diversity} for "{recipe.target}"'
    return f"{keys.max() + 1:,} groups: k = {smallest} on {len(recipe.scales)} columns{of_target}."
