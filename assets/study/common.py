"""What the study's assets share."""

from collections.abc import Callable
from typing import Any, TypeVar

import dagster as dg

from assets.failures import guarded
from privgrain.anonymize.distribution import Pattern
from privgrain.learn.methods import MethodChoice
from privgrain.store.datasets import find_dataset
from privgrain.store.rows import FailureRow, MetricsRow, ModelRow
from privgrain.study.case import Case
from privgrain.study.case_store import CaseStore
from privgrain.study.steps import Outcome
from resources.experiment import Experiment
from resources.store import Store

T = TypeVar("T")


def case_store(context: dg.AssetExecutionContext, store: Store, experiment: Experiment) -> CaseStore:
    keys, home = context.multi_partition_key.keys_by_dimension, store.open()
    case = Case.from_key(keys["privacy"], experiment.seed, Pattern(experiment.pattern), experiment.sample)
    return CaseStore(home, guarded(lambda: find_dataset(home, keys["dataset"])), case)


def attempt(case: CaseStore, method: MethodChoice | None, work: Callable[[], T]) -> T:
    """Do a step's work, and keep the `failures` table true to how it went."""
    identity = case.identity(method)
    result = guarded(work, lambda reason: case.records.write(FailureRow(**identity, reason=reason)))
    case.records.discard(FailureRow, identity)
    return result


def materialized(case: CaseStore, outcome: Outcome) -> dg.MaterializeResult:
    return dg.MaterializeResult(
        metadata=outcome.figures | provenance(case),
        check_results=[
            dg.AssetCheckResult(check_name=name, passed=not faults, metadata={"faults": faults})
            for name, faults in outcome.checks.items()
        ],
    )


def model_metadata(case: CaseStore, stored: ModelRow, scores: MetricsRow) -> dict[str, Any]:
    return {
        **scores.scores,
        "threshold": scores.threshold,
        "fit_seconds": scores.fit_seconds,
        "device": stored.device,
        "bytes": stored.bytes,
        "file": stored.path,
        **provenance(case),
    }


def provenance(case: CaseStore) -> dict[str, int | str]:
    return {
        "seed": case.case.seed,
        "pattern": case.case.pattern.value,
        "sample": case.case.sample or "all rows",
        "data_version": case.dataset.data_version,
    }
