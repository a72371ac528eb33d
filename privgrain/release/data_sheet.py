"""The page that goes to the recipient with a release.

Its template is given the release's own cells, the method and the verdicts' words, and nothing else. So no
figure of the real rows can reach it.
"""

from dataclasses import dataclass

import numpy as np

from privgrain.release.method import Form, Method
from privgrain.release.outcome import Protection
from privgrain.report.handover import Handover
from privgrain.report.page import render
from privgrain.report.verdicts import is_qualified
from privgrain.table.column import Column, Grain
from privgrain.table.sets import WITHHELD, as_numbers
from privgrain.table.style import Kind


@dataclass(frozen=True)
class Verdicts:
    privacy: str
    qualified: bool
    """A pass that the report does not call a plain one."""
    uses: dict[str, str]
    """By what a recipient might do, `good`, `limited` or `poor`."""


def data_sheet(outcome: Protection, method: Method, handover: Handover) -> str:
    """Of a release that is written."""
    assert outcome.table is not None
    verdicts = None
    # The audit reads the real rows without noise, so one word of it would be outside the guarantee.
    if method.form is not Form.PRIVATE and outcome.audit and outcome.usefulness:
        verdicts = Verdicts(
            outcome.audit.verdict.value,
            is_qualified(outcome.audit, outcome.qualifications),
            {u.purpose: u.verdict for u in outcome.usefulness.uses},
        )
    return render(
        "data_sheet.html",
        handover=handover,
        method=method,
        verdicts=verdicts,
        # Real rows are always audited on a holdout, so this follows from the options.
        held_out=outcome.audited_file and method.form in (Form.GENERALIZED, Form.PARTLY_SYNTHETIC),
        rows=len(outcome.table),
        columns={column.name: _cells_in_words(column) for column in outcome.table},
    )


def _cells_in_words(column: Column) -> str:
    """As the file shows them. Whether numbers were read as categories depends on the real rows."""
    used, found = column.entry_counts() > 0, []
    if len(values := column.values[used[: len(column.values)]]):
        if column.kind is Kind.DATE or column.style.time_format:
            found.append("dates" if column.kind is Kind.DATE else "times")
        else:
            found.append("labels" if np.isnan(as_numbers(values)).any() else "numbers")
    if np.any(column.entry_grains()[used] == Grain.GENERALIZED):
        found.append("ranges" if column.kind.ordered else "groups")
    if WITHHELD in column.sets and used[len(column.values) + column.sets.index(WITHHELD)]:
        found.append("* (withheld)")
    return ", ".join(found) or "no values"
