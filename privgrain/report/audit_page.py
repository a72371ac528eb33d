"""The audit's report, for a data protection officer. It shows no person's row and no rare value."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from privgrain.audit.attacks import ATTACKS
from privgrain.audit.result import Audit
from privgrain.evaluate.bands import FEWEST_PEOPLE
from privgrain.evaluate.fidelity import Fidelity
from privgrain.report.analysis_charts import forest_plot, survival_chart
from privgrain.report.page import render, write_page

if TYPE_CHECKING:
    from privgrain.evaluate.usefulness import Usefulness
    from privgrain.evaluate.utility import Utility

MOST_DRIVERS = 10
MOST_CORRELATED = 20


def audit_page(
    audit: Audit,
    fidelity: Fidelity | None = None,
    utility: "Utility | None" = None,
    *,
    title: str = "release",
    usefulness: "Usefulness | None" = None,
) -> str:
    return render("audit.html", title=title, **audit_content(audit, fidelity, utility, usefulness))


def audit_content(
    audit: Audit,
    fidelity: Fidelity | None,
    utility: "Utility | None" = None,
    usefulness: "Usefulness | None" = None,
) -> dict[str, Any]:
    """What `audit.html`, and any template that extends it, is filled with."""
    return {
        "audit": audit,
        "attacks": ATTACKS,
        "drivers": _drivers(audit),
        "fidelity": fidelity,
        "correlated": [] if fidelity is None else _most_correlated(fidelity),
        "utility": utility,
        "usefulness": usefulness,
        "forest_plot": forest_plot,
        "survival_chart": survival_chart,
        "fewest_people": FEWEST_PEOPLE,
    }


def write_audit_page(
    path: str | Path,
    audit: Audit,
    fidelity: Fidelity | None = None,
    utility: "Utility | None" = None,
    *,
    title: str = "release",
    usefulness: "Usefulness | None" = None,
) -> None:
    write_page(path, audit_page(audit, fidelity, utility, title=title, usefulness=usefulness))


def _drivers(audit: Audit) -> dict[str, list[tuple[str, float]]]:
    """For each attack that found more than noise, the columns with the largest part in it."""
    return {
        attack.name: sorted(attack.by_column.items(), key=lambda item: -item[1])[:MOST_DRIVERS]
        for attack in audit.attacks
        if any(attack.by_column.values()) and (attack.low or attack.status == "fail")
    }


def _most_correlated(fidelity: Fidelity) -> list[int]:
    strength = np.maximum(fidelity.associations, fidelity.released_associations).sum(axis=0)
    return sorted(np.argsort(-strength, kind="stable")[:MOST_CORRELATED].tolist())
