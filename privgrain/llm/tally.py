"""How a model answered."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from privgrain.llm.questions import Answer, Blank, Choice, Question


@dataclass
class AnswerCounts:
    rows: int = 0
    """Rows that needed an answer. Equal rows each count."""
    cached: int = 0
    unanswered: int = 0
    _values: dict[Blank, Counter[str | float]] = field(default_factory=lambda: defaultdict(Counter))

    @property
    def unanswered_share(self) -> float:
        return self.unanswered / max(1, self.rows)

    @property
    def always_the_same(self) -> bool:
        """Whether rows that differ had a real choice, and the model made the same one every time."""
        repeated = [counts for counts in self._values.values() if counts.total() > 1]
        return bool(repeated) and all(len(counts) == 1 for counts in repeated)

    def count_values(self, answered: Iterable[tuple[Question, Answer | None]]) -> None:
        for question, answer in answered:
            for blank, value in zip(question.blanks, answer or (), strict=False):
                if len(blank.options) > 1 if isinstance(blank, Choice) else blank.low < blank.high:
                    self._values[blank][value] += 1
