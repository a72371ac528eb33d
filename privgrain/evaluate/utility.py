"""How much of what can be learned from the original can be learned from the release."""

from dataclasses import dataclass, replace

from privgrain.audit.align.aligned_column import conform
from privgrain.audit.align.column_matching import match_columns
from privgrain.evaluate.performance import Performance, Profile, measure_performance
from privgrain.evaluate.usefulness import Prediction
from privgrain.runtime.compute import Compute
from privgrain.table.column import Column
from privgrain.table.style import Kind
from privgrain.table.table import Table

# A column of numbers is a target of classes up to this many values.
MOST_NUMBERED_CLASSES = 12


@dataclass(frozen=True)
class Utility:
    """One model is trained on the release and one on the original, and both are tested on the control."""

    target: str
    method: str | None = None
    """What learned from the release: `xgboost`, or `grain` if its cells were generalized."""
    auc: float | None = None
    auc_original: float | None = None
    f1_macro: float | None = None
    f1_macro_original: float | None = None
    obstacle: str | None = None
    """Why it was not measured, if it was not."""
    r2: float | None = None
    r2_original: float | None = None
    """A target that is a number has these in place of AUC and F1."""

    @property
    def prediction(self) -> Prediction | None:
        if self.r2 is None:
            return Prediction.of(self.target, "auc", self.auc, self.auc_original)
        return Prediction.of(self.target, "r2", self.r2, self.r2_original)

    @property
    def sentence(self) -> str:
        if self.obstacle:
            return f'Utility for "{self.target}" was not measured. {self.obstacle}'
        measure, ours, theirs = (
            ("an AUC", self.auc, self.auc_original)
            if self.r2 is None
            else ("an R²", self.r2, self.r2_original)
        )
        return (
            f'A model trained on the release predicts "{self.target}" for the control with {measure} of '
            f"{ours:.3f}; trained on the original, {theirs:.3f}."
        )


def utility(release: Table, original: Table, control: Table | None, target: str, seed: int = 0) -> Utility:
    """Score any tool's `release` for predicting `target`, as `protect` scores its own."""
    real, release = original[target], match_columns(release, original).release
    target = real.name
    if control is None:
        return Utility(target, obstacle="It needs a control to test on.")
    if target not in release or not real.kind.learnable:
        return Utility(target, obstacle="The release lacks that column, or it is an identifier or free text.")

    def performance(training: Table) -> Performance:
        learnable = (c.name for c in training if c.name in control and original[c.name].kind.learnable)
        names = [name for name in learnable if name == target or name != original.roles.weight]
        train, test = (
            table.with_columns(
                numbered_classes(conform(table[name], real), real)
                if name == target
                else conform(table[name], training[name])
                for name in names
            )
            for table in (training, control)
        )
        return measure_performance(train, test, target, Profile(), seed, Compute())

    ours, theirs = performance(release), performance(original)
    if ours.score is None:
        return Utility(target, obstacle="The control has only one of its values.")
    if ours.f1_macro is None:
        return Utility(target, ours.learner, r2=ours.score, r2_original=theirs.score)
    return Utility(target, ours.learner, ours.score, theirs.score, ours.f1_macro, theirs.f1_macro)


def numbered_classes(column: Column, real: Column) -> Column:
    """The column as classes, if the `real` one holds so few numbers that they must be codes."""
    if real.kind is not Kind.NUMBER or real.style.time_format or len(real.values) > MOST_NUMBERED_CLASSES:
        return column
    labels = real.style.spell(real.kind, column.values).to_pylist()
    style = replace(real.style, code_width=0 if real.style.decimals == 0 else None)
    return Column.build(column.name, Kind.CATEGORY, labels, column.sets, column.codes, style)
