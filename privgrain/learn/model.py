"""A fitted method, with all that is needed to read and predict new rows."""

from dataclasses import dataclass, replace

import numpy as np

from privgrain.anonymize.distribution import Distribution
from privgrain.io.schema import Schema
from privgrain.learn.methods import Learner, MethodChoice
from privgrain.learn.target import Labelled, select_features
from privgrain.prepare.base import Context, Preparation, Prepared
from privgrain.runtime.compute import Compute
from privgrain.table.column import Codes, Column
from privgrain.table.hierarchy import Hierarchy
from privgrain.table.sets import Floats
from privgrain.table.style import Kind
from privgrain.table.table import Table


@dataclass(frozen=True, eq=False)
class Model:
    """A fitted classifier. `train` makes one, `load_model` reads one, and `predict` applies it."""

    method: MethodChoice
    target: str
    labels: tuple[str, ...]
    features: tuple[str, ...]
    schema: Schema
    hierarchies: dict[str, Hierarchy]
    """With `schema`, what `read_table` needs to read new rows as the training rows were read."""
    preparation: Preparation
    learner: Learner

    def __repr__(self) -> str:
        return f'<Model of "{self.target}" by {self.method}, on {len(self.features)} columns>'

    @classmethod
    def fit(cls, labelled: Labelled, method: MethodChoice, context: Context) -> "Model":
        context = replace(context, settings=method.settings)
        preparation = method.method.preparation.fit(labelled.features, context)
        return cls.fit_prepared(labelled, method, context, preparation, preparation.apply(labelled.features))

    @classmethod
    def fit_prepared(
        cls,
        labelled: Labelled,
        method: MethodChoice,
        context: Context,
        preparation: Preparation,
        prepared: Prepared,
    ) -> "Model":
        features, labels = labelled.features, labelled.labels
        target = replace(
            labelled.as_target().take(prepared.origin), classes=len(labels), weights=prepared.weights
        )
        context = replace(context, target=labelled.target.name, labels=labels)
        learner = method.method.learner.fit(prepared.table, target, context)
        reading = Schema.of(features), dict(features.hierarchies)
        return cls(method, labelled.target.name, labels, features.names, *reading, preparation, learner)

    def probabilities(self, table: Table) -> Floats:
        """Rows × labels. Other columns, and the order of columns, make no difference."""
        return self.prepared_probabilities(self.preparation.apply(select_features(table, self.features)))

    def predictions(self, table: Table) -> Table:
        """A row per row of the table: `prediction`, then `probability_<label>` for each label."""
        probabilities = self.probabilities(table)
        chosen = Column.build("prediction", Kind.CATEGORY, self.labels, [], self.decide(probabilities))
        chances = (
            Column.exact(f"probability_{label}", Kind.NUMBER, column.round(9))
            for label, column in zip(self.labels, probabilities.T, strict=True)
        )
        return Table((chosen, *chances))

    def prepared_probabilities(self, prepared: Prepared) -> Floats:
        return prepared.aggregate(self.learner.predict(prepared.table))

    def decide(self, probabilities: Floats) -> Codes:
        """Each row's label, as its position in `labels`."""
        weights = self.learner.class_weights
        return np.argmax(probabilities if weights is None else probabilities * weights, axis=1)

    def threshold(self, label: str) -> float | None:
        """With two labels, the probability above which this one is predicted."""
        if len(self.labels) != 2:
            return None
        weights = np.ones(2) if self.learner.class_weights is None else self.learner.class_weights
        return float(1 - weights[self.labels.index(label)] / weights.sum())


def fit_model(
    table: Table,
    target: str,
    method: str = "grain",
    seed: int = 0,
    *,
    expect: Distribution | None = None,
    compute: Compute | None = None,
) -> Model:
    """Fit a method on any mix of cells. Identifiers, free text and rows with no target are left out."""
    context = Context(seed, expect=expect, compute=compute or Compute())
    return Model.fit(Labelled.of(table, target), MethodChoice.parse(method), context)
