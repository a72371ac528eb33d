"""The figures behind Lange et al.'s heat maps, their benefit of generalizing and their privacy tables."""

import pandas as pd

from privgrain.anonymize.distribution import Scenario
from privgrain.learn.task import Task
from privgrain.study.report.results import CLEAN, NO_ORIGINALS, SCENARIOS, Results, comparable, in_order

# Both leave as many cells original. One generalizes half of the rest, and the other deletes them all.
COUNTERPARTS = {"66-17-17": "66-0-34", "33-33-34": "33-0-67"}


def losses(results: Results, without_originals: bool) -> pd.DataFrame:
    """Methods × scenarios: the score lost against the dataset's baseline, the least first."""
    blurred, baselines = results.blurred, results.baselines
    chosen = (blurred["distribution"] == NO_ORIGINALS) == without_originals
    scores = comparable(blurred[chosen & blurred["dataset"].isin(baselines.index)])
    if scores.empty:
        return pd.DataFrame()
    lost = scores.assign(loss=scores["dataset"].map(baselines) - scores["score"])
    table = lost.pivot_table("loss", "method", "scenario").reindex(columns=SCENARIOS).dropna(axis=1)
    return table.loc[table.mean(axis=1).sort_values().index]


def benefits(results: Results) -> pd.DataFrame:
    """By dataset, scenario and distribution: the best F1 over the best at its counterpart, less one.

    The other tasks' scores can be 0 or less, so of those it is the difference.
    """
    rows = []
    for (dataset, scenario), scores in results.blurred.groupby(["dataset", "scenario"]):
        by_side = scores.pivot_table("score", ["method", "seed"], "distribution")
        for mixed, deleted in COUNTERPARTS.items():
            both = by_side.reindex(columns=[mixed, deleted]).dropna()
            if len(both):
                best = both.groupby("method").mean().max()
                unit = best[deleted] if (scores["task"] == Task.CLASSES.value).all() else 1
                rows.append((dataset, scenario, mixed, (best[mixed] - best[deleted]) / unit))
    return pd.DataFrame(rows, columns=["dataset", "scenario", "distribution", "benefit"])


def privacy_by_distribution(results: Results) -> pd.DataFrame:
    shown = ["marketer_risk_before", "k_anonymity_before", "set_marketer_risk", "set_unique_share"]
    means = _training_sides(results).groupby(["dataset", "distribution"])[shown].mean().reset_index()
    place = means["distribution"].map(in_order(means["distribution"]).index)
    return means.assign(place=place).sort_values(["dataset", "place"])


def privacy_by_method(results: Results) -> pd.DataFrame:
    sides = _training_sides(results)
    mixed = comparable(sides[~sides["distribution"].isin([CLEAN, NO_ORIGINALS])])
    return mixed.groupby("method")[["marketer_risk", "k_anonymity"]].mean().sort_values("marketer_risk")


def _training_sides(results: Results) -> pd.DataFrame:
    """The privacy figures of the cases whose training side is anonymized, and of the clean table."""
    rows = results.privacy
    return rows[(rows["scenario"] != Scenario.TEST) | (rows["distribution"] == CLEAN)]
