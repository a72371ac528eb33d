"""A dataset's release and its audit. Only a person launches these, since each release adds risk."""

import dagster as dg
from pydantic import Field

from assets.checks import partition_check
from assets.failures import guarded
from assets.meta.twin_models import recommendations
from assets.partitions import DATASETS
from assets.tables import audit_check, audit_metadata
from privgrain.audit.defaults import AUDIT_VERSION, MAX_RISK
from privgrain.release.defaults import DEFAULT_BUDGET
from privgrain.release.outcome import Protection
from privgrain.release.protecting import protect
from privgrain.release.registered import latest_release_audit
from privgrain.runtime.compute import Compute
from privgrain.store.datasets import find_dataset
from resources.compute import ComputeResource
from resources.store import Store
from resources.synthesis import SynthesizerEnvironment


class ReleaseConfig(dg.Config):
    out: str | None = Field(default=None, description="An absolute path. By default, a new file in the home.")
    config: str | None = Field(default=None, description="Such as cart:leaf=30. By default, a search.")
    qi: list[str] | None = Field(default=None, description="What an attacker knows. By default, any column.")
    max_risk: float = MAX_RISK
    budget: float = Field(default=DEFAULT_BUDGET, description="Seconds for the search and the audit.")
    rows: int | None = None
    most_members: int | None = Field(default=None, description="As `privgrain audit --most-members`.")
    allow: list[str] = Field(default=[], description="As `privgrain protect --allow`.")
    reaudit: bool = Field(
        default=True,
        description="Audit on a holdout, and again each week. Turn it off for a repeated audit and all rows.",
    )
    second_opinion: bool = Field(default=False, description="Add Anonymeter's three risks to the report.")
    analyses: list[str] = Field(
        default=[], description="Formulas to keep, as `privgrain protect --analysis`."
    )


@dg.asset(partitions_def=DATASETS, group_name="release", deps=[recommendations], code_version="1")
def release(
    context: dg.AssetExecutionContext,
    config: ReleaseConfig,
    store: Store,
    compute: ComputeResource,
    synthesizers: SynthesizerEnvironment,
) -> dg.MaterializeResult:
    """A file to publish. It is written only if its full audit passes, and its randomness is secret."""
    home = store.open()
    # Dask repeats a step, even a finished one, when the worker that ran it is lost.
    starts = context.instance.all_logs(context.run.run_id, dg.DagsterEventType.STEP_START)
    if sum(start.step_key == "release" for start in starts) > 1:
        raise dg.Failure("This run had begun a release already, and makes no second. See `releases` in SQL.")

    def work(device: Compute) -> Protection:
        return protect(
            find_dataset(home, context.partition_key),
            **config.model_dump(),
            **vars(device),
            timeout=synthesizers.seconds,
            gigabytes=synthesizers.gigabytes,
            neural=synthesizers.neural,
            home=home,
            progress=context.log.info,
        )

    outcome = guarded(lambda: compute.run(work))
    figures = {
        key: outcome.to_dict()[key] for key in ("config", "auc", "auc_original", "tried", "rows", "report")
    }
    if outcome.release is None:
        reasons = [*(outcome.audit.reasons if outcome.audit else ()), *outcome.advice]
        raise dg.Failure(f"No release was written. {' '.join(reasons)}", metadata=figures)
    useful = outcome.usefulness.verdict if outcome.usefulness else None
    return dg.MaterializeResult(metadata=figures | {"file": str(outcome.release), "usefulness": useful})


@dg.asset(
    partitions_def=DATASETS,
    group_name="release",
    deps=[release],
    code_version=str(AUDIT_VERSION),
    kinds={"duckdb"},
    check_specs=[
        partition_check("audit_passed", "audit", "Every attack ran and stayed under the limit.", DATASETS)
    ],
)
def audit(context: dg.AssetExecutionContext, store: Store) -> dg.MaterializeResult:
    """The full audit that the latest release had. SQL: `audits`."""
    home = store.open()
    row = guarded(lambda: latest_release_audit(home, find_dataset(home, context.partition_key)))
    return dg.MaterializeResult(metadata=audit_metadata(row), check_results=[audit_check(row)])
