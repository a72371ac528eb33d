"""A few quick figures that describe a table and a threat. The twin models compare tables by them."""

import numpy as np
from scipy.stats import rankdata

from privgrain.seeds import generator
from privgrain.synthesize.interface import SynthesisRequest
from privgrain.synthesize.risky import risky_rows
from privgrain.table.row_keys import row_keys
from privgrain.table.sets import Floats

MOST_ROWS = 2000

# Twin models store them in this order.
META_FEATURES = (
    *("log_rows", "log_columns", "category_share", "distinct_share", "duplicate_share", "correlation"),
    *("rarest_class_share", "best_column_signal", "known_share", "risky_share"),
)
INPUTS = (*META_FEATURES, "log_known_per_person")
IN_WORDS = {
    "log_rows": "its number of rows",
    "log_columns": "its number of columns",
    "category_share": "the share of its columns that are categories",
    "distinct_share": "how many different values its columns have",
    "duplicate_share": "the share of its rows that repeat another",
    "correlation": "how closely its columns are related",
    "rarest_class_share": "the share of the target's rarest class",
    "best_column_signal": "how well one column predicts the target",
    "known_share": "the share of its columns that the attacker knows",
    "risky_share": "the share of its rows that the known columns single out",
    "log_known_per_person": "the known columns per person",
}


def meta_features(request: SynthesisRequest) -> dict[str, float]:
    table = request.table
    sample = table.take(generator(0, "traits").permutation(len(table))[:MOST_ROWS])
    ranks = rankdata(np.column_stack([column.codes for column in sample]), axis=0)
    scores = (ranks - ranks.mean(axis=0)) / np.maximum(ranks.std(axis=0), 1e-9)
    links = np.abs(scores.T @ scores) / len(sample) * (1 - np.eye(len(sample.columns)))
    keys = row_keys((column.codes for column in sample), len(sample))
    rarest = (
        table[request.target].entry_counts().min() / len(table)
        if request.target and request.has_classes
        else 0.5
    )
    figures = (
        np.log(len(table)),
        np.log(len(table.columns)),
        np.mean([not column.kind.ordered for column in table]),
        np.mean([column.entry_count / len(sample) for column in sample]),
        1 - (keys.max() + 1) / len(sample),
        links.max(axis=1).mean(),
        rarest,
        links[table.names.index(request.target)].max() if request.target else links.max(axis=1).mean(),
        len(request.qi or table.names) / len(table.columns),
        risky_rows(request).mean(),
    )
    return dict(zip(META_FEATURES, map(float, figures), strict=True))


def model_inputs(described: Floats) -> Floats:
    """Tasks × `INPUTS`. Risk grows with what the attacker knows, per person, where rows tell people apart."""
    named = dict(zip(META_FEATURES, described.T, strict=True))
    telling = np.log(named["known_share"] * (1.05 - named["duplicate_share"].clip(max=1)))
    return np.column_stack([described, named["log_columns"] + telling - named["log_rows"]])
