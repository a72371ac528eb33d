"""The methods of the study. A method is a preparation followed by a learner."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol, Self

from privgrain.errors import InputError, listing
from privgrain.learn.plain_trees import PlainTrees
from privgrain.learn.target import Target
from privgrain.learn.task import Task
from privgrain.parts import Registry, part
from privgrain.prepare.base import Context, Preparation
from privgrain.prepare.unchanged import Unchanged
from privgrain.table.sets import Floats
from privgrain.table.table import Table


class Learner(Protocol):
    """A dataclass that is fitted on prepared rows. For a numeric target it must set `takes_numbers`."""

    @classmethod
    def fit(cls, features: Table, target: Target, context: Context) -> Self: ...

    @property
    def class_weights(self) -> Floats | None:
        """What each class's probability is multiplied by before the largest is chosen, if anything."""

    def predict(self, features: Table) -> Floats:
        """Probabilities, rows × classes; or one column of numbers."""


@dataclass(frozen=True)
class Method:
    """A preparation, fitted on the training features and applied to both sides, followed by a learner."""

    description: str
    preparation: type[Preparation]
    learner: type[Learner] = PlainTrees
    choices: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    """The values that each setting may take. The first is its default."""
    constrained: bool = False
    """Whether it promises that each value it fills in lies inside the cell's set."""
    llm_stage: Literal["prepared", "model"] | None = None
    """The stage that asks a language model, if one does."""
    version: str = "1"
    """Raise it when the method's results change, so that stored ones are computed again."""


_BUILT_IN: dict[str, Method] = {
    "none": Method(
        "No preparation: groups are categories and intervals are midpoints.",
        Unchanged,
    ),
    "simple_imputation": Method(
        "The column's mean or mode in every cell that is not exact.",
        part("prepare.simple_imputation:SimpleImputation"),
    ),
    "mice": Method("Chained equations; generalized cells count as missing.", part("prepare.mice:Mice")),
    "constrained_mice": Method(
        "Chained equations, held inside each cell's own set.",
        part("prepare.mice:ConstrainedMice"),
        constrained=True,
    ),
    "forced_generalization": Method(
        "Every cell raised to the coarsest level.", part("prepare.forced_generalization:ForcedGeneralization")
    ),
    "specialization": Method(
        "Each row becomes its likeliest exact variants, which share its weight.",
        part("prepare.specialization:Specialization"),
        choices={"variants": (2, 1, 3, 4, 5), "centre": ("midpoint", "median")},
        constrained=True,
    ),
    "grain": Method(
        "Cells stay sets, and the learner reads them as such.",
        Unchanged,
        part("learn.grain.learner:GrainLearner"),
        choices={"sets": ("on", "off"), "copies": ("on", "off"), "threshold": ("on", "off")},
        version="2",
    ),
    "midpoint_boosting": Method(
        "Boosted trees on midpoints, with early stopping, blurred copies and a fitted threshold.",
        Unchanged,
        part("learn.midpoint_boosting:MidpointBoosting"),
        choices={"copies": ("on", "off")},
    ),
    "llm_imputation": Method(
        "A language model fills each cell that is not exact, inside the cell's own set.",
        part("prepare.llm_imputation:LlmImputation"),
        constrained=True,
        llm_stage="prepared",
    ),
    "llm_prediction": Method(
        "A language model names each test row's label, with no training.",
        Unchanged,
        part("learn.llm_prediction:LlmPrediction"),
        llm_stage="model",
    ),
}


def _accepted(found: Any) -> Method:
    if isinstance(found, Method):
        return found
    from privgrain.learn.scikit_learner import learner_for

    learner = learner_for(found)
    return Method(
        f"{learner.classifier}, on cells encoded as numbers.", Unchanged, learner, version=learner.version
    )


METHODS = Registry("method", _BUILT_IN, _accepted)


def llm_methods() -> list[str]:
    return [name for name, method in METHODS.items() if method.llm_stage]


def default_methods() -> list[str]:
    """All that need no language model."""
    return [name for name, method in METHODS.items() if not method.llm_stage]


@dataclass(frozen=True)
class MethodChoice:
    """A method with its settings, written `specialization:variants=3`. The name alone means its defaults."""

    name: str
    changes: str = ""
    """The settings that differ from the defaults, in one canonical spelling."""

    @classmethod
    def parse(cls, text: str) -> "MethodChoice":
        name, _, changes = (piece.strip() for piece in text.partition(":"))
        settings = cls(name, changes).settings
        changed = [
            f"{key}={value}" for key, value in settings.items() if value != METHODS[name].choices[key][0]
        ]
        return cls(name, ",".join(changed))

    @property
    def method(self) -> Method:
        return METHODS.named(self.name)

    @property
    def settings(self) -> dict[str, Any]:
        choices = self.method.choices
        settings = {key: values[0] for key, values in choices.items()}
        for change in filter(None, self.changes.split(",")):
            key, _, text = (piece.strip() for piece in change.partition("="))
            if key not in choices:
                raise InputError(f'{self.name} has no setting "{key}". It has {listing(choices) or "none"}.')
            spelled = {str(value): value for value in choices[key]}
            if text not in spelled:
                raise InputError(
                    f'{self.name}: {key} cannot be "{text}". Choose among {listing(sorted(spelled))}.'
                )
            settings[key] = spelled[text]
        return settings

    def obstacle(self, task: Task) -> str | None:
        """Why the method cannot learn such a target, if it cannot."""
        if task is not Task.NUMBER or getattr(self.method.learner, "takes_numbers", False):
            return None
        return f"{self.name} predicts classes, and the target is a number. Use another method, such as grain."

    def __str__(self) -> str:
        return f"{self.name}:{self.changes}" if self.changes else self.name


def choose_methods(texts: Sequence[str], *, sampled: bool = False) -> list[MethodChoice]:
    """The methods that a user named, or all that need no language model.

    Scores on a sample compare with no others, so LLM methods named alone bring the rest along.
    """
    named = list(dict.fromkeys(map(MethodChoice.parse, texts)))
    if not named or (sampled and all(choice.method.llm_stage for choice in named)):
        return [*map(MethodChoice, default_methods()), *named]
    return named
