"""What an SPSS, Stata or SAS file declares about a column: its labels and its missing codes."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from privgrain.table.sets import CellSet, Flags, Floats, Missing

_DECLARED = re.compile(r"(?s)NA\((.+)\)")


@dataclass(frozen=True)
class Codebook:
    """A code is spelled as a number is, as `.a` for one of Stata's or SAS's missing values, or is text."""

    label: str = ""
    """The variable label."""
    values: tuple[tuple[str, str], ...] = ()
    """Codes and their value labels. It may name people, so only what `showing` leaves is ever written."""
    missing: tuple[tuple[float, float], ...] = ()
    """SPSS's user-missing numbers, as ranges that include both ends."""
    missing_texts: tuple[str, ...] = ()
    textual: bool = False
    """The codes are text."""
    applied: bool = False
    """The column's cells are the labels, and a code stands only where it has none."""
    package: str = ""
    display: str = ""
    """The `package`'s format for the column, such as `F8.2` or `%td`."""
    measure: str = ""
    """SPSS's level of measurement."""

    def is_missing(self, numbers: Floats) -> Flags:
        found = np.zeros(len(numbers), dtype=bool)
        for low, high in self.missing:
            found |= (low <= numbers) & (numbers <= high)
        return found

    def is_missing_code(self, code: str) -> bool:
        if self.textual:
            return code in self.missing_texts
        return code.startswith(".") or any(low <= float(code) <= high for low, high in self.missing)

    @property
    def answers(self) -> dict[str, str]:
        """The labels of the codes that are not missing."""
        return {code: label for code, label in self.values if not self.is_missing_code(code)}

    def showing(self, entries: Collection[str]) -> "Codebook":
        """With only the labels of these entries, which are spelled as their column spells them."""
        answers = self.answers if self.applied else {}
        values = tuple(
            (code, label)
            for code, label in self.values
            if (label if code in answers else code) in entries or declared_missing(code).label in entries
        )
        texts = tuple(code for code in self.missing_texts if declared_missing(code).label in entries)
        return replace(self, values=values, missing_texts=texts)


def declared_missing(code: str) -> Missing:
    """Its label is no number, so that nothing can take it for one, whatever becomes of the codebook."""
    return Missing(f"NA({code})")


def missing_code(cell_set: CellSet) -> str | None:
    found = _DECLARED.fullmatch(cell_set.label) if isinstance(cell_set, Missing) else None
    return found[1] if found else None
