"""A judge of usefulness that shares no code with the product's: random regressions by statsmodels."""

import warnings

import numpy as np
import pandas as pd
import statsmodels.formula.api as smf
from statsmodels.genmod.families import Binomial

REGRESSIONS = 20
MOST_LEVELS, FEWEST_PEOPLE = 8, 30


def overlaps(real: pd.DataFrame, releases: list[pd.DataFrame], seed: int) -> list[float]:
    """Each release's median overlap with the real table. Frames hold text, with "" for a gap."""
    random, frames = np.random.default_rng(seed), _typed(real, releases)
    outcomes = [name for name in frames[0] if frames[0][name].dtype == float]
    found: list[list[float]] = []
    for _ in range(3 * REGRESSIONS if outcomes and frames[0].shape[1] > 1 else 0):
        outcome = random.choice(outcomes)
        others = random.permutation(frames[0].columns.drop(outcome))[: random.integers(2, 8)]
        logistic = set(frames[0][outcome].dropna()) == {0, 1}
        truth, *fits = (_intervals(f"{outcome} ~ {' + '.join(others)}", frame, logistic) for frame in frames)
        width = truth[1] - truth[0]
        if len(truth) and (width > 1e-6).all() and (not logistic or width.max() < 10):
            found.append([_overlap(truth, fit.reindex(truth.index)) for fit in fits])
        if len(found) == REGRESSIONS:
            break
    return np.median(found, axis=0).tolist() if found else [np.nan] * len(releases)


def _typed(real: pd.DataFrame, releases: list[pd.DataFrame]) -> list[pd.DataFrame]:
    """Numbers standardized, two values as 0 and 1, and a few common labels as categories."""
    frames = [frame.astype(object).replace("", np.nan) for frame in (real, *releases)]
    typed: list[dict[str, pd.Series]] = [{} for _ in frames]
    for place, name in enumerate(real):
        counts, numbers = frames[0][name].value_counts(), pd.to_numeric(frames[0][name], errors="coerce")
        common = sorted(counts.index[counts >= FEWEST_PEOPLE])
        if counts.sum() < 0.6 * len(real) or counts.iloc[1:].sum() < FEWEST_PEOPLE:
            continue
        for columns, frame in zip(typed, frames, strict=True):
            if len(counts) == 2:
                columns[f"v{place}"] = frame[name].map(dict(zip(common, (0.0, 1.0), strict=False)))
            elif numbers.count() >= 0.9 * counts.sum():
                columns[f"v{place}"] = (
                    pd.to_numeric(frame[name], errors="coerce") - numbers.mean()
                ) / numbers.std()
            elif 2 <= len(common) <= MOST_LEVELS:
                columns[f"v{place}"] = frame[name].where(frame[name].isin(common))
    return [pd.DataFrame(columns) for columns in typed]


def _intervals(formula: str, frame: pd.DataFrame, logistic: bool) -> pd.DataFrame:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            model = smf.glm(formula, frame, family=Binomial()) if logistic else smf.ols(formula, frame)
            if np.linalg.matrix_rank(model.exog) == model.exog.shape[1]:
                return model.fit().conf_int().drop("Intercept")
        except ValueError:
            pass
    return pd.DataFrame(columns=[0, 1], dtype=float)


def _overlap(real: pd.DataFrame, released: pd.DataFrame) -> float:
    common = (np.minimum(real[1], released[1]) - np.maximum(real[0], released[0])).clip(lower=0)
    return float((common / (real[1] - real[0]) + common / (released[1] - released[0])).fillna(0).mean() / 2)
