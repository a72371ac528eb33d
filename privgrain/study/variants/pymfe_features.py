"""pymfe's description of a table, as AUTOPRIV uses it."""

import warnings

import numpy as np

from privgrain.learn.design_matrix import DesignMatrix
from privgrain.learn.target import Labelled
from privgrain.seeds import generator
from privgrain.store.datasets import load_dataset, require_classifiable
from privgrain.store.home import Home
from privgrain.store.records import Records
from privgrain.store.rows import DatasetRow, MetaFeaturesRow

MOST_ROWS = 1000
MOST_FEATURES = 100


def record_meta_features(home: Home, dataset: DatasetRow) -> MetaFeaturesRow:
    require_classifiable(dataset, "its meta-features")
    place = {"dataset": dataset.name, "data_version": dataset.data_version}
    if (row := Records(home).find(MetaFeaturesRow, place)) is None:
        row = MetaFeaturesRow(**place, features=pymfe_features(load_dataset(home, dataset)))
        Records(home).write(row)
    return row


def pymfe_features(dataset: Labelled) -> dict[str, float]:
    """The five default groups, on a sample. Features that pymfe cannot compute for the table are left out."""
    from pymfe.mfe import MFE

    sample = dataset.take(generator(0, "meta-features").permutation(len(dataset.rows))[:MOST_ROWS])
    X = DesignMatrix.fit(sample.features).encode(sample.features)[:, :MOST_FEATURES].astype(np.float64)
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        extractor = MFE(random_state=0).fit(X, sample.target.codes, suppress_warnings=True)
        names, values = extractor.extract(suppress_warnings=True)
    found = {
        name: float(np.real(value)) for name, value in zip(names, values, strict=True) if np.isfinite(value)
    }
    # Counts are the whole table's, not the sample's.
    rows, columns = len(dataset.rows), len(dataset.features.columns)
    ordered = sum(column.kind.ordered for column in dataset.features)
    counts = {"nr_inst": rows, "nr_attr": columns, "nr_num": ordered, "nr_cat": columns - ordered}
    return found | counts | {"attr_to_inst": columns / rows, "inst_to_attr": rows / columns}
