"""The audit of a release that some other tool made."""

import dagster as dg
from pydantic import Field

from assets.failures import guarded
from assets.passwords import asset_refusing_passwords
from assets.tables import audit_check, audit_metadata
from privgrain.audit.defaults import AUDIT_VERSION, MAX_RISK
from privgrain.release.auditing import audit
from resources.compute import ComputeResource
from resources.store import Store


class AuditedFiles(dg.Config):
    """Paths are absolute, on the machine that runs Dagster. The options are those of `privgrain audit`.

    A table of a database is its file's path or a URL without a password, then `#` and its name.
    """

    release: str
    original: str
    control: str | None = Field(default=None, description="Without one, the release cannot pass.")
    report: str | None = Field(default=None, description="An HTML file to write.")
    hierarchies: str | None = None
    qi: list[str] | None = None
    sensitive: list[str] | None = None
    person: str | None = None
    sequence: str | None = None
    weight: str | None = None
    max_risk: float = MAX_RISK
    seed: int = 0
    most_members: int | None = None
    second_opinion: bool = Field(default=False, description="Add Anonymeter's three risks to the report.")
    allow: list[str] = Field(default=[], description="As `privgrain audit --allow`.")
    target: str | None = Field(default=None, description="Each of its classes is checked apart.")
    analyses: list[str] = Field(default=[], description="Formulas to check, as `privgrain audit --analysis`.")


@asset_refusing_passwords
@dg.asset(
    group_name="release",
    code_version=str(AUDIT_VERSION),
    kinds={"duckdb"},
    check_specs=[dg.AssetCheckSpec("audit_passed", asset="file_audit", blocking=True)],
)
def file_audit(config: AuditedFiles, store: Store, compute: ComputeResource) -> dg.MaterializeResult:
    """The full audit of any release, named by its files in the run's configuration. SQL: `audits`."""
    if config.second_opinion and not config.report:
        raise dg.Failure("A second opinion is shown in the report. Give `report` a file to write.")
    row = guarded(lambda: compute.run(lambda _: audit(**config.model_dump(), home=store.open()))).record
    assert row is not None
    return dg.MaterializeResult(metadata=audit_metadata(row), check_results=[audit_check(row)])
