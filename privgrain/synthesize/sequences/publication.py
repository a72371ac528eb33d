"""Synthetic people who are fit to publish. Where a flat table counts or chooses rows, this takes people."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from privgrain.errors import InputError, listing
from privgrain.synthesize.choosing import chosen_people, pool_factor
from privgrain.synthesize.config import Config
from privgrain.synthesize.interface import KeptAnalysis, SynthesisRequest, Synthetic
from privgrain.synthesize.outliers import outliers
from privgrain.synthesize.risky import learned_rows
from privgrain.synthesize.screening import caps, in_tiny_classes, screened, without_longest
from privgrain.synthesize.sequences.evidence import Bars, VisitRule
from privgrain.synthesize.sequences.model import PeopleModel
from privgrain.synthesize.sequences.panels import Panels, has_kinds_of_rows
from privgrain.synthesize.sequences.pool import drawn_pool
from privgrain.synthesize.sequences.rules import find_visit_rules, obeying_as_people, rules_of_visits
from privgrain.synthesize.transform.pipeline import Transform
from privgrain.synthesize.transform.stage import unused_name
from privgrain.synthesize.transform.visits import constant_columns
from privgrain.table.column import Codes, Column
from privgrain.table.sets import Flags, Floats
from privgrain.table.style import Kind, Style
from privgrain.table.table import Table
from privgrain.table.trajectories import Trajectories, in_sequence
from privgrain.table.whole_numbers import whole_numbers

LARGEST_NUMBER = 10**14


@dataclass(frozen=True)
class _OfLongRows:
    """A named analysis, for people who are drawn in wide format."""

    analysis: KeptAnalysis
    panels: Panels

    def moment_gaps(self, pool: Table, real: Table, uncapped: Table | None = None) -> Floats:
        long = self.panels.long
        return self.analysis.moment_gaps(long(pool), long(real), None if uncapped is None else long(uncapped))


def publishable_people(request: SynthesisRequest, config: Config) -> Synthetic:
    """A table in long format is made with one row for each visit, so that each test has its own column."""
    real, bars = in_sequence(request.table), Bars(request.random("long format"))
    people = request.people or max(1, round((request.rows or len(real)) * real.people / len(real)))
    if (panels := Panels.of(real, bars)) is None:
        made = _people(replace(request, table=real), config, people)
        limit = (
            "The table seems to have several rows for each visit, and they could not be drawn as one. Which "
            "rows come together is kept only roughly, and unlike numbers may be mixed. Give the rows of a "
            f'visit one "{real.roles.sequence}", or give each test a column of its own.'
        )
        return replace(made, notes=(*made.notes, limit)) if has_kinds_of_rows(real) else made
    wide = panels.wide(real)
    request = replace(
        request,
        table=wide,
        target=request.target if request.target in wide else None,
        qi=None,
        analyses=tuple(_OfLongRows(analysis, panels) for analysis in request.analyses),
    )
    made = _people(request, config, people, panels)
    notes = [f'The rows of one time were drawn together, with numbered columns for each "{panels.key}".']
    if len(panels.examples) < len(real[panels.key].values):
        notes.append(f'Rows with a rare "{panels.key}" are left out.')
    if len(panels.real) < len(real):
        notes.append(f'Rows whose "{panels.key}" is blank, or repeats within a visit, are left out.')
    return Synthetic(panels.long(made.table), notes=(*notes, *made.notes))


def _people(request: SynthesisRequest, config: Config, people: int, *known: VisitRule) -> Synthetic:
    """Transform and screen the table, draw more people than are needed, and keep those who fit it best."""
    real, random = request.table, request.random("people")
    visits = Trajectories(real.persons)
    unused, notes = _people_to_leave_out(request, visits)
    examples, stated = real.take_people(~unused), real.facts.rules
    rules = rules_of_visits(examples, random) if stated is None else stated
    visit_rules = find_visit_rules(real, Bars(request.random("rules of visits")))
    transform = Transform.of(request, rules, visit_rules)
    length = unused_name(transform.plain, "number of visits")
    counted = Column.exact(length, Kind.NUMBER, visits.lengths[visits.persons], Style(0))
    safe = screened(transform.plain.with_columns([*transform.plain, counted]), request.target, request.random)
    shown = transform.held_in_range(transform.restored(safe.table))
    sources = learned_rows(request, config, np.arange(real.people), unused | visits.any(safe.left_out))
    model = PeopleModel.fit(
        safe.table.take_people(sources), length, transform.firsts, request.target, config.settings, random
    )
    constants = constant_columns(real, but_for_gaps=True)
    fixed = {*constants, real.roles.sequence or "", *(name for name in transform.firsts if name in real)}

    def restored(plain: Table, persons: Codes) -> Table:
        return transform.restored(
            replace(plain.with_columns([_numbered(real, persons), *plain]), roles=real.roles)
        )

    def repaired(made: Table) -> tuple[Table, Flags]:
        made, broken = obeying_as_people(made, rules, examples, shown, fixed, request.target, random)
        return made, broken | transform.implausible(made)

    wanted = round(people * pool_factor(people * max(1, len(real) // real.people // 4)))
    pool = drawn_pool(model, restored, repaired, [*known, *visit_rules], wanted, random)
    if pool.table.people < people:
        raise InputError(
            f"{real.source}: only {pool.table.people:,} of {pool.drawn:,} synthetic people obey the rules "
            "and ranges of its columns. State fewer rules in a --schema file, or --drop a column that "
            "depends on the time."
        )
    aim = without_longest(_aim(transform, safe.table))
    uncapped = _with_numbers_of(without_longest(real), aim)
    chosen = chosen_people(pool.table, aim, aim.take_people(sources), people, request, config, uncapped)
    kept = pool.table.take_people(chosen)
    notes += [
        *safe.notes,
        *([f"Rules obeyed: {len(rules)}."] if rules else []),
        *_notes_on([rule for rule in visit_rules if rule not in pool.given_up], pool.given_up),
        f"Kept the same in all of a person's rows: {listing(constants, 20) or 'none'}.",
    ]
    if transform.computed:
        notes.append(f"Computed from other columns, or counted from them: {listing(transform.computed, 20)}.")
    if config.settings["share"] < 1:
        notes.append(
            f"The synthesizer learned from a secret random {config.settings['share']:.0%} of the people."
        )
    return Synthetic(kept.replaced(_numbered(real, kept.persons)), notes=tuple(notes))


def _notes_on(kept: Sequence[VisitRule], given_up: Sequence[VisitRule]) -> Iterator[str]:
    for rules, sentence in (
        (kept, "Kept the rules from one visit to the next that were found for {}."),
        (given_up, "Some rules from one visit to the next could not be kept, and are broken: those on {}."),
    ):
        if rules:
            yield sentence.format(listing(dict.fromkeys(name for rule in rules for name in rule.columns), 20))


def _people_to_leave_out(request: SynthesisRequest, visits: Trajectories) -> tuple[Flags, list[str]]:
    table, target, constants = request.table, request.target, constant_columns(request.table)
    unused, notes = np.zeros(table.people, dtype=bool), []
    if constants:
        unused = outliers(
            table.select(constants).take(visits.starts), target if target in constants else None
        )
    if unused.any():
        notes.append(f"People left out for a rare combination of values: {unused.sum():,}.")
    if target is not None and request.has_classes:
        lone = visits.any(in_tiny_classes(table[target], request.random("tiny classes"), table.persons))
        if lone.any():
            notes.append(f'Classes of "{target}" that hardly anybody is in are left out, with their people.')
        unused |= lone
    return unused, notes


def _aim(transform: Transform, safe: Table) -> Table:
    """The screened table to calibrate to, with sums capped: one capped step would move all later values."""
    real, safe, columns = transform.summed(transform.plain), transform.summed(safe), []
    for column in (c for c in real if c.kind.ordered and len(safe[c.name].values) and len(c.values)):
        capped = column.numbers().clip(*caps(column, None, real.persons))
        columns.append(safe[column.name].with_numbers(capped, safe[column.name].is_exact & column.is_exact))
    return transform.held_in_range(transform.restored_from_sums(safe.replaced(*columns)))


def _with_numbers_of(real: Table, aim: Table) -> Table:
    pairs = ((column, real[column.name]) for column in aim if column.kind.ordered)
    return aim.replaced(*(a.with_numbers(b.numbers(), a.is_exact & b.is_exact) for a, b in pairs))


def _numbered(real: Table, persons: Codes) -> Column:
    """New people's numbers start at a power of ten above the real ones, so that no join finds a match."""
    column = real[real.roles.person or ""]
    taken = whole_numbers(column)
    start = 0 if taken is None or taken.max() >= LARGEST_NUMBER else 10 ** len(str(taken.max()))
    labels = (start + 1 + np.arange(persons.max() + 1)).astype(str)
    return Column.build(
        column.name, Kind.IDENTIFIER, labels, [], persons, replace(column.style, code_width=0)
    )
