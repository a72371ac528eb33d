"""Measure the trials that the recommender learns from, and add them to the meta-dataset that is shipped.

    python -m benchmarks.meta_trials DATA [--results benchmarks/results] [--export]

Each configuration is tried on samples of tables in DATA's `corpus/` and `people/`, as `protect` tries it.
Results are appended to meta_trials.csv as they come, so a stopped run goes on where it was.
"""

import argparse
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.meta_dataset import ship
from benchmarks.resuming import measured
from benchmarks.samples import index, sampled
from privgrain.audit.defaults import AUDIT_VERSION
from privgrain.audit.settings import Settings
from privgrain.evaluate.holdout import HoldoutEvaluator
from privgrain.evaluate.splits import holdout_split
from privgrain.recommend.meta_dataset import RISK_FIGURES
from privgrain.recommend.meta_features import META_FEATURES, meta_features
from privgrain.release.choosing import Trials
from privgrain.release.design import unrepeatable
from privgrain.store.rows import MetaRow
from privgrain.synthesize.config import Config, grid_of
from privgrain.synthesize.risky import random_qi_set

# Table, people and threat. Risk falls with the people and rises with the columns, so both vary.
SAMPLES = (
    *(("credit_data", 300, "any"), ("attrition", 1470, "any"), ("schooling", 500, "any")),
    *(("churn", 2500, "any"), ("qsar_biodeg", 1055, "any"), ("compas", 800, "any")),
    *(("benefits", 900, "any"), ("ada_prior", 4000, "any"), ("mfeat_zernike", 2000, "any")),
    *(("crashes", 2000, "any"), ("births", 400, "any"), ("wells", 3000, "any")),
    *(("bank_marketing", 600, "random-1"), ("pendigits", 2000, "any"), ("alcohol", 2500, "random-1")),
)
CONFIGS = (
    *map(str, grid_of("smooth")),
    *("cart:leaf=15", "cart:leaf=30", "cart:leaf=80", "cart:labels=own", "arf:leaf=40"),
    *("gaussian_copula", "gaussian_copula:labels=own", "gaussian_copula:shrinkage=0.3,labels=own"),
    *(f"gaussian_copula:shrinkage={shrinkage},classes=together" for shrinkage in (0, 0.3, 0.6)),
    *("cart:share=0.5", "gaussian_copula:shrinkage=0.3,classes=together,share=0.5"),
    *(
        f"gaussian_copula:shrinkage={s},labels=own,share={share}"
        for s, share in ((0.3, 0.5), (0.6, 0.25), (0.9, 0.1))
    ),
    *("privatesmote", "privatesmote:epsilon=0.1", "mondrian", "mondrian:k=25"),
)


@lru_cache(1)
def trials_of(data: Path, table: str, people: int, threat: str) -> tuple[Trials, Trials]:
    """Ahead of a repeated audit, and of a holdout one."""
    request = sampled(data, table, people).request()
    if threat != "any":
        request = replace(request, qi=random_qi_set(request.table.drop([request.target or ""]), 0, 0))
    settings = Settings(request.qi, target=request.target)
    train, holdout = holdout_split(
        request.table, len(request.table) // 5, request.target, request.random("seal")
    )
    evaluator = HoldoutEvaluator(replace(request, table=train), holdout, settings)
    return Trials.repeated(request, settings, 1), Trials.holdout(evaluator, False)


def measure(data: Path, table: str, people: int, threat: str, config: str) -> dict[str, Any]:
    both = trials_of(data, table, people, threat)
    trial = both[bool(unrepeatable(Config.parse(config)))].run(Config.parse(config))
    return {
        "auc": trial.score,
        "auc_original": trial.score_original,
        **{name: trial.figures[name] for name in RISK_FIGURES},
        "trial_chance": trial.chance,
        "seconds": trial.seconds,
        "measuring_seconds": trial.measuring_seconds,
        **meta_features(both[0].request),
    }


def meta_rows(rows: pd.DataFrame, families: pd.Series) -> list[MetaRow]:
    figures = ("auc", "auc_original", *RISK_FIGURES, "trial_chance", "seconds", "measuring_seconds")
    return [
        MetaRow(
            dataset=f"{row['table']}-{row['people']}",
            data_version="trials",
            family=families[row["table"]],
            qi_set=row["threat"],
            config=row["config"],
            synthesizer=Config.parse(row["config"]).name,
            meta_features={name: row[name] for name in META_FEATURES},
            **{name: row[name] for name in figures},
            failure=None,
            audit_version=AUDIT_VERSION,
        )
        for row in rows.astype(object).where(rows.notna(), None).to_dict("records")
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--results", type=Path, default=Path("benchmarks/results"))
    parser.add_argument("--export", action="store_true", help="Then write them into the package.")
    arguments = parser.parse_args()
    cases = [
        {"table": table, "people": people, "threat": threat, "config": str(Config.parse(config))}
        for table, people, threat in SAMPLES
        for config in CONFIGS
    ]
    with threadpool_limits(1):
        rows = measured(arguments.results / "meta_trials.csv", cases, partial(measure, arguments.data))
    if arguments.export:
        ship(meta_rows(rows, index(arguments.data)["family"]))


if __name__ == "__main__":
    main()
