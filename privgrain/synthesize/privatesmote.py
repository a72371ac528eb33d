"""ε-PrivateSMOTE (Carvalho et al., arXiv 2212.00484): noisy steps from each row towards a neighbour.

ε sets the noise. The method is not differentially private: its noise and its choice of rows depend on the
data, and labels are copied.
"""

import numpy as np
from scipy import sparse
from sklearn.neighbors import NearestNeighbors

from privgrain.synthesize.flat import Flat
from privgrain.synthesize.interface import (
    Setting,
    SettingValues,
    SynthesisRequest,
    Synthesizer,
    Synthetic,
    grid,
)
from privgrain.table.column import Codes
from privgrain.table.sets import Floats

WIDEST_DENSE = 500


def make(request: SynthesisRequest, sources: Codes, rows: int, settings: SettingValues) -> Synthetic:
    random = request.random("privatesmote")
    flat = Flat.of(request.table, random)
    features = ~flat.of_column(request.target)
    numeric, categorical = features & ~flat.categorical, features & flat.categorical
    matrix = flat.matrix
    neighbours = _neighbours(matrix[:, numeric], matrix[:, categorical], sources, settings["knn"])
    turns = np.resize(random.permutation(len(sources)), rows)
    origin, neighbours = sources[turns], neighbours[turns]
    partners = neighbours[np.arange(rows), random.integers(neighbours.shape[1], size=rows)]

    made = matrix[origin]
    made[:, numeric] = _stepped(matrix[:, numeric], origin, partners, settings["epsilon"], random)
    for position in np.flatnonzero(categorical):
        # The method knows no gaps. A number is missing where the partner's is, so they keep their share.
        if flat.variables[position].role == "state":
            made[:, position] = matrix[partners, position]
        else:
            made[:, position] = _category(matrix[:, position], neighbours, random)
    return Synthetic(flat.restore(made), origin)


def _neighbours(numbers: Floats, categories: Floats, sources: Codes, count: int) -> Codes:
    """The nearest other rows, on z-scores of the numbers and of one-hot categories less their first."""
    z_scores, rows = (numbers - numbers.mean(axis=0)) / numbers.std(axis=0), len(numbers)
    parts = [sparse.csr_array((rows, 1))]
    for codes in categories.T.astype(int):
        shares = np.bincount(codes) / rows
        scale = 1 / np.sqrt(shares * (1 - shares))[codes]
        parts.append(sparse.csr_array((scale, (np.arange(rows), codes)))[:, 1:])
    if sum(part.shape[1] for part in parts) <= WIDEST_DENSE:
        points = np.hstack([z_scores, *(part.toarray() for part in parts)])
    else:
        points = sparse.csr_matrix(sparse.hstack([sparse.csr_array(z_scores), *parts]))
    count = min(count, rows - 1)
    nearest = NearestNeighbors(algorithm="brute").fit(points).kneighbors(points[sources], count + 1, False)
    # Among equal rows, a row need not come first in its own list.
    others_first = np.argsort(nearest == sources[:, None], axis=1, kind="stable")[:, :count]
    return np.take_along_axis(nearest, others_first, axis=1)


def _stepped(
    numbers: Floats, origin: Codes, partners: Codes, epsilon: float, random: np.random.Generator
) -> Floats:
    start, gap = numbers[origin], numbers[partners] - numbers[origin]
    moved = start + random.laplace(0, 1 / epsilon, start.shape) * np.where(gap == 0, numbers.std(axis=0), gap)
    # Reflected into the range: falling back on the true value would make more noise leak more.
    low, width = numbers.min(axis=0), np.ptp(numbers, axis=0)
    return low + width - np.abs((moved - low) % (2 * width) - width)


def _category(codes: Floats, neighbours: Codes, random: np.random.Generator) -> Floats:
    """One of the neighbours' distinct values; where they all agree, one of the column's."""
    held = np.sort(codes[neighbours], axis=1)
    distinct = np.diff(held, axis=1, prepend=-1) > 0
    drawn = held[np.arange(len(held)), np.argmax(random.random(held.shape) * distinct, axis=1)]
    return np.where(distinct.sum(axis=1) > 1, drawn, random.choice(np.unique(codes), len(held)))


SYNTHESIZER = Synthesizer(
    "Noisy steps from each risky row towards a neighbour. Not differentially private.",
    make,
    {"epsilon": Setting(1.0, 1e-6), "knn": Setting(3, 1, 1000), "n": Setting(1, 1, 100)},
    grid(epsilon=(0.1, 0.5, 1, 5, 10), knn=(1, 3, 5), n=(1, 2, 3)),
    replaces="risky",
    rows_per_row=lambda settings: settings["n"],
    fewest_rows=1,
    version="3",
)
