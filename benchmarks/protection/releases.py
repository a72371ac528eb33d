"""What `protect` gives on whole tables."""

import tempfile
from itertools import cycle
from pathlib import Path
from typing import Any

import pandas as pd

from benchmarks.clock import ProcessorClock
from benchmarks.learning.data import Source, sources
from benchmarks.markdown import markdown
from benchmarks.regressions import overlaps
from benchmarks.resuming import measured
from benchmarks.samples import index, sampled
from privgrain.audit.align.people import repeating_identifiers
from privgrain.io.reading import read_table
from privgrain.recommend.experience import Experience
from privgrain.recommend.meta_dataset import load_meta_dataset
from privgrain.recommend.training import use_models
from privgrain.release.defaults import DEFAULT_BUDGET
from privgrain.release.intake import Intake
from privgrain.release.protecting import protect
from privgrain.seeds import generator
from privgrain.store.home import Home

BESIDE_SDV = ("titanic", "cmc", "wells", "nwtco", "credit_data", "income")
# SDV's defaults are slow, so the larger tables are sampled.
SAMPLES = {"wells": 2000, "nwtco": 2000, "credit_data": 2000}
SDV_CONFIGS = tuple(f"{name}:epochs=300,batch=500,replace=all" for name in ("tvae", "ctgan"))
CONFIGS = ("cart", "arf", "gaussian_copula", *SDV_CONFIGS)
SMALL_SAMPLES = (300, 450, 600, 750, 900)
MOST_NARROW_COLUMNS = 40
# Each table of `steward/`, with its target and the analysis that it is known for.
ANALYSES = {
    "indo_rct": ("outcome", "outcome ~ rx + risk + age"),
    "colon": ("status", "Surv(time, status) ~ rx + sex + age + obstruct + adhere + node4 + extent + surg"),
    "aids": ("status", "Surv(death - diag, status == 'D') ~ state + sex + age"),
    "rotterdam": (
        "death",
        "Surv(dtime, death) ~ age + meno + size + grade + nodes + log1p(pgr) + log1p(er) + hormon + chemo",
    ),
    "gss_codes": ("gender", "realrinc ~ gender + age + educcat"),
    "nhefs": (
        "qsmk",
        "wt82_71 ~ qsmk + sex + race + age + smokeintensity + smokeyrs + C(exercise) + C(active) + wt71",
    ),
}


def fixed_releases(data: Path, results: Path, cases: list[tuple[str, int, str]]) -> pd.DataFrame:
    """`protect --config` for each table, number of rows (0 is all) and configuration."""
    tables = sources(data, "corpus") | sources(data, "study")
    found = measured(
        results / "beside_sdv.csv",
        [{"table": table, "rows": rows, "config": config} for table, rows, config in cases],
        lambda table, rows, config: protected(tables[table], config, rows=rows),
    )
    return found[[case in cases for case in zip(found["table"], found["rows"], found["config"], strict=True)]]


def beside_sdv(data: Path, results: Path) -> str:
    found = fixed_releases(data, results, [(t, SAMPLES.get(t, 0), c) for t in BESIDE_SDV for c in CONFIGS])
    named = found.assign(
        table=[f"{r.table}, {r.rows:,} rows" if r.rows else r.table for r in found.itertuples()],
        config=found["config"].str.partition(":")[0],
        cell=[f"{r.auc / r.auc_original:.1%}, {r.verdict}, {r.seconds:.0f} s" for r in found.itertuples()],
    )
    means = named.groupby("config")[["marginal_error", "pair_error", "discriminator_auc"]].mean()
    return f"{markdown(named.pivot(index='table', columns='config', values='cell'))}\n\n{markdown(means)}"


def defaults(data: Path, results: Path) -> str:
    """Every whole table, the smallest first."""
    tables = index(data)
    order = (tables["rows"] * tables["columns"]).sort_values().index
    return _summary(_searched(data, results / "protect_defaults.csv", dict.fromkeys(order, 0)))


def small(data: Path, results: Path) -> str:
    """Samples of every third table, of each size in turn."""
    tables = index(data).query(f"rows >= {max(SMALL_SAMPLES)}").sort_index().index[::3]
    return _summary(_searched(data, results / "protect_small.csv", dict(zip(tables, cycle(SMALL_SAMPLES)))))


def analyses(data: Path, results: Path) -> str:
    def measure(table: str) -> dict[str, Any]:
        target, formula = ANALYSES[table]
        intake = Intake.of(read_table(data / "steward" / f"{table}.csv"), target)
        return _protected(intake, None, "", analysis=formula)

    rows = measured(results / "protect_analyses.csv", [{"table": table} for table in ANALYSES], measure)
    shown = [
        "verdict",
        "usefulness",
        "named_overlap",
        "effects_changed",
        "unseen_overlap",
        "bootstrap_overlap",
    ]
    return markdown(rows.set_index("table")[shown])


def _searched(data: Path, path: Path, people: dict[str, int]) -> pd.DataFrame:
    """Each table is searched by twin models that have not seen its family."""
    families = index(data)["family"]
    return measured(
        path,
        [{"table": table, "people": count} for table, count in people.items()],
        lambda table, people: _protected(sampled(data, table, people), None, families[table]),
    )


def _summary(rows: pd.DataFrame) -> str:
    passed = rows.query("verdict == 'pass'")
    kept, late = passed["auc"] / passed["auc_original"], rows["wall_seconds"] > 1.2 * DEFAULT_BUDGET
    narrow = passed[passed["columns"] <= MOST_NARROW_COLUMNS]
    return (
        f"{len(passed)} of {len(rows)} pass. AUC kept: median {kept.median():.1%}, lowest {kept.min():.1%}. "
        f"Overlap of unseen regressions: median {passed['unseen_overlap'].median():.2f}, and a bootstrap's "
        f"{passed['bootstrap_overlap'].median():.2f}. "
        f"Discriminator's AUC up to {MOST_NARROW_COLUMNS} columns: "
        f"median {narrow['discriminator_auc'].median():.3f}. "
        f"Usefulness: {passed['usefulness'].value_counts().to_dict()}. "
        f"Processor seconds: median {rows['seconds'].median():.0f}, most {rows['seconds'].max():.0f}. "
        f"Over the budget by a fifth: {late.sum()}, of which {rows['said_so'][late].sum()} said so. "
        f"People were found exposed in {(rows['left_out'] > 0).sum()}."
    )


def protected(source: Source, config: str | None, family: str = "", rows: int = 0) -> dict[str, Any]:
    """With a holdout audit, which every synthesizer can have."""
    table = read_table(source.file, target=source.target, hierarchies=source.hierarchies)
    sample = table.take(generator(0, "sample").permutation(len(table))[: rows or None])
    intake = Intake.of(sample, source.target, person=next(iter(repeating_identifiers(table)), None))
    return _protected(intake, config, family, holdout=True)


def _protected(
    intake: Intake, config: str | None, family: str, holdout: bool = False, analysis: str | None = None
) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        home = Home.open(Path(folder, "home"))
        use_models(home, Experience.of(load_meta_dataset()).without(family))
        options: dict[str, Any] = {"config": config, "seed": 0, "timeout": 36_000, "holdout": holdout}
        with ProcessorClock() as clock:
            outcome = protect(
                intake.table, target=intake.target, analyses=analysis, threads=1, home=home, **options
            )
    audit, likeness = outcome.audit, outcome.fidelity.to_dict() if outcome.fidelity else {}
    found = {
        "chosen": outcome.config,
        "tried": len(outcome.trials),
        "verdict": audit.verdict.value if audit else "nothing audited",
        "risk": audit and audit.risk,
        "auc": outcome.score,
        "auc_original": outcome.score_original,
        **{name: likeness.get(name) for name in ("marginal_error", "pair_error", "discriminator_auc")},
        "seconds": clock.seconds,
    }
    if holdout:
        return found
    exposure = audit.repetition.exposure if audit and audit.repetition else None
    overlap = bootstrap = None
    if outcome.table is not None:
        real = intake.table.to_frame()
        overlap, bootstrap = overlaps(
            real, [outcome.table.to_frame(), real.sample(frac=1, replace=True, random_state=0)], 0
        )
    useful = outcome.usefulness
    named = [one for one in useful.analyses if one.named] if useful else []
    return found | {
        "columns": len(intake.table.columns),
        "usefulness": useful and useful.verdict,
        "unseen_overlap": overlap,
        "bootstrap_overlap": bootstrap,
        "named_overlap": named[0].overlap if named else None,
        "effects_changed": len(named[0].changed) if named else None,
        "wall_seconds": clock.wall_seconds,
        "said_so": any("over the budget" in note for note in outcome.notes),
        "left_out": exposure and exposure.left_out,
        "reason": audit.reasons[0] if audit and audit.reasons else None,
    }
