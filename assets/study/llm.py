"""The assets that ask a language model. No other result waits for them, since none may be configured."""

from collections.abc import Callable, Iterator
from contextlib import nullcontext
from typing import Any

import dagster as dg

from assets.checks import partition_check
from assets.failures import guarded
from assets.partitions import STUDY_GRID
from assets.study.anonymized import anonymized_table
from assets.study.common import attempt, case_store, materialized, model_metadata
from assets.study.methods import INSIDE_SETS
from privgrain.learn.methods import METHODS, MethodChoice, llm_methods
from privgrain.store.slots import turn_at_server
from privgrain.study.case_store import CaseStore, code_version
from privgrain.study.llm import ANSWERS_VARY, ENOUGH_ANSWERED, LlmStep
from privgrain.study.privacy import measure_privacy
from privgrain.study.steps import fit_case, prepare_case
from resources.compute import ComputeResource
from resources.experiment import Experiment
from resources.llm import LanguageModel
from resources.store import Store

GROUP = "llm"
BACKFILL_TAG = "dagster/backfill"

CHECKS = {
    ENOUGH_ANSWERED: "The model gave a valid answer for all rows but the share that max_unanswered allows.",
    ANSWERS_VARY: "A warning: the model did not give every row the same answer.",
}

Step = Callable[[CaseStore, MethodChoice, ComputeResource, LlmStep | None], dg.MaterializeResult]


def _prepare(
    case: CaseStore, method: MethodChoice, compute: ComputeResource, llm: LlmStep | None
) -> dg.MaterializeResult:
    return materialized(case, compute.run(lambda device: prepare_case(case, method, device, llm)))


def _fit(
    case: CaseStore, method: MethodChoice, compute: ComputeResource, llm: LlmStep | None
) -> dg.MaterializeResult:
    stored, scores = compute.run(lambda device: fit_case(case, method, device, llm))
    measure_privacy(case, [method])
    answered = {"llm_model": scores.llm_model, "llm_unanswered_rows": scores.llm_unanswered_rows}
    return dg.MaterializeResult(metadata=model_metadata(case, stored, scores) | answered)


def llm_asset(name: str, stage: str, step: Step, upstream: Any, description: str) -> dg.AssetsDefinition:
    key, asks = f"{stage}_{name}", METHODS[name].llm_stage == stage
    checks = dict(CHECKS) if asks else {}
    if stage == "prepared" and METHODS[name].constrained:
        checks["values_inside_sets"] = INSIDE_SETS

    @dg.asset(
        name=key,
        description=f"{description} {METHODS[name].description} It needs the llm resource's url and model.",
        partitions_def=STUDY_GRID,
        group_name=GROUP,
        deps=[upstream],
        code_version=code_version(MethodChoice(name)),
        kinds={"openai" if asks else "parquet" if stage == "prepared" else "xgboost"},
        check_specs=[partition_check(check, key, text) for check, text in checks.items()],
    )
    def run(
        context: dg.AssetExecutionContext,
        store: Store,
        compute: ComputeResource,
        experiment: Experiment,
        llm: LanguageModel,
    ) -> Iterator[dg.MaterializeResult | dg.AssetCheckResult]:
        case, method = case_store(context, store, experiment), experiment.methods()[name]
        # Outside `attempt`: a model that nobody configured is no failure of the method.
        settings, asking = guarded(llm.settings), None
        try:
            with turn_at_server(case.home, settings.url) if asks else nullcontext():
                if asks:
                    cap = llm.cap_shared_with or context.run.tags.get(BACKFILL_TAG) or context.run.run_id
                    asking = attempt(case, method, lambda: LlmStep(case, method, settings, cap))
                    context.log.info(f"Estimate: {asking.estimate} for {settings.model} at {settings.host}.")
                result = attempt(case, method, lambda: step(case, method, compute, asking))
        except dg.Failure:
            store.publish()
            yield from _check_results(asking)
            raise
        published = {"in_results_duckdb": store.publish()} if stage == "model" else {}
        yield dg.MaterializeResult(
            metadata={**(result.metadata or {}), **_use(asking), **published},
            check_results=[*result.check_results, *_check_results(asking)],
        )

    return run


def _check_results(asking: LlmStep | None) -> Iterator[dg.AssetCheckResult]:
    for name, passed in asking.checks.items() if asking else ():
        # A warning blocks nothing.
        severity = dg.AssetCheckSeverity.WARN if name == ANSWERS_VARY else dg.AssetCheckSeverity.ERROR
        yield dg.AssetCheckResult(check_name=name, passed=passed, severity=severity, metadata=_use(asking))


def _use(asking: LlmStep | None) -> dict[str, Any]:
    shown = ("model", "host", "requests", "prompt_tokens", "reply_tokens", "rows", "unanswered_rows")
    return {f"llm_{name}": getattr(asking.usage(finished=True), name) for name in shown} if asking else {}


llm_assets = [
    llm_asset(name, *stage)
    for name in llm_methods()
    for stage in (
        ("prepared", _prepare, anonymized_table, "Both sides, as the learner gets them."),
        ("model", _fit, f"prepared_{name}", "Scored on the test side. SQL: `metrics`, `llm_usage`."),
    )
]
