"""AUTOPRIV's twin models, as a baseline: two linear regressions, and the mean of their ranks.

A table's features only shift all its predictions alike, so every table gets the same ranking.
"""

import numpy as np
import pandas as pd
from scipy.stats import rankdata
from sklearn.linear_model import LinearRegression

from privgrain.recommend.experience import Experience
from privgrain.synthesize.config import Config
from privgrain.table.sets import Floats


def paper_forecast(experience: Experience, meta_features: Floats) -> pd.DataFrame:
    """By configuration, the best first: predicted relative AUC and linkability."""
    parsed = [Config.parse(config) for config in experience.configs]
    settings = pd.DataFrame([config.settings | {"synthesizer": config.name} for config in parsed])
    parameters = pd.get_dummies(settings).fillna(0).to_numpy(float)
    predicted = {}
    for name in ("relative_auc", "linkability"):
        outcomes = experience.outcomes[name]
        tasks, configs = np.nonzero(np.isfinite(outcomes))
        model = LinearRegression().fit(
            np.hstack([experience.meta_features[tasks], parameters[configs]]), outcomes[tasks, configs]
        )
        predicted[name] = model.predict(
            np.hstack([np.tile(meta_features, (len(parameters), 1)), parameters])
        ).round(9)
    ranks = rankdata(predicted["relative_auc"]) + rankdata(-predicted["linkability"])
    return pd.DataFrame(predicted, experience.configs).iloc[np.argsort(-ranks, kind="stable")]
