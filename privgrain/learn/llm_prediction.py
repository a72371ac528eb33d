"""A language model names each row's label. It sees the labels' names, and no training row."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np

from privgrain.learn.target import Target
from privgrain.llm.questions import Choice, Oracle, Question, Task, required
from privgrain.prepare.base import Context
from privgrain.table.column import Column
from privgrain.table.sets import Floats, Members, Missing
from privgrain.table.table import Table

MOST_MEMBERS_SHOWN = 12

INSTRUCTIONS = (
    "You classify records. The background names the column to predict and its labels. In a record, a range "
    "or a list means that the true value is somewhere in it, and a column that is left out is unknown. For "
    "each record, give the one label that is most likely."
)


@dataclass(eq=False)
class LlmPrediction:
    target: str
    labels: tuple[str, ...]
    commonest: int
    """The class given to the rows that the model leaves unanswered, which the oracle counts."""
    oracle: Oracle | None = field(default=None, init=False)
    """Never stored."""

    @classmethod
    def fit(cls, features: Table, target: Target, context: Context) -> Self:
        fitted = cls(context.target, context.labels, int(np.bincount(target.values).argmax()))
        fitted.oracle = required(context.llm)
        return fitted

    @property
    def class_weights(self) -> None:
        return None

    def predict(self, features: Table) -> Floats:
        """All of a row's probability is on one label."""
        task = Task(INSTRUCTIONS, {"predict": self.target, "labels": self.labels})
        blanks = (Choice(self.target, self.labels),)
        columns = [(column, _shown(column)) for column in features]
        questions = []
        for row in range(len(features)):
            cells = {column.name: entries[column.codes[row]] for column, entries in columns}
            known = {name: cell for name, cell in cells.items() if cell is not None}
            questions.append(Question({"known": known}, blanks))
        answers = required(self.oracle).ask(task, questions)
        classes = [self.labels.index(str(answer[0])) if answer else self.commonest for answer in answers]
        return np.eye(len(self.labels))[classes]


def _shown(column: Column) -> list[object]:
    """Each entry as the model sees it. A group's name may mean nothing, so a small one is spelled out."""
    entries = column.entry_labels().to_pylist()
    for entry, cell_set in enumerate(column.sets, len(column.values)):
        if isinstance(cell_set, Missing):
            entries[entry] = None
        elif isinstance(cell_set, Members) and len(cell_set.members) <= MOST_MEMBERS_SHOWN:
            entries[entry] = cell_set.members
    return entries
