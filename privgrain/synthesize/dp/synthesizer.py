"""`dp_marginals`. The rows reach it only as counts to which OpenDP has added noise."""

from dataclasses import replace

import numpy as np

from privgrain.errors import InputError, listing
from privgrain.synthesize.dp.steps import in_steps
from privgrain.synthesize.interface import (
    Setting,
    SettingValues,
    SynthesisRequest,
    Synthesizer,
    Synthetic,
    grid,
)
from privgrain.synthesize.rules.obeying import obeying
from privgrain.table.column import Codes, Column
from privgrain.table.constraints import Domain
from privgrain.table.table import Table

# Shares of the budget for finding the bins: with everything declared, and otherwise.
BINNING_SHARES = 0.15, 0.4
# A category must clear a far higher threshold than a cell of a public grid, and a lost class costs most.
CATEGORY_WEIGHT, TARGET_WEIGHT = 3, 10


def make(request: SynthesisRequest, sources: Codes, rows: int, settings: SettingValues) -> Synthetic:
    """A private table. The noise is never seeded, and the table's number of rows is never used as it is."""
    from privgrain.synthesize.dp.binning import category_bins
    from privgrain.synthesize.dp.budget import ROOM, PrivacyBudget, noise_for
    from privgrain.synthesize.dp.intervals import histograms_needed, interval_bins
    from privgrain.synthesize.dp.marginals import fit_marginals

    table, random = request.table, np.random.default_rng()
    domains, undo = {}, {}
    for column in request.table:
        (counted, undo[column.name]), domains[column.name] = in_steps(column, declared_domain(table, column))
        table = table.replaced(counted)
    weights = {
        name: 1
        if d.is_declared or d.kind.ordered
        else TARGET_WEIGHT
        if name == request.target
        else CATEGORY_WEIGHT
        for name, d in domains.items()
    }
    units = sum(histograms_needed(d) if d.kind.ordered else weights[name] for name, d in domains.items())
    budget = PrivacyBudget.of(settings["epsilon"], settings["delta"])
    share = BINNING_SHARES[not all(domain.is_declared for domain in domains.values())]
    rho, delta = budget.rho * ROOM, budget.delta * ROOM / len(domains)
    binnings = []
    for column in table:
        domain, noise = domains[column.name], noise_for(rho * share * weights[column.name] / units)
        binnings.append(
            interval_bins(column, domain, budget, noise, settings["bins"])
            if column.kind.ordered
            else category_bins(column, domain, budget, noise, delta)
        )

    varying = [binning for binning in binnings if binning.size > 1]
    if not varying:
        raise InputError(
            f"{table.source}: at ε = {settings['epsilon']:g} the noise hides every column. Declare bounds "
            "and categories in a --schema file, or raise --epsilon. This attempt has spent ε too."
        )
    binned = {b.name: (b.encode(table[b.name], random), b.size) for b in varying}
    target = request.target if request.target in binned and len(binned) > 1 else None
    classes = (np.zeros(len(table), int), 1) if target is None else binned.pop(target)
    fitted = fit_marginals(list(binned.values()), classes, budget, rho * (1 - share), random)

    count = request.rows or max(1, round(fitted.model.rows / request.sampled_share))
    labels, bins = fitted.sample(count, random)
    drawn = dict(zip(binned, bins, strict=True)) | ({} if target is None else {target: labels})
    columns = (undo[b.name](b.decode(drawn.get(b.name, np.zeros(count, int)), random)) for b in binnings)
    made = Table(tuple(columns), source=table.source)
    public_rules = [rule for rule in request.table.facts.rules or () if not rule.found]
    made, notes = obeying(made, public_rules, made, made, request.target, random)
    if lost := [b.name for b in binnings if len(b.counts) < (1 if b.kind.ordered else 2)]:
        notes.append(
            f"The noise hid all values, or all but one, of {listing(lost, 40)}. Declare their bounds or "
            "categories in a --schema file."
        )
    return Synthetic(made, notes=tuple(notes))


def declared_domain(table: Table, column: Column) -> Domain:
    """A column's public domain. Bounds are dropped for a target of numbers that is read as classes."""
    domain = table.facts.domains.get(column.name, Domain(column.kind))
    return domain if domain.kind is column.kind else replace(domain, kind=column.kind, bounds=None)


SYNTHESIZER = Synthesizer(
    "Noisy marginals. Differentially private when `protect --epsilon` makes it.",
    make,
    {"epsilon": Setting(1.0, 0.001, 100), "delta": Setting(1e-9, 1e-12, 1e-5), "bins": Setting(12, 2, 100)},
    grid(epsilon=(0.5, 1, 3, 10)),
    needs="dp",
    own_rules=True,
    version="3",
    private=True,
)
