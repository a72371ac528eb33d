"""A synthetic table that is fit to publish, whichever synthesizer made it."""

from dataclasses import replace

import numpy as np

from privgrain.synthesize.config import Config
from privgrain.synthesize.interface import SynthesisRequest, Synthetic
from privgrain.synthesize.outliers import outliers
from privgrain.synthesize.risky import risky_rows, synthesize
from privgrain.synthesize.rules.finding import find_rules
from privgrain.synthesize.rules.obeying import obeying
from privgrain.synthesize.screening import in_tiny_classes, screened
from privgrain.table.column import Column


def publishable(request: SynthesisRequest, config: Config) -> Synthetic:
    if config.synthesizer.own_rules:
        return synthesize(request, config)
    table, notes = screened(request.table, request.target, request.random("screen"))
    unused = outliers(table, request.target)
    if unused.any():
        notes.append(f"People left out for a rare combination of values: {unused.sum():,}.")
    if request.target is not None and request.has_classes:
        lone = in_tiny_classes(table[request.target], request.random("tiny classes"))
        if lone.any():
            notes.append(
                f'Classes of "{request.target}" that hardly anybody is in are left out, with their people.'
            )
        unused |= lone
    made = synthesize(replace(request, table=table), config, risky_rows(request), unused)
    made = replace(made, notes=(*notes, *made.notes))
    if request.target is not None and request.has_classes:
        made = _with_every_class(made, table[request.target].take(~unused), request.random("classes"))
    stated, examples = request.table.facts.rules, request.table.take(~unused)
    rules = find_rules(examples) if stated is None else stated
    mended, notes = obeying(made.table, rules, examples, table, request.target, request.random("rules"))
    return replace(made, table=mended, notes=(*made.notes, *notes))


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
