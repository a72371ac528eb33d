"""Columns of labels: categories, free text and identifiers."""

import re
from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from privgrain.io.cells.masks import is_mask
from privgrain.io.cells.missing import are_place_codes, is_missing, missing_flags
from privgrain.io.cells.numbers import Notation, least_decimals
from privgrain.io.cells.ordered import Spelling, interpret
from privgrain.io.cells.stars import STARS, star_ratings
from privgrain.io.cells.survey import Survey
from privgrain.io.schema import SET_LIKE, ColumnSchema
from privgrain.io.sources.raw import among, matching
from privgrain.table.column import Column
from privgrain.table.labels import split_members
from privgrain.table.sets import CellSet, Interval, Mask, Members, Missing
from privgrain.table.style import Kind, Style
from privgrain.table.wording import counted

_WHOLE = r"^-?[0-9]+(\.0+)?$"


def read_words(survey: Survey, known: ColumnSchema) -> Column:
    """Read free text or identifiers: every cell is kept as it is written, unless it is missing."""
    missing = missing_flags(survey.labels) | among(survey.labels, known.missing)
    rows = np.flatnonzero(missing & ~among(survey.labels, known.values))
    sets = [Missing(label) for label in survey.labels.take(rows).to_pylist()]
    return _column(survey, known, survey.labels, dict(zip(rows.tolist(), sets, strict=True)), Style())


def read_categories(
    survey: Survey,
    known: ColumnSchema,
    groups: Mapping[str, CellSet],
    listed: Collection[str],
    *,
    is_target: bool = False,
) -> tuple[Column, list[str]]:
    """The column, and remarks on what was assumed. `listed` are the values of its hierarchy."""
    labels, declared, remarks = survey.labels, known.declared_sets(), []
    exact = {*known.values, *listed}
    if (
        not known.style
        and "NA" not in declared
        and among(labels, ["NA"]).any()
        and are_place_codes(survey.others)
    ):
        exact.add("NA")
        remarks.append(
            'NA was read as a place, like its neighbours. If not, set missing = ["NA"] in a --schema file.'
        )
    if not known.style and (stars := set(star_ratings(survey)).difference(declared, exact)):
        exact |= stars
        remarks.append(
            "cells of stars alone were read as ratings. If they hide values, list them under missing in a "
            "--schema file."
        )
    if not known.style and not is_target:
        remarks += _settle_shared_names(survey, groups, exact)
    coded = known.style.code_width is not None if known.style else _mostly_codes(survey, groups)

    suspects = matching(labels, SET_LIKE) | missing_flags(labels) | among(labels, [*groups, *declared])
    rows = np.flatnonzero(suspects | (survey.is_other if coded else False))
    doubtful = dict(zip(rows.tolist(), labels.take(rows).to_pylist(), strict=True))
    sets: dict[int, CellSet] = {}
    for row, label in doubtful.items():
        if label in declared and (not is_target or isinstance(declared[label], Missing)):
            sets[row] = declared[label]
        elif label in exact:
            continue
        elif is_missing(label):
            sets[row] = Missing(label)
        elif not is_target and (cell_set := groups.get(label) or (None if coded else _spelled_set(label))):
            sets[row] = cell_set
    if coded and not is_target:
        left = {row: label for row, label in doubtful.items() if row not in sets and label not in exact}
        sets |= _sets_of_codes(left, known)
    if not known.style and any(
        isinstance(s, Members) and s.label[0] not in "{[" and s.label not in groups for s in sets.values()
    ):
        remarks.append(
            "cells like a|b or a~b were read as one of a and b. If they are labels, list them under values "
            "in a --schema file."
        )

    style = known.style or (_code_style(survey) if coded else Style())
    if coded and len(sets) + survey.is_plain.sum() < len(labels) and not known.style:
        style = Style()
    if not known.style and any(set(label) == {"*"} for label in exact):
        style = replace(style, unit=STARS)
    if style.code_width is not None:
        labels = respelled_codes(labels, style)
    return _column(survey, known, _in_known_case(labels, known), sets, style), remarks


def respelled_codes(labels: pa.Array, style: Style) -> pa.Array:
    """`1` and `1.0` are one code, and so are `2139` and `02139` where codes are filled with zeros."""
    codes = pc.replace_substring_regex(labels, r"\.0+$", "")
    if style.code_width:
        codes = pc.if_else(pc.starts_with(codes, "-"), codes, pc.ascii_lpad(codes, style.code_width, "0"))
    if style.least_decimals:
        codes = pc.binary_join_element_wise(codes, "0" * style.least_decimals, ".")
    return pc.if_else(matching(labels, _WHOLE), codes, labels)


def _column(
    survey: Survey, known: ColumnSchema, labels: pa.Array, sets: Mapping[int, CellSet], style: Style
) -> Column:
    entries = np.arange(len(labels))
    entries[list(sets)] = len(labels) + np.arange(len(sets))
    values = pd.arrays.ArrowStringArray(labels.cast(pa.large_string()))
    return Column.build(known.name, known.kind, values, list(sets.values()), entries[survey.raw.codes], style)


def _settle_shared_names(survey: Survey, groups: Mapping[str, CellSet], exact: set[str]) -> list[str]:
    """A name of both a value and a wider group is the group only where no other cell is a value."""
    wider = {
        label for label in exact.intersection(groups) if getattr(groups[label], "members", ()) != (label,)
    }
    if not (shared := wider.intersection(survey.labels.filter(among(survey.labels, wider)).to_pylist())):
        return []
    others = survey.others.keys() - shared
    as_groups = bool(others) and others.isdisjoint(exact) and not survey.is_plain.any()
    if as_groups:
        exact -= shared
    return [
        f"{counted(len(shared), 'label')} of both a value and a group in the hierarchy, read as the "
        f"{'group' if as_groups else 'value'}. Rename the group to tell them apart."
    ]


def _spelled_set(label: str) -> CellSet | None:
    if members := split_members(label):
        return Members(label, members)
    return Mask(label) if is_mask(label) else None


def _mostly_codes(survey: Survey, groups: Mapping[str, CellSet]) -> bool:
    """Whole numbers, with perhaps masks, sets and ranges of them, but no words."""
    others = [label for label in survey.others if label not in groups]
    masked = any(re.fullmatch(r"[0-9]*\*+[0-9]*", label) for label in others)
    if not survey.all_whole and (survey.is_plain.any() or not masked):
        return False
    spelling = Spelling(Kind.NUMBER, Notation.RANGES)
    return all(_spelled_set(label) or spelling.span(label) for label in others)


def _sets_of_codes(labels: Mapping[int, str], known: ColumnSchema) -> dict[int, CellSet]:
    spelling = Spelling(Kind.NUMBER, Notation.RANGES)
    words = [label for label in labels.values() if not re.fullmatch(_WHOLE, label)]
    meanings, _ = interpret(words, spelling, known.upper_excluded)
    sets: dict[int, CellSet] = {}
    for row, label in labels.items():
        if meaning := meanings.get(label):
            # Members keep their spelling here, so that `{02139, 02140}` holds `02139`.
            spelled = None if isinstance(meaning, Interval) else _spelled_set(label)
            sets[row] = spelled or meaning
    return sets


def _code_style(survey: Survey) -> Style:
    codes = survey.labels.filter(survey.is_plain)
    lengths = pc.binary_length(codes).to_numpy()
    width = int(lengths[0]) if survey.has_leading_zeros and np.all(lengths == lengths[0]) else 0
    return replace(Style(), least_decimals=least_decimals(codes, "."), code_width=width)


def _in_known_case(labels: pa.Array, known: ColumnSchema) -> pa.Array:
    """Excel writes `TRUE` where pandas writes `True`."""
    spellings = [value for value in known.values if value.lower() in ("true", "false")]
    for spelling in spellings:
        alike = pc.equal(pc.ascii_lower(labels), spelling.lower())
        labels = pc.if_else(pc.and_not(alike, pa.array(among(labels, spellings))), spelling, labels)
    return labels
