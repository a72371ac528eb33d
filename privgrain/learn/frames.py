"""What scikit-learn passes as X, read as a table of sets."""

from dataclasses import dataclass
from typing import Any

import pandas as pd
from sklearn.utils import check_array

from privgrain.errors import InputError, listing
from privgrain.io.reading import HierarchySource, SchemaSource, read_table
from privgrain.io.schema import Schema
from privgrain.learn.target import learnable_columns, select_features
from privgrain.learn.unseen import SeenLabels, seen_labels, unseen_notes
from privgrain.notes import warn
from privgrain.table.hierarchy import Hierarchy
from privgrain.table.table import Table


@dataclass(frozen=True, eq=False)
class FrameReader:
    """Reads new rows as the training rows were read. Named columns are matched by name, others by place."""

    names: tuple[str, ...]
    named: bool
    features: tuple[str, ...]
    schema: Schema
    hierarchies: dict[str, Hierarchy]
    seen: dict[str, SeenLabels] | None = None
    """None in older pickles."""

    @classmethod
    def fit(
        cls, X: Any, hierarchies: HierarchySource | None, schema: SchemaSource | None
    ) -> tuple["FrameReader", Table]:
        frame, named = _as_frame(X)
        table = read_table(frame, hierarchies=hierarchies, schema=schema)
        features, notes = learnable_columns(table)
        warn(notes)
        reading = Schema.of(features), dict(features.hierarchies), seen_labels(features)
        return cls(tuple(frame), named, features.names, *reading), features

    def read(self, X: Any, estimator: str) -> Table:
        frame, named = _as_frame(X)
        if not (named and self.named):
            if frame.shape[1] != len(self.names):
                raise InputError(
                    f"X has {frame.shape[1]} features, but {estimator} is expecting {len(self.names)} "
                    "features as input."
                )
            frame = frame.set_axis(self.names, axis=1)
        table = read_table(frame, schema=self.schema, hierarchies=self.hierarchies)
        features = select_features(table, self.features)
        warn(unseen_notes(features, self.seen or {}))
        return features

    def renaming(self, input_features: Any) -> dict[str, str]:
        """What a pipeline calls each feature."""
        called = self.names if input_features is None else tuple(input_features)
        if len(called) != len(self.names):
            raise InputError(
                f"input_features should have length equal to number of features ({len(self.names)})."
            )
        if self.named and called != self.names:
            raise InputError(f"input_features is not equal to feature_names_in_: {listing(self.names)}.")
        return {name: name for name in self.features} | dict(zip(self.names, called, strict=True))


def _as_frame(X: Any) -> tuple[pd.DataFrame, bool]:
    if isinstance(X, Table):
        X = X.to_frame()
    elif not isinstance(X, pd.DataFrame) and hasattr(X, "to_pandas"):
        X = X.to_pandas()
    if isinstance(X, pd.DataFrame) and X.size:
        if all(isinstance(name, str) for name in X.columns):
            return X, True
    else:
        X = pd.DataFrame(check_array(X, dtype=None, ensure_all_finite="allow-nan"))
    return X.set_axis([f"x{position}" for position in range(X.shape[1])], axis=1), False
