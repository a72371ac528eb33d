"""The training table's risk. Every feature is a quasi-identifier, and the target is the sensitive column."""

from collections.abc import Iterable
from typing import Any

from privgrain.audit.checks.anonymity import classical_anonymity, set_aware_anonymity
from privgrain.learn.methods import MethodChoice
from privgrain.learn.target import Labelled
from privgrain.store.rows import PrivacyRow
from privgrain.study.case_store import CaseStore
from privgrain.table.table import Table


def measure_privacy(store: CaseStore, methods: Iterable[MethodChoice]) -> list[PrivacyRow]:
    """Record a row for each of these methods whose table has been prepared."""
    truth = store.truth().train
    before = figures_before(store.load_anonymized().train.features, truth)
    rows = []
    for method in filter(store.has_prepared, methods):
        after = classical_anonymity(store.load_prepared(method).train.table)
        rows.append(
            PrivacyRow(
                **store.identity(method),
                **before,
                k_anonymity=after.k_anonymity,
                marketer_risk=after.marketer_risk,
            )
        )
        store.records.write(rows[-1])
    return rows


def figures_before(anonymized: Table, truth: Labelled) -> dict[str, Any]:
    sets = set_aware_anonymity(anonymized, truth.features, sensitive=truth.target)
    both = ("k_anonymity", "marketer_risk", "prosecutor_risk", "l_diversity", "t_closeness")
    classical = {f"{name}_before": getattr(sets.classical, name) for name in both}
    own = (*both, "unique_share", "mean_l_diversity", "mean_t_closeness")
    return classical | {f"set_{name}": getattr(sets, name) for name in own}
