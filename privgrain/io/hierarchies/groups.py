"""The sets that a hierarchy file's labels stand for. Where a label disagrees with its members, they count."""

from collections import defaultdict
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd

from privgrain.errors import InputError
from privgrain.io.cells.categories import respelled_codes
from privgrain.io.cells.kinds import infer_kind
from privgrain.io.cells.masks import is_mask
from privgrain.io.cells.numbers import Notation
from privgrain.io.cells.ordered import Spelling
from privgrain.io.cells.ranges import number_span
from privgrain.io.cells.survey import Survey
from privgrain.io.hierarchies.files import HierarchyRows
from privgrain.table.column import Codes, value_index
from privgrain.table.hierarchy import Hierarchy, Level
from privgrain.table.sets import CellSet, Floats, Interval, Mask, Members, Missing
from privgrain.table.style import Kind, Style, spell_numbers
from privgrain.table.wording import counted


def kind_by_file(file: HierarchyRows, name: str) -> Kind | None:
    """What the file shows its column to hold; None where that is left to the cells."""
    survey = Survey(replace(file.values, name=name))
    spelling = Spelling(Kind.NUMBER, Notation.GROUPED)
    if any(spelling.value(label) is None for label in survey.others):
        dated = Spelling(Kind.DATE), Spelling(Kind.DATE, day_first=False)
        all_dates = any(all(way.value(label) is not None for label in survey.others) for way in dated)
        return Kind.DATE if all_dates else Kind.CATEGORY
    heading = survey.heading
    if not heading.measure and (
        survey.has_leading_zeros or any(is_mask(x) and len(x) > 2 for x in file.group_labels)
    ):
        return Kind.CATEGORY
    if heading.code and survey.all_whole:
        return Kind.CATEGORY
    if any(number_span(label, Notation.RANGES) or spelling.span(label) for label in file.group_labels):
        return Kind.NUMBER
    return None


def kind_of_listed(file: HierarchyRows, name: str) -> Kind:
    """The kind of the hierarchy's values, for a column whose own cells are all generalized or missing."""
    kind = infer_kind(Survey(replace(file.values, name=name)))
    return kind if kind.learnable else Kind.NUMBER


def build_hierarchy(file: HierarchyRows, spelling: Spelling, style: Style) -> tuple[Hierarchy, list[str]]:
    cells = _values(file, spelling, style)
    positions, listed = cells.factorize(sort=True)
    first_rows = np.unique(positions, return_index=True)[1]
    assigned: list[tuple[list[str], Codes]] = []
    members: dict[str, list[Codes]] = defaultdict(list)
    for level in file.levels:
        encoded = level.labels.take(level.codes).dictionary_encode()
        labels, groups = encoded.dictionary.to_pylist(), encoded.indices.to_numpy()
        parents = groups[first_rows]
        if len(clashes := np.flatnonzero(parents[positions] != groups)):
            raise InputError(
                f"{file.place(clashes[0])}: this value is listed before, in another group. "
                "List each value once."
            )
        order = np.argsort(parents, kind="stable")
        for label, held in zip(labels, np.split(order, np.cumsum(np.bincount(parents))[:-1]), strict=True):
            members[label].append(held)
        assigned.append((labels, parents))
    _require_one_parent(file)

    # A cell does not say its level, so a label used at several stands for all that it holds at any.
    sets: dict[str, CellSet] = {}
    disagreeing = 0
    for label, parts in members.items():
        held = np.unique(np.concatenate(parts))
        if not label.strip("*"):
            sets[label], agrees = Missing(label), True
        elif spelling.kind.ordered:
            sets[label], agrees = _ordered_group(label, held, listed.to_numpy(), spelling)
        else:
            sets[label], agrees = _category_group(label, listed[held])
        disagreeing += not agrees
    levels = tuple(Level(tuple(sets[label] for label in labels), parents) for labels, parents in assigned)
    count = counted(disagreeing, "label disagrees", "labels disagree")
    note = f"{file.source}: {count} with the members listed. The members count."
    return Hierarchy(levels, listed), [note] if disagreeing else []


def _require_one_parent(file: HierarchyRows) -> None:
    """A cell holds only the label, so a label under two parents would stand for the members of both."""
    for number, (level, above) in enumerate(pairwise(file.levels), 1):
        parent_of: dict[str, tuple[str, int]] = {}
        cells = (column.labels.take(column.codes).to_pylist() for column in (level, above))
        for row, (label, parent) in enumerate(zip(*cells, strict=True)):
            first_parent, first_row = parent_of.setdefault(label, (parent, row))
            if parent != first_parent and label.strip("*") and (parent + first_parent).strip("*"):
                raise InputError(
                    f"{file.place(row)}: its group at level {number} has another parent in {file.unit} "
                    f"{file.numbers[first_row]}. Give each group one parent, or rename one of the two groups."
                )


def _values(file: HierarchyRows, spelling: Spelling, style: Style) -> pd.Index:
    raw = file.values
    if not spelling.kind.ordered:
        labels = raw.labels if style.code_width is None else respelled_codes(raw.labels, style)
        return value_index(spelling.kind, labels.take(raw.codes).to_pylist())
    values, _ = spelling.bulk_values(Survey(raw))
    for position in np.flatnonzero(np.isnan(values)):
        if (value := spelling.value(raw.labels[position].as_py())) is None:
            raise InputError(
                f"{file.place(int(np.argmax(raw.codes == position)))}: the value is not a "
                f"{spelling.kind}, as those of its column are. Mend it, or give the column the kind "
                '"category" in a --schema file.'
            )
        values[position] = value
    return value_index(spelling.kind, values[raw.codes])


def _ordered_group(label: str, held: Codes, listed: Floats, spelling: Spelling) -> tuple[CellSet, bool]:
    """The set of a group of numbers or dates, and whether a label like `10-19` fits its members."""
    span = spelling.span(label)
    if span is None and spelling.kind is Kind.NUMBER:
        span = number_span(label, Notation.RANGES)
    if held[-1] - held[0] + 1 > len(held):
        return Members(label, tuple(spell_numbers(listed[held]).to_pylist())), span is None
    if span:
        unsure = [replace(span, high_open=True), replace(span, low_open=True)] if span.bare else []
        for interval in (reading.interval(label) for reading in (span, *unsure)):
            if interval and (
                np.searchsorted(listed, interval.low) == held[0]
                and np.searchsorted(listed, interval.high, side="right") == held[-1] + 1
            ):
                return interval, True
    return Interval(label, float(listed[held[0]]), float(listed[held[-1]])), span is None


def _category_group(label: str, held: pd.Index) -> tuple[CellSet, bool]:
    agrees = True
    if is_mask(label):
        agrees = bool(Mask(label).contains(held).all())
    elif held[0].isdigit() and (span := number_span(label, Notation.POINT)):
        interval = span.interval(label)
        agrees = interval is not None and bool(interval.contains(held).all())
    return Members(label, tuple(held)), agrees
