"""A recipe: the cuts of one release, kept so that another file can be recoded alike."""

import json
import math
from dataclasses import dataclass, replace
from pathlib import Path

from cattrs.errors import BaseValidationError

from privgrain.errors import InputError
from privgrain.io import plain
from privgrain.io.schema import ColumnSchema, Schema
from privgrain.synthesize.mondrian.partition import Demand, Region
from privgrain.synthesize.mondrian.scale import Scale
from privgrain.synthesize.screening import FEWEST_HOLDERS
from privgrain.table.sets import Missing
from privgrain.table.table import Table

FORMAT_VERSION = 3


@dataclass(frozen=True)
class Recipe:
    demand: Demand
    most_suppressed: float
    """A share of the rows."""
    target: str | None
    schema: Schema
    scales: tuple[Scale, ...]
    regions: tuple[Region, ...]
    person: str | None = None
    """The column that names people. k counts them only if none has several rows."""
    format_version: int = FORMAT_VERSION


def shareable_schema(table: Table) -> Schema:
    """How the table was read, without any label that is rare."""
    columns = []
    for column in table:
        read = ColumnSchema.of(column)
        common = set(column.values[column.entry_counts()[: len(column.values)] >= FEWEST_HOLDERS])
        gaps = tuple(cell_set for cell_set in read.sets if isinstance(cell_set, Missing))
        columns.append(replace(read, sets=gaps, values=tuple(v for v in read.values if v in common)))
    return Schema(tuple(columns))


def load_recipe(path: Path) -> Recipe:
    remedy = "Give the .recipe.json file that `privgrain protect --config mondrian` wrote beside its release."
    try:
        document = json.loads(path.read_bytes())
        version = document["format_version"]
        recipe = plain.converter.structure(document, Recipe) if version in (1, 2, FORMAT_VERSION) else None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. {remedy}") from None
    except (ValueError, KeyError, TypeError, RecursionError, BaseValidationError):
        raise InputError(f"{path} is not a recipe. {remedy}") from None
    if recipe is None:
        raise InputError(f"{path} has a format that this privgrain does not read. {remedy}")
    if not _is_sound(recipe):
        raise InputError(f"{path} is damaged. {remedy}")
    return recipe


def _is_sound(recipe: Recipe) -> bool:
    kinds, scales = {column.name: column.kind for column in recipe.schema.columns}, recipe.scales
    return (
        recipe.demand.k >= 2
        and recipe.demand.diversity >= 1
        and 0 <= recipe.most_suppressed <= 1
        and (recipe.target in kinds if recipe.target is not None else recipe.demand.diversity == 1)
        and bool(scales)
        and all(kinds.get(scale.name) is scale.kind and _is_sound_scale(scale) for scale in scales)
        and all(
            0 <= region.parent <= number
            and 0 <= region.scale < len(scales)
            and _are_bins(region.bins, scales[region.scale].size)
            for number, region in enumerate(recipe.regions)
        )
    )


def _is_sound_scale(scale: Scale) -> bool:
    return (
        all(map(math.isfinite, scale.cuts))
        and list(scale.cuts) == sorted(set(scale.cuts))
        and len(set(scale.values)) == len(scale.values)
        and {label for label, _ in scale.groups}.issuperset(scale.pools)
        and all(_are_bins(bins, scale.size) and bins[-1] < scale.size for _, bins in scale.groups)
    )


def _are_bins(bins: tuple[int, ...], gap: int) -> bool:
    return bins == (gap,) or (
        bool(bins) and list(bins) == sorted(set(bins)) and 0 <= bins[0] <= bins[-1] < gap
    )
