"""A language model fills each cell that is not exact, with a value inside the cell's set."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from privgrain.llm.questions import Blank, Oracle, Question, Task, required
from privgrain.prepare.base import Context, Prepared
from privgrain.prepare.llm_blanks import ObservedRange
from privgrain.prepare.numbers import fill_numbers
from privgrain.prepare.specialization import Specialization
from privgrain.table.column import Column, Grain
from privgrain.table.table import Table

INSTRUCTIONS = (
    "You restore records in which some values were blurred or withheld. In a record, `known` holds what is "
    "known, and `fill` lists the columns to restore, each with what it allows; `any` means whatever the "
    "background allows for that column. For each column in `fill`, give the one allowed value that is most "
    "likely for that record."
)


@dataclass(eq=False)
class LlmImputation:
    domains: dict[str, ObservedRange]
    fallback: Specialization
    """Fills the rows that the model leaves unanswered, which the oracle counts."""
    oracle: Oracle | None = field(default=None, init=False)
    """Never stored."""

    @classmethod
    def fit(cls, features: Table, context: Context) -> Self:
        fitted = cls(
            {c.name: ObservedRange.fit(c, features.hierarchies.get(c.name)) for c in features},
            Specialization.fit(features, replace(context, settings={"variants": 1, "centre": "median"})),
        )
        fitted.oracle = required(context.llm)
        return fitted

    def apply(self, features: Table) -> Prepared:
        open_blanks = {name: domain.open_blank(name) for name, domain in self.domains.items()}
        task = Task(INSTRUCTIONS, {name: blank.allowed for name, blank in open_blanks.items() if blank})
        questions = self._questions(features, open_blanks)
        answers = required(self.oracle).ask(task, list(questions.values()))
        filled: dict[str, dict[int, str | float]] = {name: {} for name in features.names}
        for (row, question), answer in zip(questions.items(), answers, strict=True):
            for blank, value in zip(question.blanks, answer or (), strict=False):
                filled[blank.name][row] = value
        return self.fallback.apply(features.with_columns(_fill(c, filled[c.name]) for c in features))

    def _questions(self, features: Table, open_blanks: dict[str, Blank | None]) -> dict[int, Question]:
        """By row, for the rows that have something to fill."""
        columns = [(c, self._entries(c, open_blanks[c.name])) for c in features]
        questions = {}
        for row in range(len(features)):
            cells = {column.name: entries[column.codes[row]] for column, entries in columns}
            if blanks := tuple(blank for _, blank, _ in cells.values() if blank):
                known = {name: text for name, (text, _, _) in cells.items() if text is not None}
                fill = {name: allowed for name, (_, blank, allowed) in cells.items() if blank}
                questions[row] = Question({"known": known, "fill": fill}, blanks)
        return questions

    def _entries(
        self, column: Column, open_blank: Blank | None
    ) -> list[tuple[str | None, Blank | None, object]]:
        """For each entry: what is known of it, its blank if it has one, and what that allows."""
        labels = column.entry_labels().to_pylist()
        blanks = [None] * len(column.values) + self.domains[column.name].blanks(column)
        entries = []
        for label, grain, blank in zip(labels, column.entry_grains(), blanks, strict=True):
            narrower = blank and not (open_blank and blank.allowed == open_blank.allowed)
            # A group that narrows nothing, such as an unexplained `young`, still tells the model something.
            known = None if narrower or grain == Grain.MISSING else label
            entries.append((known, blank, blank.allowed if blank and narrower else "any"))
        return entries


def _fill(column: Column, values: dict[int, str | float]) -> Column:
    if column.kind.ordered:
        numbers = np.full(len(column), np.nan)
        numbers[list(values)] = list(values.values())
        return fill_numbers(column, numbers)
    choice = np.full(len(column), -1)
    choice[list(values)] = np.arange(len(values))
    return column.with_values(list(values.values()), choice)
