"""The report's second half: utility against risk, releases, and how well the recommender does."""

from dataclasses import dataclass

import pandas as pd

from privgrain.recommend.training import validation_in_use
from privgrain.report.frontier import Point, frontier_chart
from privgrain.store.home import Home
from privgrain.store.records import Records
from privgrain.store.rows import DatasetRow, MetaRow, RiskRow, UtilityRow, VariantRow
from privgrain.synthesize.config import current_version


@dataclass(frozen=True)
class Frontier:
    dataset: str
    qi_set: str
    source: str
    chart: str


@dataclass(frozen=True, eq=False)
class RecommenderValidation:
    tasks: int
    families: int
    regrets: pd.DataFrame
    """Means, by contender."""


def frontiers(home: Home, dataset: DatasetRow) -> list[Frontier]:
    """One for each threat. Variants and a search's trials are tested on other rows, so they are not mixed."""
    found = []
    groups: dict[tuple[str, str], list[tuple[Point, float | None]]] = {}
    for risk, score in _marks(home, dataset):
        if risk.verdict and _is_current(risk) and None not in (risk.risk, score.auc):
            point = Point(risk.synthesizer, risk.risk or 0, score.auc or 0, risk.verdict)
            source = "variants" if isinstance(risk, RiskRow) else "trials of searches"
            groups.setdefault((risk.qi_set, source), []).append((point, score.auc_original))
    for (qi_set, source), rows in sorted(groups.items()):
        original = pd.Series([original for _, original in rows], dtype=float).mean()
        found.append(
            Frontier(dataset.name, qi_set, source, frontier_chart([p for p, _ in rows], "auc", original))
        )
    return found


def outdated_marks(home: Home, dataset: DatasetRow) -> int:
    """How many configurations are left off the frontiers, since their audit or synthesizer has changed."""
    risks = [risk for risk, _ in _marks(home, dataset) if risk.verdict]
    new, old = ({(r.qi_set, r.config) for r in risks if _is_current(r) is state} for state in (True, False))
    return len(old - new)


def validation(home: Home) -> RecommenderValidation:
    found = validation_in_use(home)
    tasks, families = (max(found.pop(name), default=0) for name in ("tasks", "families"))
    return RecommenderValidation(tasks, families, found)


def _marks(home: Home, dataset: DatasetRow) -> list[tuple[RiskRow | MetaRow, UtilityRow | MetaRow]]:
    """The risk and the utility of each variant and each trial of the dataset's present rows."""
    records = Records(home)
    scores = {_variant(row): row for row in records.all(UtilityRow, dataset.name) if row.profile == "quick"}
    variants = [(r, scores[_variant(r)]) for r in records.all(RiskRow, dataset.name) if _variant(r) in scores]
    of_variants = {(risk.data_version, risk.qi_set, risk.config) for risk, _ in variants if not risk.outdated}
    trials = [
        (row, row)
        for row in records.all(MetaRow, dataset.name)
        if (row.data_version, row.qi_set, row.config) not in of_variants
    ]
    marks: list[tuple[RiskRow | MetaRow, UtilityRow | MetaRow]] = [*variants, *trials]
    return [(risk, score) for risk, score in marks if risk.data_version == dataset.data_version]


def _is_current(row: RiskRow | MetaRow) -> bool:
    return not row.outdated and (isinstance(row, MetaRow) or row.code_version == current_version(row.config))


def _variant(row: VariantRow) -> tuple[object, ...]:
    return tuple(getattr(row, name) for name in VariantRow.identity)
