"""A synthetic table that is fit to publish, whichever synthesizer made it."""

from dataclasses import replace

import numpy as np

from privgrain.errors import InputError, listing
from privgrain.synthesize.choosing import chosen_people, is_calibrated, pool_factor
from privgrain.synthesize.config import SYNTHESIZERS, Config
from privgrain.synthesize.interface import SynthesisRequest, Synthetic
from privgrain.synthesize.outliers import outliers
from privgrain.synthesize.risky import learned_rows, risky_rows, synthesize
from privgrain.synthesize.rules.finding import find_rules
from privgrain.synthesize.rules.obeying import obeying
from privgrain.synthesize.screening import in_tiny_classes, screened
from privgrain.synthesize.sequences.publication import publishable_people
from privgrain.synthesize.transform.pipeline import Transform
from privgrain.table.column import Codes, Column
from privgrain.table.roles import Roles
from privgrain.table.sets import Flags

SPARE_FACTOR = 1.3


def publishable(request: SynthesisRequest, config: Config) -> Synthetic:
    """Transform and screen the table, synthesize, transform back, obey the rules, and calibrate."""
    require_able(config, request.table.roles, request.qi)
    if request.table.roles.sequence:
        return publishable_people(request, config)
    if config.synthesizer.own_rules:
        return synthesize(request, config)
    unused, notes = _people_to_leave_out(request)
    stated, examples = request.table.facts.rules, request.table.take(~unused)
    rules = find_rules(examples) if stated is None else stated
    transform = Transform.of(request, rules)
    safe = screened(transform.plain, request.target, request.random)
    shown = transform.held_in_range(transform.restored(safe.table))
    notes += safe.notes
    if transform.computed:
        notes.append(f"Computed from other columns, or counted from them: {listing(transform.computed, 20)}.")

    rows, drawn = _row_counts(request, config, bool(transform.ranges))
    qi = request.qi and (tuple(name for name in request.qi if name in safe.table) or None)
    plain = replace(request, table=safe.table, rows=drawn, qi=qi, analyses=())
    made = synthesize(plain, config, risky_rows(request) | safe.left_out, unused | safe.left_out)
    made = replace(made, table=transform.restored(made.table))
    if rows and drawn and drawn > rows:
        implausible = transform.implausible(made.table)
        made = _taken(made, np.argsort(implausible, kind="stable")[: max(rows, np.sum(~implausible))])
    mended, repairs = obeying(
        transform.held_in_range(made.table), rules, examples, shown, request.target, request.random("rules")
    )
    made = replace(made, table=mended, notes=(*notes, *made.notes, *repairs))
    if rows and len(mended) > rows:
        learned = shown.take(learned_rows(request, config, np.arange(len(shown)), unused | safe.left_out))
        made = _taken(made, chosen_people(mended, shown, learned, rows, request, config))
    if request.target is not None and request.has_classes:
        whole = _with_every_class(made, shown[request.target].take(~unused), request.random("classes"))
        if whole is not made:
            mended = obeying(whole.table, rules, examples, shown, request.target, request.random("again"))[0]
            made = replace(whole, table=mended)
    return made


def can_calibrate(config: Config) -> bool:
    """Calibration chooses among spare rows, which a synthesizer that publishes real ones does not have."""
    return not config.synthesizer.own_rules and config.settings["replace"] == "all"


def inability(config: Config, roles: Roles, qi: tuple[str, ...] | None) -> str | None:
    """Why the configuration cannot release a table with these roles, and what to do."""
    if roles.sequence and not (config.synthesizer.sequences and can_calibrate(config)):
        able = listing(name for name, synthesizer in SYNTHESIZERS.items() if synthesizer.sequences)
        asked = "replace=risky" if config.synthesizer.sequences else config.name
        return (
            f"{'--epsilon' if config.synthesizer.private else asked} cannot make people with several rows; "
            f"{able} can. Choose that, or leave out --sequence to keep one row of each person."
        )
    if roles.weight and config.synthesizer.recodes and roles.weight in (qi or [roles.weight]):
        return (
            f'{config.name} would blur the weights in "{roles.weight}", which could then not be used. Name '
            "the columns to blur with --qi, without that one."
        )
    return None


def require_able(config: Config, roles: Roles, qi: tuple[str, ...] | None) -> None:
    if reason := inability(config, roles, qi):
        raise InputError(reason)


def _people_to_leave_out(request: SynthesisRequest) -> tuple[Flags, list[str]]:
    unused, notes = outliers(request.table, request.target), []
    if unused.any():
        notes.append(f"People left out for a rare combination of values: {unused.sum():,}.")
    if request.target is not None and request.has_classes:
        lone = in_tiny_classes(
            request.table[request.target], request.random("tiny classes"), request.table.persons
        )
        if lone.any():
            notes.append(
                f'Classes of "{request.target}" that hardly anybody is in are left out, with their people.'
            )
        unused |= lone
    return unused, notes


def _row_counts(request: SynthesisRequest, config: Config, may_reject: bool) -> tuple[int | None, int | None]:
    """How many rows to release, and how many to draw. None is as many as the synthesizer makes by nature."""
    if not can_calibrate(config):
        return request.rows, request.rows
    rows = request.rows or len(request.table) * config.synthesizer.rows_per_row(config.settings)
    if is_calibrated(request, config):
        return rows, round(rows * pool_factor(rows))
    return rows, round(rows * SPARE_FACTOR) if may_reject else request.rows


def _taken(made: Synthetic, rows: Codes) -> Synthetic:
    return replace(
        made, table=made.table.take(rows), origin=None if made.origin is None else made.origin[rows]
    )


def _with_every_class(made: Synthetic, real: Column, random: np.random.Generator) -> Synthetic:
    """A class that the synthesizer lost is given, at its real share, to rows that another class can spare."""
    target = made.table[real.name]
    lost = np.flatnonzero(~real.values.isin(target.values))
    if not len(lost):
        return made
    wanted = np.maximum(1, real.entry_counts()[lost] * len(target) // len(real))
    labels = np.concatenate([lost, np.repeat(lost, wanted - 1)])
    spare = np.delete(np.arange(len(target)), np.unique(target.codes, return_index=True)[1])
    rows = random.permutation(spare)[: len(labels)]
    choice = np.full(len(target), -1)
    choice[rows] = labels[: len(rows)]
    target = target.with_values(real.values, choice)
    note = f'{len(lost)} classes of "{real.name}" were lost, and are given to {len(rows)} random rows.'
    table = made.table.with_columns(target if c.name == real.name else c for c in made.table)
    return replace(made, table=table, notes=(*made.notes, note))
