"""From a source's columns to columns of sets: each one's kind, the file's conventions, then its cells."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow.compute as pc

from privgrain.errors import InputError
from privgrain.io.cells import calendars, conventions, times
from privgrain.io.cells.alone import category_schema, spelling_alone
from privgrain.io.cells.categories import read_categories, read_words
from privgrain.io.cells.conventions import Clues, FileHabits
from privgrain.io.cells.dates import Calendar
from privgrain.io.cells.headings import Heading
from privgrain.io.cells.identifiers import is_declared_identifier
from privgrain.io.cells.kinds import infer_kind, mixes_months_and_years, spells_a_number_twice
from privgrain.io.cells.numbers import Notation
from privgrain.io.cells.ordered import Spelling, commonest_unit, read_ordered
from privgrain.io.cells.percentages import FRACTION, bare_unit
from privgrain.io.cells.survey import Survey
from privgrain.io.hierarchies.files import HierarchyRows
from privgrain.io.hierarchies.groups import build_hierarchy, kind_by_file, kind_of_listed
from privgrain.io.options import ReadOptions
from privgrain.io.respelling import changes
from privgrain.io.schema import ColumnSchema
from privgrain.io.sources.raw import RawColumn, TypedNumbers
from privgrain.io.types import zone_in
from privgrain.table.column import Column
from privgrain.table.constraints import Domain
from privgrain.table.hierarchy import Hierarchy
from privgrain.table.sets import CellSet, Missing, Unexplained
from privgrain.table.style import EXACT_WHOLE_NUMBERS, Kind, Style, decimals_of
from privgrain.table.times import ELAPSED
from privgrain.table.wording import counted

# With more labels than this, two spellings of a number are more likely carelessness than two codes.
_MOST_CLASSES, _MOST_CODES = 100, 2000


@dataclass(frozen=True, eq=False)
class ColumnReading:
    column: Column
    hierarchy: Hierarchy | None = None
    notes: tuple[str, ...] = ()
    inferred: str | None = None
    """What was inferred from all cells, or "", before each was read alone. None if read together."""
    changes: tuple[str, ...] = ()
    """How writing the column would differ from its source."""


@dataclass(frozen=True, eq=False)
class ColumnReader:
    raw: RawColumn | TypedNumbers
    source: str
    options: ReadOptions
    known: ColumnSchema | None = None
    grouping: HierarchyRows | Hierarchy | None = None
    is_target: bool = False
    domain: Domain | None = None
    private: bool = False
    """No cell may change how another is read, except through what `ColumnReading.inferred` reports."""
    is_outcome: bool = False
    """It is to be predicted, be it classes or a number."""

    @property
    def place(self) -> str:
        return f'{self.source}, column "{self.raw.name}"'

    @cached_property
    def survey(self) -> Survey:
        if isinstance(self.raw, TypedNumbers):
            return Survey(self.raw.spelled())
        longest = pc.max(pc.binary_length(self.raw.labels)).as_py() or 0
        if longest > self.options.max_cell_length:
            longest = pc.max(pc.utf8_length(self.raw.labels)).as_py()
        self.options.require_within("max_cell_length", longest, self.place, "characters in a cell")
        return Survey(self.raw)

    @cached_property
    def kind(self) -> Kind:
        if self.is_target:
            return Kind.CATEGORY
        if self.known:
            return self.known.kind
        grouping, codebook = self.grouping, self.raw.source_type.codebook
        if codebook and codebook.applied and grouping is None:
            # Value labels are categories whatever they look like, unless that is names or free text.
            return Kind.CATEGORY if (kind := infer_kind(self.survey)).learnable else kind
        if self._is_duration or (
            self.raw.source_type.arrow.startswith(("time32", "time64")) and times.time_format_of(self.survey)
        ):
            return Kind.NUMBER
        if self.is_outcome and grouping is None and self._merges_labels(_MOST_CLASSES):
            return Kind.CATEGORY
        if isinstance(self.raw, TypedNumbers) and grouping is None:
            numbers = self.raw.numbers[~np.isnan(self.raw.numbers)]
            if not len(numbers) or np.any(
                (numbers != np.floor(numbers)) | (abs(numbers) >= EXACT_WHOLE_NUMBERS)
            ):
                return Kind.NUMBER
        if grouping is None:
            return infer_kind(self.survey)
        if is_declared_identifier(self.survey):
            return Kind.IDENTIFIER
        if isinstance(grouping, HierarchyRows):
            return self._kind_under_file(grouping)
        if grouping.listed is not None and grouping.listed.dtype != np.float64:
            return Kind.CATEGORY
        kind = infer_kind(self.survey, _groups(grouping))
        return Kind.NUMBER if grouping.levels and kind is not Kind.DATE else kind

    @cached_property
    def time_format(self) -> str:
        """The format, if the column's numbers are times of day or durations."""
        if self.kind is not Kind.NUMBER:
            return ""
        if self.known and self.known.style:
            return self.known.style.time_format
        if self.known and self.known.time_format is not None:
            if not times.is_time_format(self.known.time_format):
                raise InputError(
                    f'{self.place}: set time_format in the --schema file to one such as "%H:%M".'
                )
            return self.known.time_format
        if self._is_duration:
            return "" if self.known and self._reads_alone else ELAPSED
        return times.time_format_of(self.survey) if isinstance(self.raw, RawColumn) else ""

    @cached_property
    def clues(self) -> Clues:
        is_text = self.kind is Kind.NUMBER and isinstance(self.raw, RawColumn) and not self.time_format
        return Clues.of(self.survey) if is_text else Clues(frozenset(), False)

    @cached_property
    def day_orders(self) -> frozenset[bool]:
        return conventions.day_order(self.survey) if self.kind is Kind.DATE else frozenset()

    def read(self, habits: FileHabits) -> ColumnReading:
        reading = self._read(habits)
        style = replace(reading.column.style, source_type=self.raw.source_type)
        reading = replace(reading, column=replace(reading.column, style=style))
        # Rows that are read like another table's are compared or predicted, and not written back.
        if isinstance(self.raw, TypedNumbers) or (self.known and self.known.style):
            return reading
        return replace(reading, changes=tuple(changes(self.raw, reading.column, reading.hierarchy)))

    def _read(self, habits: FileHabits) -> ColumnReading:
        known = replace(self.known or ColumnSchema(self.raw.name, self.kind), kind=self.kind)
        if self.known and self.known.kind is not self.kind:
            known = ColumnSchema(known.name, known.kind, missing=known.missing)
        if not self.kind.learnable:
            return ColumnReading(read_words(self.survey, known))
        spelling, notes = self._spelling(known, habits)
        hierarchy, inferred = None, None
        if self._reads_alone:
            known, spelling, inferred = self._alone(known, spelling)
        if not self.is_target:
            hierarchy, hierarchy_notes = self._hierarchy(spelling, known.style or Style())
            notes += hierarchy_notes
        column, remarks = self._cells(known, spelling, hierarchy)
        if hierarchy and not known.style and column.style.code_width is not None:
            # Only now is it known how the column spells its codes.
            hierarchy, _ = self._hierarchy(spelling, column.style)
            column, remarks = self._cells(known, spelling, hierarchy)
        remarks += self._doubts(column, hierarchy)
        notes += [f"{self.place}: {remark}" for remark in remarks]
        return ColumnReading(column, hierarchy, tuple(notes), inferred)

    def _alone(self, known: ColumnSchema, spelling: Spelling) -> tuple[ColumnSchema, Spelling, str | None]:
        """The schema and spelling that read each cell by itself, and `ColumnReading.inferred` for them."""
        if self.kind is Kind.CATEGORY:
            return category_schema(known, self.domain), spelling, "" if self.known else "category"
        told = self._told_day_first if self.kind is Kind.DATE else self._told_decimal
        alone, assumed = spelling_alone(
            spelling, told, bool(self.day_orders), isinstance(self.raw, TypedNumbers)
        )
        setting = "day_first" if self.kind is Kind.DATE else "decimal"
        if self.time_format and not (self.known and self.known.time_format):
            setting, assumed = "time_format", f"times written as {self.time_format}"
        if not self.private:
            same = replace(spelling, notation=alone.notation, alone=True) == alone and not assumed
            return (
                (known, alone, "")
                if same and spelling.notation is not Notation.RANGES
                else (known, spelling, None)
            )
        if self.known and assumed:
            raise InputError(
                f"{self.place}: under --epsilon, one cell must not decide how the others are read. Set "
                f"{setting} for this column in the --schema file."
            )
        return known, alone, "" if self.known else f"{self.kind.value}{assumed and ', '}{assumed}"

    @property
    def _reads_alone(self) -> bool:
        return self.private or (self.domain is not None and self.domain.is_declared)

    @property
    def _is_duration(self) -> bool:
        return self.raw.source_type.arrow.startswith("duration")

    def _merges_labels(self, most_labels: int) -> bool:
        is_few = isinstance(self.raw, RawColumn) and len(self.raw.labels) <= most_labels
        return is_few and spells_a_number_twice(self.survey.labels)

    @property
    def _declared(self) -> ColumnSchema | None:
        """The column's schema if a user wrote it. One fitted to another table can be overruled by cells."""
        return self.known if self.known and not self.known.style else None

    @property
    def _told_day_first(self) -> bool | None:
        told = self.options.day_first
        return self._declared.day_first if told is None and self._declared else told

    @property
    def _told_decimal(self) -> str | None:
        return self.options.decimal or (self._declared.decimal if self._declared else None)

    def _kind_under_file(self, file: HierarchyRows) -> Kind:
        if kind := kind_by_file(file, self.raw.name):
            return kind
        if not self.survey.is_plain.any():
            return kind_of_listed(file, self.raw.name)
        kind = infer_kind(self.survey, file.group_labels)
        return kind if kind in (Kind.NUMBER, Kind.CATEGORY) else Kind.NUMBER

    def _spelling(self, known: ColumnSchema, habits: FileHabits) -> tuple[Spelling, list[str]]:
        if self.kind is Kind.DATE:
            order = conventions.settle_day_order(
                self.survey, self.day_orders, self._told_day_first, self.known, habits, self.place
            )
            calendar, remarks = self._calendar()
            notes = [f"{self.place}: {remark}" for remark in remarks]
            return Spelling(self.kind, day_first=order, calendar=calendar), notes
        if self.time_format:
            return Spelling(self.kind, time_format=self.time_format), []
        if self.kind is Kind.CATEGORY or isinstance(self.raw, TypedNumbers):
            return Spelling(self.kind), []
        notation, notes = conventions.settle_notation(
            self.survey, self.clues, self._told_decimal, self.known, habits, self.place
        )
        unit, remarks = self._unit(notation, known)
        return Spelling(self.kind, notation, unit=unit), notes + [f"{self.place}: {x}" for x in remarks]

    def _unit(self, notation: Notation, known: ColumnSchema) -> tuple[str, list[str]]:
        unit = commonest_unit(self.survey, notation, known.unread_sets())
        if fitted := known.style:
            remark = (
                "its numbers have a unit or a % sign, which the first table's lacked. They were not "
                "converted, so check that both are on one scale."
            )
            return fitted.unit, [remark] * bool(unit and not fitted.unit)
        if unit != "%" or not (bare := bare_unit(self.survey, notation)):
            return unit, []
        # Under privacy, the other cells may not choose a cell's scale.
        unit = "%" if self.private else bare
        meaning = "29% was read as 0.29" if unit == FRACTION else "0.5 was read as 0.5%"
        return unit, [
            f"it mixes percentages and bare numbers, and a cell like {meaning}. If that is wrong, write them "
            "all in one way."
        ]

    def _calendar(self) -> tuple[Calendar, list[str]]:
        labels, heading, source_type = self.survey.labels, self.survey.heading, self.raw.source_type
        typed = zone_in(source_type.arrow)
        if style := self.known and self.known.style:
            bare = style.zone and not typed and calendars.lacks_offsets(labels)
            remarks = [f"times with no offset were taken to be in {style.zone}."] if bare else []
            return Calendar(style.first_year, style.zone, bool(typed)), remarks
        if self._reads_alone:
            bounds = self.domain.bounds if self.domain else None
            zone = "" if source_type.inferred else typed
            return Calendar(calendars.first_year_alone(heading, bounds), zone, bool(typed)), []
        first_year = calendars.first_year(labels, heading)
        zone, fits = (typed, True) if typed else calendars.zone_of(labels)
        remarks = (
            [] if fits else ["its offsets fit no one time zone, so all times were moved to the commonest."]
        )
        return Calendar(first_year, zone, bool(typed)), remarks

    def _hierarchy(self, spelling: Spelling, style: Style) -> tuple[Hierarchy | None, list[str]]:
        if isinstance(self.grouping, HierarchyRows):
            return build_hierarchy(self.grouping, spelling, style)
        return self.grouping, []

    def _cells(
        self, known: ColumnSchema, spelling: Spelling, hierarchy: Hierarchy | None
    ) -> tuple[Column, list[str]]:
        if self.kind is Kind.CATEGORY:
            self._require_few(len(self.survey.labels))
            listed = [] if hierarchy is None or hierarchy.listed is None else hierarchy.listed.tolist()
            return read_categories(self.survey, known, _groups(hierarchy), listed, is_target=self.is_target)
        in_bulk = self.kind is Kind.NUMBER and not spelling.alone and not spelling.time_format
        if isinstance(self.raw, TypedNumbers) and in_bulk and _is_ready(self.raw, known):
            return _typed_column(self.raw, known), []
        return read_ordered(self.survey, spelling, known, _groups(hierarchy), self._require_few)

    def _require_few(self, labels: int) -> None:
        self.options.require_within("max_categories", labels, self.place, "distinct labels")

    def _doubts(self, column: Column, hierarchy: Hierarchy | None) -> list[str]:
        remarks = []
        if unexplained := [i for i, cell_set in enumerate(column.sets) if isinstance(cell_set, Unexplained)]:
            cells = int(column.entry_counts()[len(column.values) :][unexplained].sum())
            what = "code" if column.kind is Kind.CATEGORY else column.kind.value
            remarks.append(
                f"{counted(cells, 'cell')} with no readable {what} or range, taken to allow any value. "
                'Explain their labels with --hierarchies, or set kind = "category" in a --schema file.'
            )
        file = self.grouping if isinstance(self.grouping, HierarchyRows) else None
        if file and hierarchy and (unlisted := int(hierarchy.lacks(column.values).sum())):
            remarks.append(f"{counted(unlisted, 'value is', 'values are')} not in {file.source}.")
        inferred = not self.known and not self.is_target
        if inferred and column.kind is Kind.CATEGORY and mixes_months_and_years(self.survey):
            remarks.append(
                "labels like 2020-01 may be months or spans of years here, so they were kept as categories. "
                'Set kind = "date" or "number" in a --schema file.'
            )
        if inferred and column.kind is Kind.NUMBER and self._merges_labels(_MOST_CODES):
            remarks.append(
                "labels that differ only in a last zero, as 1.1 and 1.10 do, were read as one number. If "
                'they are codes or classes, set kind = "category" in a --schema file.'
            )
        if inferred and _may_be_serial_dates(column):
            remarks.append(
                "its numbers may be a spreadsheet's counts of days, and were kept as numbers. To have dates, "
                "format the cells as dates and save the file again."
            )
        return remarks


def read_columns(readers: Sequence[ColumnReader], separator: str | None, fitted: bool) -> list[ColumnReading]:
    """Under a fitted schema, a column that it does not name cannot stop the reading."""
    habits = FileHabits(
        separator,
        frozenset(reader.clues.certain for reader in readers),
        frozenset(next(iter(reader.day_orders)) for reader in readers if len(reader.day_orders) == 1),
    )
    readings = []
    for reader in readers:
        try:
            readings.append(reader.read(habits))
        except InputError as error:
            if not fitted or reader.known or reader.is_target:
                raise
            column = read_words(reader.survey, ColumnSchema(reader.raw.name, Kind.TEXT))
            readings.append(ColumnReading(column, None, (f"Kept as text: {error}",)))
    return readings


def _may_be_serial_dates(column: Column) -> bool:
    """Whether a column named like a date holds a spreadsheet's day counts for the years 1927 to 2064."""
    if column.kind is not Kind.NUMBER or not len(column.values) or not Heading.of(column.name).date:
        return False
    return bool(column.values[0] >= 10_000 and column.values[-1] <= 60_000)


def _groups(hierarchy: Hierarchy | None) -> Mapping[str, CellSet]:
    return {group.label: group for level in hierarchy.levels for group in level.groups} if hierarchy else {}


def _is_ready(raw: TypedNumbers, known: ColumnSchema) -> bool:
    """Whether the numbers can be used as they are: none is infinite, and none is declared missing."""
    labels = [label for label, s in known.declared_sets().items() if isinstance(s, Missing)]
    return not any(label[-1:].isdigit() for label in labels) and not np.isinf(raw.numbers).any()


def _typed_column(raw: TypedNumbers, known: ColumnSchema) -> Column:
    column = Column.exact(known.name, Kind.NUMBER, raw.numbers + 0.0)
    style = known.style or Style()
    if len(column.values):
        style = replace(style, decimals=decimals_of(column.values.to_numpy()))
    return replace(column, style=style)
