"""A fitted method, with all that is needed to read and predict new rows."""

from dataclasses import dataclass, field, replace

import numpy as np

from privgrain.anonymize.distribution import Distribution
from privgrain.errors import InputError
from privgrain.io.schema import Schema
from privgrain.learn.methods import Learner, MethodChoice
from privgrain.learn.scores import Predictions
from privgrain.learn.target import Labelled, select_features
from privgrain.learn.target_range import TargetRange
from privgrain.learn.task import Task
from privgrain.learn.unseen import SeenLabels, seen_labels
from privgrain.prepare.base import Context, Preparation, Prepared
from privgrain.runtime.compute import Compute
from privgrain.table.column import Codes, Column
from privgrain.table.hierarchy import Hierarchy
from privgrain.table.sets import Floats
from privgrain.table.style import Kind
from privgrain.table.table import Table


@dataclass(frozen=True, eq=False)
class Model:
    """A fitted model. `train` makes one, `load_model` reads one, and `predict` applies it."""

    method: MethodChoice
    target: str
    labels: tuple[str, ...]
    """Ordered ones from the lowest. A number has none."""
    features: tuple[str, ...]
    schema: Schema
    hierarchies: dict[str, Hierarchy]
    """With `schema`, what `read_table` needs to read new rows as the training rows were read."""
    preparation: Preparation
    learner: Learner
    task: Task = Task.CLASSES
    seen: dict[str, SeenLabels] = field(default_factory=dict)
    """The labels of each column of categories. Older model files have none."""
    target_range: TargetRange | None = None
    """Set for a number."""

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
        if obstacle := method.obstacle(labelled.task):
            raise InputError(obstacle)
        features, labels, name = labelled.features, labelled.labels, labelled.target.name
        target = labelled.as_target().take(prepared.origin)
        target = replace(target, weights=target.weights * prepared.weights)
        learner = method.method.learner.fit(
            prepared.table, target, replace(context, target=name, labels=labels)
        )
        reading = Schema.of(features), dict(features.hierarchies)
        model = cls(method, name, labels, features.names, *reading, preparation, learner, labelled.task)
        if labelled.task is Task.NUMBER:
            predicted = model.prepared_probabilities(prepared)[:, 0]
            model = replace(model, target_range=TargetRange.fit(predicted, labelled.as_target()))
        return replace(model, seen=seen_labels(features))

    def outputs(self, table: Table) -> Floats:
        """Rows × labels of probabilities, or one column of numbers. Other columns make no difference."""
        return self.prepared_probabilities(self.preparation.apply(select_features(table, self.features)))

    def probabilities(self, table: Table) -> Floats:
        """Rows × labels. Other columns, and the order of columns, make no difference."""
        if self.task is Task.NUMBER:
            raise InputError(
                f'"{self.target}" is a number, and has no probabilities. Call `outputs` instead.'
            )
        return self.outputs(table)

    def predictions(self, table: Table) -> Table:
        """A row per row of the table: `prediction`, then `probability_<label>` for each label."""
        outputs = self.outputs(table)
        if self.target_range:
            numbers = outputs[:, 0].round(self.target_range.decimals)
            return Table((Column.exact("prediction", Kind.NUMBER, numbers),))
        chosen = Column.build("prediction", Kind.CATEGORY, self.labels, [], self.decide(outputs))
        chances = (
            Column.exact(f"probability_{label}", Kind.NUMBER, column.round(9))
            for label, column in zip(self.labels, outputs.T, strict=True)
        )
        return Table((chosen, *chances))

    def prepared_probabilities(self, prepared: Prepared) -> Floats:
        """`outputs` for rows that are prepared already."""
        outputs = prepared.aggregate(self.learner.predict(prepared.table))
        return self.target_range.apply(outputs) if self.target_range else outputs

    def decide(self, probabilities: Floats) -> Codes:
        """Each row's label, as its position in `labels`. Of ordered ones it is the median."""
        if self.task is Task.ORDERED:
            return np.argmax(np.cumsum(probabilities, axis=1) >= 0.5, axis=1)
        weights = self.learner.class_weights
        return np.argmax(probabilities if weights is None else probabilities * weights, axis=1)

    def beside_truth(self, test: Labelled, outputs: Floats) -> Predictions:
        """This model's outputs for the test rows, ready to be scored."""
        target = test.as_target()
        if self.task is Task.NUMBER:
            return Predictions(self.task, target.values, outputs, outputs[:, 0], target.weights)
        return Predictions(
            self.task, test.codes_among(self.labels), outputs, self.decide(outputs), target.weights
        )

    def threshold(self, label: str) -> float | None:
        """With two labels, the probability above which this one is predicted."""
        if len(self.labels) != 2:
            return None
        if self.task is Task.ORDERED:
            return 0.5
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
