"""The recommender on the shipped meta-dataset, leaving out one family of tables at a time."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import rankdata
from sklearn.decomposition import PCA

from benchmarks.markdown import markdown
from privgrain.recommend.experience import Experience, task_names
from privgrain.recommend.meta_dataset import load_meta_dataset
from privgrain.recommend.meta_features import META_FEATURES
from privgrain.recommend.pymfe_features import OF_VARIANT
from privgrain.recommend.recommendations import Z_90
from privgrain.recommend.validation import FIGURES, held_out_tasks, regrets

RIVAL = "best fixed order"
# pymfe has nothing on the threat. Both sides also keep what the columns known per person are computed from.
KEPT = ("known_share", "risky_share", "log_rows", "log_columns", "duplicate_share")


def regret(data: Path, results: Path) -> str:
    meta = load_meta_dataset()
    experience = Experience.of(meta)
    found = regrets(experience, experience)
    families = dict(zip(experience.tasks, experience.families, strict=True))
    by_task = {name: rows.set_index("task")[list(FIGURES)] for name, rows in found.groupby("contender")}
    by_task |= {f"{name} less the {RIVAL}": by_task[name] - by_task[RIVAL] for name in ("ours", "our search")}
    own, theirs = _described_by_pymfe(experience, meta)
    ours, pymfes = (regrets(e, e, ["ours"]).set_index("task")[list(FIGURES)] for e in (own, theirs))
    by_task[f"pymfe's features less ours, {len(ours)} tasks"] = pymfes - ours
    summaries = {name: _summary(rows, families) for name, rows in by_task.items()}
    summaries["90% intervals cover"] = _summary(_coverage(experience), families)
    tasks = by_task["ours"].index
    heading = f"{len(tasks)} of {len(experience.tasks)} tasks, {tasks.map(families).nunique()} families"
    return f"{heading}\n\n{markdown(pd.DataFrame(summaries).T.fillna(''))}"


def _summary(rows: pd.DataFrame, families: dict[str, str]) -> pd.Series:
    """Means, with standard errors that allow for the likeness of one family's tasks."""
    totals = (rows - rows.mean()).groupby(rows.index.map(families)).sum()
    errors = totals.std() * np.sqrt(len(totals)) / len(rows)
    return rows.mean().map("{:.3f}".format) + errors.map(" ± {:.3f}".format)


def _coverage(experience: Experience) -> pd.DataFrame:
    shares = {}
    for task in held_out_tasks(experience, experience):
        expected = task.forecast
        beliefs = {name: expected.beliefs[name] for name in ("relative_auc", "risk")}
        shares[task.name] = {
            name: np.mean(abs(task.outcomes[name][task.places(expected.configs)] - b.mean) <= Z_90 * b.spread)
            for name, b in beliefs.items()
        }
    return pd.DataFrame(shares).T


def _described_by_pymfe(experience: Experience, meta: pd.DataFrame) -> tuple[Experience, Experience]:
    """The tasks whose variants pymfe described: with our features, and with the leading components of its."""
    features = pd.DataFrame(list(meta["meta_features"]), task_names(meta)).filter(like=OF_VARIANT)
    features = features.dropna(how="all").groupby(level=0).median()
    own = experience.among(np.isin(experience.tasks, features.index))
    ranks = rankdata(features.fillna(features.median()).loc[list(own.tasks)], axis=0)
    replaced, described = ~np.isin(META_FEATURES, KEPT), own.meta_features.copy()
    described[:, replaced] = PCA(replaced.sum(), whiten=True, random_state=0).fit_transform(ranks)
    return own, replace(own, meta_features=described)
