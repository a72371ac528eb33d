"""Giving a column the zone or the format of another."""

from dataclasses import replace

from privgrain.io.types import zone_in
from privgrain.table.column import Column
from privgrain.table.style import UNTYPED, Kind, Style
from privgrain.table.table import Table
from privgrain.table.times import step_of
from privgrain.table.zones import moved


def in_zone_of(column: Column, like: Column) -> Column:
    """The same instants on the other's clock. Tables that were read apart may each have their own."""
    source, target = column.style.zone, like.style.zone
    if column.kind is not Kind.DATE or like.kind is not Kind.DATE or source == target:
        return column
    if not source and not column.style.date_format.endswith(("Z", "z")):
        return column
    days, style = moved(column.values.to_numpy(), source, target), replace(column.style, zone=target)
    return Column.build(column.name, column.kind, days, column.sets, column.codes, style)


def with_public_styles(made: Table, read: Table) -> Table:
    """A private release with as much of the source's style as no cell decided.

    A format of times is declared, or else the guarantee names it as inferred.
    """
    return made.with_columns(_with_public_style(column, read[column.name].style) for column in made)


def _with_public_style(column: Column, read: Style) -> Column:
    source_type = UNTYPED if read.source_type.inferred else read.source_type
    if book := source_type.codebook:
        # A category is shown only if it clears the noise. A number can be drawn though one person holds it.
        applied = book.applied and column.kind is Kind.CATEGORY
        book = replace(book.showing(set(column.values) if applied else ()), applied=applied)
        source_type = replace(source_type, codebook=book)
    style = replace(
        column.style, time_format=read.time_format, zone=zone_in(source_type.arrow), source_type=source_type
    )
    if not read.time_format:
        return replace(column, style=style)
    seconds, step = column.values.to_numpy(), step_of(read.time_format)
    # Rounding up could pass the upper bound, and make 24:00.
    seconds = seconds if step == 1 else seconds // step * step
    return Column.build(column.name, column.kind, seconds, column.sets, column.codes, style)
