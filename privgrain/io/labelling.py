"""Reading a coded column as its value labels.

A label is then a cell like any other, so that whatever looks for names, screens rare categories or attacks a
release sees it.
"""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from privgrain.io.cells.kinds import infer_kind
from privgrain.io.cells.numbers import plain_numbers
from privgrain.io.cells.ordered import Spelling
from privgrain.io.cells.survey import Survey
from privgrain.io.hierarchies.files import HierarchyRows
from privgrain.io.schema import ColumnSchema
from privgrain.io.sources.raw import RawColumn, TypedNumbers, among
from privgrain.table.codebook import Codebook
from privgrain.table.column import Column
from privgrain.table.constraints import Domain
from privgrain.table.hierarchy import Hierarchy
from privgrain.table.sets import Missing
from privgrain.table.style import Kind, SourceType

Raw = RawColumn | TypedNumbers


def labelled(
    raw: Raw, known: ColumnSchema | None, domain: Domain | None, codes: bool, is_target: bool
) -> Raw:
    """The column with labels in place of codes, if it holds categories and `codes` are not asked for.

    The codebook of the table that `known` was taken from fills in for what this source does not declare.
    """
    own, earlier = raw.source_type.codebook, known.codebook if known else None
    if raw.source_type.arrow.startswith(("date", "time", "duration")) or not (own or earlier):
        return raw
    if earlier and not (own and (own.missing or own.missing_texts)):
        raw = _without_missing(raw, earlier)
    labels = own.answers if own else {}
    if earlier:
        if not earlier.applied:
            return raw
        labels = earlier.answers | labels
    elif not labels or not (is_target or _holds_categories(raw.spelled(), labels, known, domain)):
        return raw
    elif codes:
        return replace(raw.spelled(), nominal=True)
    column = raw.spelled()
    cells = _relabelled(column.labels.to_pylist(), labels, are_codes=bool(own and own.answers))
    if known and known.missing:
        # The user may call a code missing, as well as a label.
        cells = ["" if gap else x for x, gap in zip(cells, among(column.labels, known.missing), strict=True)]
    source_type = SourceType("string", codebook=own and replace(own, applied=True))
    return replace(column.relabelled(pa.array(cells, pa.string())), source_type=source_type)


def lists_codes(grouping: HierarchyRows | Hierarchy, raw: Raw) -> bool:
    """Whether a labelled column's hierarchy is written in its codes, which must then be its cells."""
    book = raw.source_type.codebook
    if not (book and book.applied and isinstance(grouping, HierarchyRows)):
        return False
    listed = grouping.values.labels
    return bool(among(listed, book.answers).any() and not among(listed, book.answers.values()).any())


def with_gaps(column: Column, gaps: RawColumn | None) -> Column:
    """The column, whose declared missing codes were read as empty cells, with each code told apart again."""
    if gaps is None:
        return column
    labels = gaps.labels.to_pylist()
    choice = np.where(gaps.holds(""), -1, gaps.codes)
    return column.with_sets([Missing(label) for label in labels], choice)


def _holds_categories(
    codes: RawColumn, labels: dict[str, str], known: ColumnSchema | None, domain: Domain | None
) -> bool:
    held = codes.labels.filter(pc.not_equal(codes.labels, ""))
    # Beside unlabelled ages, `90 or over` is a remark on a number.
    mostly = 2 * among(held, labels).sum() > len(held)
    if known is None:
        return mostly or infer_kind(Survey(codes)) is Kind.CATEGORY
    if known.style and (known.kind.ordered or known.style.code_width is not None):
        # The first table had numbers. Labels such as `18-24` are those numbers, and their codes are not.
        spelling = Spelling(Kind.DATE if known.kind is Kind.DATE else Kind.NUMBER)
        return mostly and all(spelling.value(x) is not None or spelling.span(x) for x in labels.values())
    if domain and domain.categories is not None:
        return not set(domain.categories).isdisjoint(labels.values())
    return not known.kind.ordered


def _relabelled(cells: list[str], labels: dict[str, str], are_codes: bool) -> list[str]:
    """Cells that are not known to be codes may be labels already, and a label may look like a code."""
    texts = set(labels.values())
    if are_codes:
        return [labels.get(cell) or (f"{cell} (code)" if cell in texts else cell) for cell in cells]
    codes = [cell if cell in labels else _as_code(cell, labels) for cell in cells]
    seen = {(code in labels, cell in texts) for code, cell in zip(codes, cells, strict=True)}
    all_codes = (True, False) in seen and (False, True) not in seen
    pairs = zip(codes, cells, strict=True)
    return [cell if cell in texts and not all_codes else labels.get(code, cell) for code, cell in pairs]


def _as_code(cell: str, codes: Collection[str]) -> str:
    """A program that keeps codes as floats exports 1 as `1.0`."""
    whole, _, fraction = cell.partition(".")
    return whole if whole in codes and not fraction.strip("0") else cell


def _without_missing(raw: Raw, book: Codebook) -> Raw:
    if isinstance(raw, TypedNumbers):
        return replace(raw, numbers=np.where(book.is_missing(raw.numbers), np.nan, raw.numbers))
    missing = among(raw.labels, book.missing_texts) | book.is_missing(plain_numbers(raw.labels))
    missing &= ~among(raw.labels, book.answers.values())
    return raw.relabelled(pc.if_else(missing, "", raw.labels)) if missing.any() else raw
