"""How much of what can be learned from the original can be learned from the release."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from privgrain.audit.align.aligned_column import conform
from privgrain.audit.align.column_matching import match_columns
from privgrain.errors import InputError
from privgrain.learn.model import fit_model
from privgrain.learn.scores import Scores, score
from privgrain.table.column import Grain
from privgrain.table.table import Table


@dataclass(frozen=True)
class Utility:
    """One model is trained on each table, and both are tested on the control."""

    target: str
    method: str | None = None
    auc: float | None = None
    auc_original: float | None = None
    f1_macro: float | None = None
    f1_macro_original: float | None = None
    obstacle: str | None = None
    """Why it was not measured, if it was not."""

    @property
    def sentence(self) -> str:
        if self.auc is None or self.auc_original is None:
            return f'Utility for "{self.target}" was not measured. {self.obstacle}'
        return (
            f'A model trained on the release predicts "{self.target}" for the control with an AUC of '
            f"{self.auc:.3f}; trained on the original, {self.auc_original:.3f}."
        )


def utility(release: Table, original: Table, control: Table | None, target: str, seed: int = 0) -> Utility:
    target = original.resolve(target)
    release = match_columns(release, original).release
    if control is None:
        return Utility(target, obstacle="It needs a control to test on.")
    if target not in release:
        return Utility(target, obstacle="The release lacks that column.")
    control = original.with_columns(conform(control[c.name], c) for c in original if c.name in control)
    control = control.take(control[target].is_exact)
    blurred = any(
        np.any(c.entry_grains() == Grain.GENERALIZED) or "*" in (s.label for s in c.sets) for c in release
    )
    method = "grain" if blurred else "none"
    try:
        ours, theirs = (_tested(table, control, target, method, seed) for table in (release, original))
    except InputError as error:
        return Utility(target, obstacle=str(error))
    obstacle = "The control has only one of its classes." if ours.auc is None else None
    return Utility(target, method, ours.auc, theirs.auc, ours.f1_macro, theirs.f1_macro, obstacle)


def _tested(training: Table, control: Table, target: str, method: str, seed: int) -> Scores:
    if not len(control):
        raise InputError(f'{control.source}: no row has a "{target}" to test on.')
    model = fit_model(training, target, method, seed)
    truth = control[target].labels().to_pylist()
    # A class that the training table lost is one that its model never predicts.
    labels = pd.Index(model.labels).append(pd.Index(truth)).unique()
    probabilities = model.probabilities(control)
    widened = np.pad(probabilities, ((0, 0), (0, len(labels) - len(model.labels))))
    return score(labels.get_indexer(truth), widened, model.decide(probabilities))
