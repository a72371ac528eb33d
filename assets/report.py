"""All results on one page."""

import dagster as dg
from pydantic import Field

from assets.failures import guarded
from assets.meta.twin_models import twin_models
from assets.study.estimates import estimates
from assets.study.results import metrics, privacy_metrics
from assets.tables import markdown_table
from privgrain.study.report.page import write_report
from resources.compute import ComputeResource
from resources.store import Store


class ReportOptions(dg.Config):
    dataset: str | None = Field(default=None, description="By default, all.")
    out: str | None = Field(default=None, description="An absolute path. By default, a file in the home.")


@dg.asset(
    group_name="report",
    deps=[metrics, privacy_metrics, estimates, twin_models],
    code_version="1",
    kinds={"matplotlib"},
)
def report(config: ReportOptions, store: Store, compute: ComputeResource) -> dg.MaterializeResult:
    """One offline HTML page: which method to use and what it costs, the papers' figures, and the frontier."""

    written = guarded(
        lambda: compute.run(lambda _: write_report(config.dataset, out=config.out, home=store.open()))
    )
    answers = markdown_table(
        written.answers, ["dataset", "method", "measure", "score", "clean_score", "seconds"]
    )
    return dg.MaterializeResult(metadata={"page": dg.MetadataValue.path(written.path), "answers": answers})
