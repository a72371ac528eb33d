"""`recommend`: the ways of protecting a table that are most worth trying."""

from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path

import pandas as pd

from privgrain.recommend.recommendations import DEFAULT_TOP, Recommendations, recommend_for
from privgrain.release.intake import Intake
from privgrain.store.datasets import load_dataset
from privgrain.store.home import Home
from privgrain.store.records import Records
from privgrain.store.rows import DatasetRow, RecommendationRow
from privgrain.synthesize.interface import SynthesisRequest
from privgrain.table.table import Table


def recommend(
    source: str | Path | pd.DataFrame | Table,
    target: str,
    *,
    qi: Iterable[str] | str | None = None,
    top: int = DEFAULT_TOP,
    model: str = "twins",
    home: str | Path | None = None,
) -> Recommendations:
    """The configurations most likely to give a useful release that passes the audit, the best first."""
    return recommend_for(Intake.of(source, target, qi).request(seed=0), top, model, Home.open(home))


def record_recommendations(home: Home, dataset: DatasetRow) -> Recommendations:
    found = recommend_for(
        SynthesisRequest(load_dataset(home, dataset).whole, dataset.target), DEFAULT_TOP, "twins", home
    )
    for one in found.recommendations:
        Records(home).write(
            RecommendationRow(dataset=dataset.name, data_version=dataset.data_version, **asdict(one))
        )
    return found
