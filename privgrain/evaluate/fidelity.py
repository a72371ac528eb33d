"""How much the release looks like the real table: column by column, pair by pair and as a whole."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import xgboost
from sklearn.metrics import roc_auc_score

from privgrain.audit.align.aligned_column import align, conform
from privgrain.audit.align.column_matching import match_columns
from privgrain.evaluate.bands import FEWEST_PEOPLE, Bands, bands
from privgrain.evaluate.weighing import Weighing
from privgrain.seeds import generator
from privgrain.table.column import Column, concat_columns
from privgrain.table.persons import holders
from privgrain.table.row_keys import first_rows, row_keys
from privgrain.table.sets import Floats
from privgrain.table.table import Table

_FOLDS, _ROUNDS = 3, 60
_FEWEST_ROWS, _MOST_ROWS = 30, 4000


@dataclass(frozen=True)
class Spread:
    """One column's shares by band. Bands that hold only a few real people are left out."""

    name: str
    labels: tuple[str, ...]
    original: tuple[float, ...]
    release: tuple[float, ...]
    error: float


@dataclass(frozen=True, eq=False)
class Fidelity:
    """How much a release looks like the real table. An error is the share of rows that would have to move."""

    marginal_error: float | None
    pair_error: float | None
    discriminator_auc: float | None
    """How well boosted trees tell released rows from real ones: 0.5 is not at all. None with few rows."""
    spreads: tuple[Spread, ...]
    associations: Floats
    released_associations: Floats
    """Cramér's V of each pair of columns, in the order of `spreads`."""

    def __repr__(self) -> str:
        figures = (f"{name} {value:.3f}" for name, value in self.to_dict().items() if value is not None)
        return f"<Fidelity: {', '.join(figures)}>"

    def to_dict(self) -> dict[str, float | None]:
        return {name: getattr(self, name) for name in ("marginal_error", "pair_error", "discriminator_auc")}


def fidelity(
    release: Table, original: Table, control: Table | None = None, *, person: str | None = None, seed: int = 0
) -> Fidelity:
    """Compare a release with the real rows. It is told from any control, so copying earns nothing.

    Where the tables have weights, every figure is weighted.
    """
    person = original.roles.person if person is None else original.resolve(person)
    release = match_columns(release, original).release
    columns = [column for column in release if column.kind.learnable and column.name != person]
    ours, theirs = Weighing.of(release), Weighing.of(original)
    counted = np.arange(len(original)) if person is None else first_rows(original[person].codes)
    banded = [bands(align(c, original[c.name]), original[c.name], counted) for c in columns]
    spreads = tuple(
        _spread(column.name, found, ours, theirs) for column, found in zip(columns, banded, strict=True)
    )
    associations, errors = np.stack([np.eye(len(banded))] * 2), []
    for (i, first), (j, second) in combinations(enumerate(banded), 2):
        shape = len(first.labels), len(second.labels)
        real = theirs.joint(first.real, second.real, shape)
        released = ours.joint(first.released, second.released, shape)
        errors.append(np.abs(real - released).sum() / 2)
        associations[:, i, j] = associations[:, j, i] = _cramers_v(real), _cramers_v(released)
    real_rows = original if control is None else control
    return Fidelity(
        marginal_error=float(np.mean([spread.error for spread in spreads])) if spreads else None,
        pair_error=float(np.mean(errors)) if errors else None,
        discriminator_auc=_discriminator(
            columns, [conform(real_rows[c.name], c) for c in columns], (ours, Weighing.of(real_rows)), seed
        ),
        spreads=spreads,
        associations=associations[0],
        released_associations=associations[1],
    )


def _spread(name: str, found: Bands, ours: Weighing, theirs: Weighing) -> Spread:
    real = np.bincount(found.real, theirs.shares, len(found.labels))
    released = np.bincount(found.released, ours.shares, len(found.labels))
    many_released = holders(found.released, ours.persons, len(found.labels)) >= FEWEST_PEOPLE
    shown = np.flatnonzero((found.people >= FEWEST_PEOPLE) | ((real == 0) & many_released))
    labels = tuple(found.labels[band] for band in shown)
    error = float(np.abs(real - released).sum() / 2)
    return Spread(name, labels, tuple(real[shown].tolist()), tuple(released[shown].tolist()), error)


def _cramers_v(joint: Floats) -> float:
    joint = joint[joint.any(axis=1)][:, joint.any(axis=0)]
    expected = np.outer(joint.sum(axis=1), joint.sum(axis=0))
    freedom = min(joint.shape) - 1
    return float(np.sqrt(np.sum((joint - expected) ** 2 / expected) / freedom)) if freedom else 0.0


def _discriminator(
    released: list[Column], real: list[Column], weighings: tuple[Weighing, Weighing], seed: int
) -> float | None:
    if not released or (count := min(len(released[0]), len(real[0]), _MOST_ROWS)) < _FEWEST_ROWS:
        return None
    random = generator(seed, "discriminator")
    ours, theirs = (random.permutation(len(columns[0]))[:count] for columns in (released, real))
    both = [concat_columns([a.take(ours), b.take(theirs)]) for a, b in zip(released, real, strict=True)]
    # Codes follow the order of values, with sets after them, which is all that trees need.
    features, labels = np.column_stack([column.codes for column in both]), np.repeat([1, 0], count)
    # Equal rows share a fold; else each would be judged by its duplicate's label.
    keys = row_keys((column.codes for column in both), 2 * count)
    sides = [weighing.among(rows) for weighing, rows in zip(weighings, (ours, theirs), strict=True)]
    persons = np.append(2 * sides[0].persons, 2 * sides[1].persons + 1)
    if len(np.unique(persons)) < len(persons):
        # So do a person's rows, which their constants would give away.
        keys = persons
    weights = count * np.append(sides[0].shares, sides[1].shares)
    folds = random.permutation(keys.max() + 1)[keys] % _FOLDS
    parameters = {"objective": "binary:logistic", "max_depth": 5, "eta": 0.2, "nthread": 1, "seed": seed}
    areas = []
    for held in (folds == fold for fold in range(_FOLDS)):
        if len(set(labels[held])) == len(set(labels[~held])) == 2:
            training = xgboost.DMatrix(features[~held], labels[~held], weight=weights[~held], nthread=1)
            scores = xgboost.train(parameters, training, _ROUNDS).inplace_predict(features[held])
            areas.append(roc_auc_score(labels[held], scores, sample_weight=weights[held]))
    return float(np.mean(areas)) if areas else None
