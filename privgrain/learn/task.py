"""How a target is learned. Commands import this, so it loads nothing heavy."""

from enum import StrEnum

from privgrain.errors import InputError, listing


class Task(StrEnum):
    CLASSES = "classes"
    ORDERED = "ordered"
    NUMBER = "number"

    @classmethod
    def parse(cls, text: str) -> "Task":
        try:
            return cls(str(text).strip().lower())
        except ValueError:
            raise InputError(f'There is no task "{text}". Choose among {listing(cls)}.') from None

    @property
    def scores(self) -> tuple[str, ...]:
        """Its own scores, by their names in SQL."""
        return {
            Task.CLASSES: ("f1_macro", "precision_macro", "recall_macro", "auc"),
            Task.ORDERED: ("rps_skill", "mae_steps", "kappa"),
            Task.NUMBER: ("r2", "rmse", "mae"),
        }[self]

    @property
    def main_score(self) -> str:
        """The score that ranks methods. More is better, and 1 is perfect."""
        return self.scores[0]

    @property
    def main_title(self) -> str:
        return SCORE_TITLES[self.main_score]

    @property
    def importance_score(self) -> str:
        """The score that a column's importance is measured by. It does not depend on a threshold."""
        return "auc" if self is Task.CLASSES else self.main_score


def capitalized(title: str) -> str:
    return title[:1].upper() + title[1:]


SCORE_TITLES = {
    "f1_macro": "macro F1",
    "precision_macro": "macro precision",
    "recall_macro": "macro recall",
    "auc": "AUC",
    "rps_skill": "RPS skill",
    "mae_steps": "mean error in steps",
    "kappa": "quadratic kappa",
    "r2": "R²",
    "rmse": "RMSE",
    "mae": "MAE",
}
