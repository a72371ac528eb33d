"""Synthetic people who are fit to publish. Where a flat table counts or chooses rows, this takes people."""

from dataclasses import replace

import numpy as np

from privgrain.errors import InputError, listing
from privgrain.synthesize.choosing import chosen_people, pool_factor
from privgrain.synthesize.config import Config
from privgrain.synthesize.interface import SynthesisRequest, Synthetic
from privgrain.synthesize.outliers import outliers
from privgrain.synthesize.risky import learned_rows
from privgrain.synthesize.screening import caps, in_tiny_classes, screened
from privgrain.synthesize.sequences.model import PeopleModel
from privgrain.synthesize.sequences.rules import obeying_as_people, rules_of_visits
from privgrain.synthesize.transform.pipeline import Transform
from privgrain.synthesize.transform.stage import unused_name
from privgrain.synthesize.transform.visits import constant_columns
from privgrain.table.column import Codes, Column
from privgrain.table.sets import Flags
from privgrain.table.style import Kind, Style
from privgrain.table.table import Table, concat_tables
from privgrain.table.trajectories import Trajectories, in_sequence
from privgrain.table.whole_numbers import whole_numbers

MOST_DRAWS = 5
# Enough of the wanted pool to choose from.
ENOUGH = 0.6
LARGEST_NUMBER = 10**14


def publishable_people(request: SynthesisRequest, config: Config) -> Synthetic:
    """Transform and screen the table, draw more people than are needed, and keep those who fit it best."""
    real, random = in_sequence(request.table), request.random("people")
    request, visits = replace(request, table=real), Trajectories(real.persons)
    unused, notes = _people_to_leave_out(request, visits)
    examples, stated = real.take_people(~unused), real.facts.rules
    rules = rules_of_visits(examples, random) if stated is None else stated
    transform = Transform.of(request, rules)
    length = unused_name(transform.plain, "number of visits")
    counted = Column.exact(length, Kind.NUMBER, visits.lengths[visits.persons], Style(0))
    safe = screened(transform.plain.with_columns([*transform.plain, counted]), request.target, request.random)
    shown = transform.held_in_range(transform.restored(safe.table))
    sources = learned_rows(request, config, np.arange(real.people), unused | visits.any(safe.left_out))
    model = PeopleModel.fit(
        safe.table.take_people(sources), length, transform.firsts, request.target, config.settings, random
    )
    constants = constant_columns(real, but_for_gaps=True)
    fixed = {*constants, *(name for name in transform.firsts if name in real)}

    people = request.people or max(1, round((request.rows or len(real)) * real.people / len(real)))
    wanted = round(people * pool_factor(people * max(1, len(real) // real.people // 4)))
    parts: list[Table] = []
    drawn = 0
    while sum(part.people for part in parts) < ENOUGH * wanted and len(parts) < MOST_DRAWS:
        plain, layout = model.draw(wanted, random)
        numbers = _numbered(real, layout.persons + drawn)
        made = transform.restored(replace(plain.with_columns([numbers, *plain]), roles=real.roles))
        made, broken, repairs = obeying_as_people(made, rules, examples, shown, fixed, request.target, random)
        parts.append(made.take_people(~layout.any(broken | transform.implausible(made))))
        drawn += wanted
    pool = in_sequence(concat_tables(parts))
    if pool.people < people:
        raise InputError(
            f"{real.source}: only {pool.people:,} of {drawn:,} synthetic people obey the rules and ranges of "
            "its columns. State fewer rules in a --schema file, or --drop a column that depends on the time."
        )
    aim = _aim(transform, safe.table)
    kept = pool.take_people(chosen_people(pool, aim, aim.take_people(sources), people, request, config))
    notes += [
        *safe.notes,
        *repairs,
        f"Kept the same in all of a person's rows: {listing(constants, 20) or 'none'}.",
    ]
    if transform.computed:
        notes.append(f"Computed from other columns, or counted from them: {listing(transform.computed, 20)}.")
    if config.settings["share"] < 1:
        notes.append(
            f"The synthesizer learned from a secret random {config.settings['share']:.0%} of the people."
        )
    return Synthetic(kept.replaced(_numbered(real, kept.persons)), notes=tuple(notes))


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


def _numbered(real: Table, persons: Codes) -> Column:
    """New people's numbers start at a power of ten above the real ones, so that no join finds a match."""
    column = real[real.roles.person or ""]
    taken = whole_numbers(column)
    start = 0 if taken is None or taken.max() >= LARGEST_NUMBER else 10 ** len(str(taken.max()))
    labels = (start + 1 + np.arange(persons.max() + 1)).astype(str)
    return Column.build(
        column.name, Kind.IDENTIFIER, labels, [], persons, replace(column.style, code_width=0)
    )
