"""What `protect` gives on whole tables."""

import tempfile
import time
from pathlib import Path
from typing import Any

import pandas as pd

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
from privgrain.synthesize.config import Config
from privgrain.variants.intake import Intake

BESIDE_SDV = ("cmc", "credit_data", "nwtco", "titanic", "wells", "income")
SDV_DEFAULTS = "epochs=300,batch=500,replace=all"
CONFIGS = ("cart", "arf", "gaussian_copula", f"tvae:{SDV_DEFAULTS}", f"ctgan:{SDV_DEFAULTS}")


def beside_sdv(data: Path, results: Path) -> str:
    tables = sources(data, "corpus") | sources(data, "study")
    cases = [{"table": table, "config": config} for config in CONFIGS for table in BESIDE_SDV]
    rows = measured(results / "beside_sdv.csv", cases, lambda table, config: _protect(tables[table], config))
    cells = [f"{r.auc / r.auc_original:.1%}, {r.verdict}, {r.seconds:.0f} s" for r in rows.itertuples()]
    named = rows.assign(cell=cells, config=rows["config"].str.partition(":")[0])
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


def _protect(source: Source, config: str | None, family: str = "") -> dict[str, Any]:
    intake = Intake.of(source.load().whole, source.target)
    with tempfile.TemporaryDirectory() as folder:
        home = Home.open(Path(folder, "home"))
        use_models(home, Experience.of(load_meta_dataset()).without(family))
        chosen = None if config is None else Config.parse(config)
        request = Request(
            Path(folder, "release.csv"), chosen, seed=0, limits=Limits(36_000), compute=Compute()
        )
        started = time.perf_counter()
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
        "seconds": time.perf_counter() - started,
    }
