"""What `protect` gives on whole tables."""

import tempfile
from pathlib import Path
from typing import Any

import pandas as pd

from benchmarks.clock import ProcessorClock
from benchmarks.learning.data import Source, sources
from benchmarks.markdown import markdown
from benchmarks.resuming import measured
from privgrain.recommend.experience import Experience
from privgrain.recommend.meta_dataset import load_meta_dataset
from privgrain.recommend.training import use_models
from privgrain.release.ledger import Ledger
from privgrain.release.protecting import protect_intake
from privgrain.release.request import Request
from privgrain.runtime.compute import Compute
from privgrain.runtime.home import Home
from privgrain.runtime.sandbox import Limits
from privgrain.seeds import generator
from privgrain.synthesize.config import Config
from privgrain.variants.intake import Intake

BESIDE_SDV = ("titanic", "cmc", "wells", "nwtco", "credit_data", "income")
# SDV's defaults would take most of an hour on all of Income, so the larger tables are sampled.
SAMPLES = {"wells": 2000, "nwtco": 2000, "credit_data": 2000, "income": 7500}
SDV_DEFAULTS = "epochs=300,batch=500,replace=all"
CONFIGS = ("cart", "arf", "gaussian_copula", f"tvae:{SDV_DEFAULTS}", f"ctgan:{SDV_DEFAULTS}")


def beside_sdv(data: Path, results: Path) -> str:
    tables = sources(data, "corpus") | sources(data, "study")
    cases = [{"table": t, "rows": SAMPLES.get(t, 0), "config": c} for t in BESIDE_SDV for c in CONFIGS]
    cases += [{"table": "income", "rows": 0, "config": config} for config in CONFIGS if ":" not in config]
    found = measured(
        results / "beside_sdv.csv",
        cases,
        lambda table, rows, config: _protect(tables[table], config, rows=rows),
    )
    named = found.assign(
        table=[f"{r.table}, {r.rows:,} rows" if r.rows else r.table for r in found.itertuples()],
        config=found["config"].str.partition(":")[0],
        cell=[f"{r.auc / r.auc_original:.1%}, {r.verdict}, {r.seconds:.0f} s" for r in found.itertuples()],
    )
    means = named.groupby("config")[["marginal_error", "pair_error", "discriminator_auc"]].mean()
    return f"{markdown(named.pivot(index='table', columns='config', values='cell'))}\n\n{markdown(means)}"


def defaults(data: Path, results: Path) -> str:
    """Each table is searched by twin models that have not seen its family."""
    tables, index = sources(data, "corpus"), pd.read_csv(data / "corpus/index.csv", index_col="name")
    cases = [{"table": table} for table in (index["rows"] * index["columns"]).sort_values().index]
    rows = measured(
        results / "protect_defaults.csv",
        cases,
        lambda table: _protect(tables[table], None, index["family"][table]),
    )
    passed = rows.query("verdict == 'pass'")
    return (
        f"{len(passed)} of {len(rows)} tables pass. Median AUC kept: "
        f"{(passed['auc'] / passed['auc_original']).median():.1%}. "
        f"Median seconds: {rows['seconds'].median():.0f}."
    )


def _protect(source: Source, config: str | None, family: str = "", rows: int = 0) -> dict[str, Any]:
    table = source.load().whole
    intake = Intake.of(
        table.take(generator(0, "sample").permutation(len(table))[: rows or None]), source.target
    )
    with tempfile.TemporaryDirectory() as folder:
        home = Home.open(Path(folder, "home"))
        use_models(home, Experience.of(load_meta_dataset()).without(family))
        chosen = None if config is None else Config.parse(config)
        request = Request(
            Path(folder, "release.csv"), chosen, seed=0, limits=Limits(36_000), compute=Compute()
        )
        with ProcessorClock() as clock:
            outcome = protect_intake(intake, request, Ledger.of_file(home, intake.table))
    likeness = outcome.fidelity.to_dict() if outcome.fidelity else {}
    return {
        "chosen": outcome.config,
        "tried": len(outcome.trials),
        "verdict": outcome.audit.verdict.value if outcome.audit else "nothing audited",
        "risk": outcome.audit and outcome.audit.risk,
        "auc": outcome.score,
        "auc_original": outcome.score_original,
        **{name: likeness.get(name) for name in ("marginal_error", "pair_error", "discriminator_auc")},
        "seconds": clock.seconds,
    }
