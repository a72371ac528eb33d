"""A synthetic table that is fit to publish, whichever synthesizer made it."""

from dataclasses import replace

import numpy as np

from privgrain.errors import listing
from privgrain.synthesize.calibration import calibrated
from privgrain.synthesize.config import Config
from privgrain.synthesize.interface import SynthesisRequest, Synthetic
from privgrain.synthesize.moments import moment_gaps
from privgrain.synthesize.outliers import outliers
from privgrain.synthesize.risky import learned_rows, risky_rows, synthesize
from privgrain.synthesize.rules.finding import find_rules
from privgrain.synthesize.rules.obeying import obeying
from privgrain.synthesize.screening import in_tiny_classes, screened
from privgrain.synthesize.transform.pipeline import Transform
from privgrain.table.column import Codes, Column
from privgrain.table.sets import Flags
from privgrain.table.table import Table

# Calibration chooses among so many times the rows, but a large release needs less choice.
POOL_FACTORS, WANTED_POOL_ROWS = (2, 6), 30_000
SPARE_FACTOR = 1.3


def publishable(request: SynthesisRequest, config: Config) -> Synthetic:
    """Transform and screen the table, synthesize, transform back, obey the rules, and calibrate."""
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
        made = _taken(made, _chosen(mended, shown, learned, rows, request, config))
    if request.target is not None and request.has_classes:
        whole = _with_every_class(made, shown[request.target].take(~unused), request.random("classes"))
        if whole is not made:
            mended = obeying(whole.table, rules, examples, shown, request.target, request.random("again"))[0]
            made = replace(whole, table=mended)
    return made


def can_calibrate(config: Config) -> bool:
    """Calibration chooses among spare rows, which a synthesizer that publishes real ones does not have."""
    return not config.synthesizer.own_rules and config.settings["replace"] == "all"


def _people_to_leave_out(request: SynthesisRequest) -> tuple[Flags, list[str]]:
    unused, notes = outliers(request.table, request.target), []
    if unused.any():
        notes.append(f"People left out for a rare combination of values: {unused.sum():,}.")
    if request.target is not None and request.has_classes:
        lone = in_tiny_classes(request.table[request.target], request.random("tiny classes"))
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
    if request.analyses or config.settings["moments"]:
        return rows, round(rows * np.clip(WANTED_POOL_ROWS / rows, *POOL_FACTORS))
    return rows, round(rows * SPARE_FACTOR) if may_reject else request.rows


def _chosen(
    pool: Table, shown: Table, learned: Table, rows: int, request: SynthesisRequest, config: Config
) -> Codes:
    """All moments are of screened rows: a mean that held an extreme would give it away by subtraction."""
    count = int(config.settings["moments"] * min(len(learned), rows))
    if not count and not request.analyses:
        return np.arange(rows)
    nothing: np.ndarray = np.empty((len(pool), 0), np.float32)
    named = np.hstack([nothing, *(analysis.moment_gaps(pool, shown) for analysis in request.analyses)])
    general, steadied = moment_gaps(pool, learned, count) if count else (nothing, nothing)
    return calibrated(named, general, steadied, rows, request.random("calibration"))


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
