"""Replacing the rows at risk, and leaving the others as they are (AUTOPRIV's protection phase)."""

from dataclasses import replace

import numpy as np

from privgrain.errors import InputError
from privgrain.seeds import generator
from privgrain.synthesize.config import Config
from privgrain.synthesize.interface import SynthesisRequest, Synthetic
from privgrain.table.column import Codes
from privgrain.table.row_keys import row_keys
from privgrain.table.sets import Flags
from privgrain.table.table import Table, concat_tables

SAFE_GROUP = 3
QI_SHARE = 0.4


def risky_rows(request: SynthesisRequest) -> Flags:
    """Rows whose quasi-identifiers fewer than three rows share."""
    table = request.table
    keys = row_keys((table[name].codes for name in request.qi or table.names), len(table))
    return np.bincount(keys)[keys] < SAFE_GROUP


def random_qi_set(features: Table, seed: int, number: int) -> tuple[str, ...]:
    """Two fifths of the columns, and at least the two that linking needs."""
    count = len(features.columns)
    chosen = generator(seed, "qi", number).permutation(count)[: max(2, round(QI_SHARE * count))]
    return tuple(features.names[position] for position in sorted(chosen))


def learned_rows(request: SynthesisRequest, config: Config, replaced: Codes, unused: Flags | None) -> Codes:
    """Which of the rows to replace the synthesizer learns from."""
    sources, fewest, share = replaced, config.synthesizer.fewest_rows, config.settings["share"]
    if unused is not None and np.sum(~unused[sources]) >= fewest:
        sources = sources[~unused[sources]]
    if share < 1:
        # Whoever may not have been used at all is that much harder to tell from somebody who was not.
        count = max(round(share * len(sources)), fewest)
        sources = np.sort(request.random("share").permutation(sources)[:count])
    return sources


def synthesize(
    request: SynthesisRequest, config: Config, risky: Flags | None = None, unused: Flags | None = None
) -> Synthetic:
    """A variant as the paper makes it, shuffled.

    `risky` overrides which rows count as risky. Rows to replace are learned from unless they are `unused`.
    """
    synthesizer, settings, table = config.synthesizer, config.settings, request.table
    if synthesizer.own_rules:
        return synthesizer.make(request, np.arange(len(table)), len(table), settings)
    if settings["replace"] == "all":
        risky = np.ones(len(table), dtype=bool)
    elif risky is None:
        risky = risky_rows(request)
    sources: Codes = np.flatnonzero(risky)
    random = request.random("rows")
    if 0 < len(sources) < synthesizer.fewest_rows:
        raise InputError(
            f"{table.source}: only {len(sources)} rows are to be replaced, and {config.name} needs "
            f"{synthesizer.fewest_rows} to learn from. Add replace=all to the config, or use privatesmote."
        )
    safe, new = random.permutation(np.flatnonzero(~risky)), len(sources) * synthesizer.rows_per_row(settings)
    if request.rows is not None:
        # A real row is never repeated to fill a larger release.
        safe = safe[: round(request.rows * len(safe) / (len(safe) + new))]
        new = request.rows - len(safe)
    if new and not len(sources):
        raise InputError(f"{table.source}: no row is risky, so none is made. Add replace=all to the config.")
    sources = learned_rows(request, config, sources, unused)
    made = synthesizer.make(request, sources, new, settings) if new else Synthetic(table.take(safe[:0]))
    whole = concat_tables([made.table, table.take(safe)]) if len(safe) else made.table
    origin = None if made.origin is None else np.concatenate([made.origin, safe])
    notes = [f"{len(safe):,} real rows are not risky, and are left as they were."] if len(safe) else []
    if settings["share"] < 1:
        notes.append(f"The synthesizer learned from a secret random {settings['share']:.0%} of the rows.")
    shuffled = random.permutation(len(whole))
    return replace(
        made,
        table=whole.reordered(shuffled),
        origin=None if origin is None else origin[shuffled],
        kept=len(safe),
        notes=(*made.notes, *notes),
    )
