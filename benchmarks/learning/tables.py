"""The docs' tables, from the measured scores."""

from collections.abc import Callable
from pathlib import Path

import pandas as pd
from scipy import stats

from benchmarks.learning.scores import MIXED, RIVAL
from benchmarks.markdown import markdown

CASE = ["table", "distribution", "scenario"]


def study(scores: pd.DataFrame) -> str:
    clean = scores.query("distribution == '1-0-0'")
    mixed = scores[scores["distribution"].isin(MIXED)]
    original = clean.query("method == 'none'").assign(method="original")
    grain = scores.query("method == 'grain' and distribution != '1-0-0'")
    by_scenario = grain.pivot_table("f1_macro", ["table", "distribution"], "scenario", sort=False)
    parts = {
        "Table 3, without 0-66-34": pd.concat([_table_3(original).assign(best=""), _table_3(mixed)]),
        "Table 3, with 0-66-34": _table_3(scores.query("distribution != '1-0-0'")),
        "Clean tables": _by_table(clean.query("method in ('none', 'grain')")),
        "grain by scenario": by_scenario.unstack("table").swaplevel(axis=1).sort_index(axis=1),
    }
    parts["grain by scenario"].columns = [" ".join(pair) for pair in parts["grain by scenario"].columns]
    return "\n\n".join(f"{title}\n\n{markdown(frame)}" for title, frame in parts.items())


def corpus(scores: pd.DataFrame) -> str:
    auc = scores.pivot_table("auc", "table", "method")
    others = auc.drop(columns="grain")
    table = pd.DataFrame(
        {"grain": auc["grain"], "best other": others.max(axis=1), "which": others.idxmax(axis=1)}
    )
    wins = int((table["grain"] > table["best other"]).sum())
    means = markdown(auc.mean().sort_values(ascending=False).to_frame("mean AUC"))
    return f"grain has the best mean AUC on {wins} of {len(table)} tables.\n\n{markdown(table)}\n\n{means}"


def rival(scores: pd.DataFrame) -> str:
    parts = []
    for score in ("f1_macro", "auc"):
        cases = scores.pivot_table(score, [*CASE, "seed"], "method")
        parts.append(f"{score}\n\n{markdown(_paired(cases, 'grain', RIVAL))}")
    return "\n\n".join([*parts, markdown(_by_table(scores).T)])


def versions(results: Path) -> str:
    """`grain`'s newest version beside the one before, on the cases of Table 3 that both were scored on."""
    rows = pd.read_csv(results).query("method == 'grain' and pattern == 'random'")
    cases = rows.pivot_table("f1_macro", [*CASE, "seed"], "version").iloc[:, -2:].dropna()
    old, new = cases.columns
    parts = {
        "Table 3": cases.query("distribution in @MIXED"),
        "0-66-34": cases.query("distribution == '0-66-34'"),
    }
    return "\n\n".join(f"{name}\n\n{markdown(_paired(part, new, old), 4)}" for name, part in parts.items())


def mean_with_margin(differences: pd.Series) -> str:
    """The mean, and half the width of its 95% interval."""
    margin = stats.t.ppf(0.975, len(differences) - 1) * differences.sem()
    return f"{differences.mean():+.4f} ± {margin:.4f}"


def _paired(cases: pd.DataFrame, first: object, second: object) -> pd.DataFrame:
    """Means by scenario. The cases of one table and seed share their test rows, so they count as one."""
    rows = {}
    for name, part in [("all", cases), *cases.groupby("scenario")]:
        splits = part.groupby(["table", "seed"]).mean()
        leads = splits[first] - splits[second]
        rows[name] = {
            **splits.mean(),
            "lead": mean_with_margin(leads),
            "ahead": f"{(leads > 0).sum()} of {len(leads)}",
        }
    return pd.DataFrame(rows).T


def patterns(scores: pd.DataFrame) -> str:
    return "\n\n".join(
        f"{pattern}, {score}\n\n{markdown(_by_table(rows, score))}"
        for pattern, rows in scores.groupby("pattern")
        for score in ("f1_macro", "auc")
    )


def settings(scores: pd.DataFrame) -> str:
    scenarios = scores.pivot_table("f1_macro", "method", "scenario", sort=False)
    return markdown(_by_table(scores).join(scenarios))


def _by_table(scores: pd.DataFrame, score: str = "f1_macro") -> pd.DataFrame:
    table = scores.pivot_table(score, "method", "table")
    return table.assign(mean=table.mean(axis=1)).sort_values("mean", ascending=False)


def _table_3(scores: pd.DataFrame) -> pd.DataFrame:
    means = scores.groupby("method")[["f1_macro", "precision_macro", "recall_macro"]].mean()
    winners = scores.pivot_table("f1_macro", CASE, "method").idxmax(axis=1).value_counts(normalize=True)
    table = means.set_axis(["F1", "precision", "recall"], axis=1)
    table["best"] = winners.reindex(table.index, fill_value=0).map("{:.0%}".format)
    scenarios = scores.pivot_table("f1_macro", "method", "scenario")[["AnTr", "AnTe", "AnBo"]]
    return (
        table.join(scenarios).join(_by_table(scores).drop(columns="mean")).sort_values("F1", ascending=False)
    )


BY_SUITE: dict[str, Callable[[pd.DataFrame], str]] = {
    "study": study,
    "rival": rival,
    "rival_elsewhere": rival,
    "corpus": corpus,
    "patterns": patterns,
    "parts": settings,
    "variants": settings,
}
