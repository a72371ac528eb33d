"""A dataset's release. Only a person launches it, since each release adds risk."""

from collections.abc import Iterator
from typing import Any, ClassVar

import dagster as dg
from pydantic import Field

from assets.declaring import Check, asset
from assets.forms import number, path, several, text
from assets.launches import is_clicked, is_repeated
from assets.partitions import DATASETS
from assets.protection.threat import ThreatForm
from assets.tables import page_links, rounded
from privgrain.audit.result import Status
from privgrain.errors import InputError
from privgrain.recommend.experience import Experience
from privgrain.release.defaults import DEFAULT_BUDGET
from privgrain.release.design import unrepeatable
from privgrain.release.outcome import Protection
from privgrain.release.protecting import protect
from privgrain.report.verdicts import is_qualified, verdict_in_words
from privgrain.store.rows import DatasetRow, ReleaseRow
from privgrain.synthesize.config import Config
from resources.compute import ComputeResource
from resources.failures import in_fields
from resources.store import Store
from resources.synthesis import SynthesizerEnvironment

FIGURES = (
    "config",
    "auc",
    "auc_original",
    "r2",
    "r2_original",
    "tried",
    "rows",
    "sha256",
    "data_sheet",
    "report",
)
PASSED = Check("audit_passed", "It is not forced, and every attack stayed under the limit.", blocking=False)


class ReleaseForm(ThreatForm):
    """The options of `privgrain protect`. Those of reading belong to the dataset, and were given with it."""

    not_options: ClassVar[tuple[str, ...]] = ("confirm",)

    confirm: str = text("The dataset's name. Nothing is released from the UI without it.")
    out: str | None = path("The release to write. If blank, a new file in the home.")
    report: str | None = path("The report to write. If blank, it lies beside the release.")
    target: str | None = text("The column that users will want to predict. If blank, the dataset's.")
    analyses: list[str] = several('Formulas whose results are to be kept: ["y ~ age + C(site)"].')
    config: str | None = text("Such as cart:leaf=30 or mondrian:k=10. If blank, a search chooses.")
    epsilon: Any = number("Ask for differential privacy. There is no search, and the audit is advice.")
    budget: float = Field(default=DEFAULT_BUDGET, description="Seconds for the search and the audit.")
    rows: Any = number("Rows to release. If blank, as many as the table has.", whole=True)
    force: bool = Field(default=False, description="Write the release even if its audit does not pass.")
    reaudit: bool = Field(
        default=True,
        description="Audit on a holdout, and again each week. Turn it off for a repeated audit and all rows.",
    )
    holdout: bool = Field(default=False, description="Audit one file on a holdout, even without `reaudit`.")
    all_rows: bool = Field(default=False, description="After a holdout audit, make it again from every row.")
    seed: Any = number("For tests. Whoever reads this run could then repeat the release's draws.", whole=True)
    timeout: Any = number(
        "Seconds after which a synthesizer is stopped. If blank, `seconds` of synthesizers."
    )


@asset("release", DATASETS, table=ReleaseRow.table, checks=[PASSED])
def release(
    context: dg.AssetExecutionContext,
    form: ReleaseForm,
    source_table: DatasetRow,
    twin_models: Experience,
    store: Store,
    compute: ComputeResource,
    synthesizers: SynthesizerEnvironment,
) -> Iterator[dg.MaterializeResult[Protection] | dg.AssetObservation | dg.AssetCheckResult]:
    """A file to publish. It is written only if its full audit passes, and its randomness is secret."""
    _require_intent(context, form, source_table.name)
    home = store.open()
    options: dict[str, Any] = {"timeout": synthesizers.seconds} | form.options()
    outcome = compute.run(
        lambda share: protect(
            source_table,
            **options,
            device=compute.device,
            threads=share.threads,
            gigabytes=synthesizers.gigabytes,
            neural=synthesizers.neural,
            home=home,
            progress=context.log.info,
            twin_models=twin_models,
        )
    )
    links = page_links(context, home, source_table.name, report=outcome.report, data_sheet=outcome.data_sheet)
    metadata = _verdicts(outcome) | links | rounded({key: outcome.to_dict()[key] for key in FIGURES})
    check = dg.AssetCheckResult(
        passed=outcome.passed,
        description=metadata["verdict"],
        severity=dg.AssetCheckSeverity.WARN if outcome.guarantee else dg.AssetCheckSeverity.ERROR,
    )
    if outcome.release is None:
        # An asset's page shows an observation, and not what a failure holds.
        yield dg.AssetObservation(context.asset_key, partition=source_table.name, metadata=metadata)
        yield check
        raise dg.Failure(_why_withheld(outcome, form), metadata=metadata)
    metadata["file"] = str(outcome.release)
    yield dg.MaterializeResult(value=outcome, metadata=metadata, check_results=[check])


def _why_withheld(outcome: Protection, form: ReleaseForm) -> str:
    audit = outcome.audit
    reasons = ["No release was written.", *(audit.reasons if audit else ())]
    repeatable = outcome.config and unrepeatable(Config.parse(outcome.config)) is None
    if audit and audit.verdict is Status.INCONCLUSIVE and form.reaudit and repeatable:
        reasons.append("With `reaudit: false` the audit is repeated on many subsets, and so is sharper.")
    return in_fields(" ".join([*reasons, *outcome.advice]))


def _require_intent(context: dg.AssetExecutionContext, form: ReleaseForm, dataset: str) -> None:
    # Dask repeats a step, even a finished one, when the worker that ran it is lost.
    starts = context.instance.all_logs(context.run.run_id, dg.DagsterEventType.STEP_START)
    step = context.op_execution_context.op.name
    if is_repeated(context.run) or sum(start.step_key == step for start in starts) > 1:
        raise InputError(
            "A release is never made by repeating a run, since each adds risk. `releases` in SQL shows "
            "what was made. Launch another from the form if you need it."
        )
    if form.confirm.strip() != dataset and (form.confirm or is_clicked(context.run)):
        raise InputError(
            f'Nothing was released. To release, open the launchpad and set `confirm` to "{dataset}".'
        )


def _verdicts(outcome: Protection) -> dict[str, Any]:
    audit = outcome.audit
    qualified = is_qualified(audit, outcome.qualifications)
    verdict = verdict_in_words(audit.verdict, qualified) if audit else "not audited"
    if outcome.guarantee:
        verdict += " (advice, since the release is differentially private)"
    elif outcome.release and not outcome.passed:
        verdict += " (written only because `force` was set)"
    return rounded(
        {
            "verdict": verdict,
            "usefulness": outcome.usefulness and outcome.usefulness.verdict,
            "risk": audit and audit.risk,
            "risk_high": audit and audit.high,
            "max_risk": audit and audit.max_risk,
            "qualifications": in_fields(" ".join(outcome.qualifications)) or None,
            "notes": in_fields(" ".join(outcome.notes)) or None,
        }
    )
