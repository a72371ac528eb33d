"""One numeric encoding of features, fitted on training rows and applied to test rows alike."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from privgrain.learn.grain.encoding import ColumnEncoding
from privgrain.table.table import Table


@dataclass(frozen=True, eq=False)
class DesignMatrix:
    """Numbers stay numbers, categories are one-hot, and a gap is the mean with a flag beside it."""

    encodings: tuple[ColumnEncoding, ...]
    varying: np.ndarray

    @classmethod
    def fit(cls, features: Table) -> Self:
        encodings = tuple(map(ColumnEncoding.fit, features))
        varying = np.concatenate([np.ptp(e.features(features[e.name]), axis=0) > 0 for e in encodings])
        varying[0] |= not varying.any()
        return cls(encodings, varying)

    def encode(self, features: Table) -> np.ndarray:
        parts = (
            e.features(features[e.name]).astype(np.float32)[features[e.name].codes] for e in self.encodings
        )
        return np.hstack(list(parts))[:, self.varying]
