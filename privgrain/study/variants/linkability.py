"""Linkability as the paper's profile measures it: by Anonymeter, with an attack for each test row."""

from dataclasses import replace

from privgrain.audit.anonymeter.opinion import ERROR, MEASURED
from privgrain.audit.anonymeter.second_opinion import has_anonymeter, second_opinion
from privgrain.evaluate.holdout import HoldoutEvaluator
from privgrain.store.rows import RiskRow
from privgrain.table.table import Table

ANONYMETER, OURS = "anonymeter", "privgrain"
NOT_INSTALLED = "Anonymeter is not installed."


def is_due(row: RiskRow) -> bool:
    """Whether the paper's linkability must be measured: it never was, or Anonymeter could do it now."""
    lacked = row.paper_linkability_note == NOT_INSTALLED
    failed = row.paper_linkability_source == ANONYMETER and row.paper_linkability is None
    return row.paper_linkability_source is None or ((lacked or failed) and has_anonymeter())


def with_paper_linkability(row: RiskRow, evaluator: HoldoutEvaluator, variant: Table) -> RiskRow:
    """Add Anonymeter's linkability, or ours where it is missing or does not apply. The row says which."""
    risk, source = row.linkability, OURS
    note: str | None = NOT_INSTALLED
    if has_anonymeter():
        (found,) = second_opinion(
            variant,
            evaluator.request.table,
            evaluator.test,
            evaluator.settings,
            risks=["linkability"],
            attacks=len(evaluator.test),
        ).risks
        note = found.note
        if found.status in (MEASURED, ERROR):
            risk, source = found.risk, ANONYMETER
    return replace(row, paper_linkability=risk, paper_linkability_source=source, paper_linkability_note=note)
