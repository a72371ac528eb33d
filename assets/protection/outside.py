"""The audit of a release that some other tool made."""

from pathlib import Path
from typing import Any

import dagster as dg
from pydantic import Field

from assets.declaring import asset
from assets.forms import path, several, text
from assets.protection.audit import AUDIT_PASSED, audit_check
from assets.protection.threat import ThreatForm
from assets.tables import audit_metadata, page_links, rounded
from privgrain.audit.defaults import AUDIT_VERSION
from privgrain.errors import InputError
from privgrain.release.auditing import audit
from privgrain.store.rows import AuditRow
from resources.compute import ComputeResource
from resources.failures import in_fields
from resources.store import Store


class AuditedFiles(ThreatForm):
    """The options of `privgrain audit`. A database's table is its path or URL, then `#` and its name."""

    release: str = path("The table that is to be published.", required=True)
    original: str = path("The real rows that it was made from.", required=True)
    control: str | None = path("Real rows that it was not made from. Without them, it cannot pass.")
    report: str | None = path("An HTML file to write.")
    hierarchies: str | None = path("A folder of ARX hierarchy files.")
    schema_file: str | None = path("A schema file from `privgrain inspect`.")
    target: str | None = text("Each of its classes is checked apart.")
    analyses: list[str] = several('Formulas whose results are checked: ["y ~ age + C(site)"].')
    seed: int = Field(default=0, description="Of the attacks.")

    def options(self) -> dict[str, Any]:
        return {"schema" if name == "schema_file" else name: x for name, x in super().options().items()}


@asset("release", None, str(AUDIT_VERSION), "duckdb", table=AuditRow.table, checks=[AUDIT_PASSED])
def file_audit(
    context: dg.AssetExecutionContext, form: AuditedFiles, store: Store, compute: ComputeResource
) -> dg.MaterializeResult[AuditRow]:
    """The full audit of any release, named by its files in the run's configuration. SQL: `audits`."""
    if form.second_opinion and not form.report:
        raise InputError("A second opinion is shown in the report. Give `report` a file to write.")
    home = store.open()
    found = compute.run(lambda _: audit(**form.options(), home=home))
    row = found.record
    assert row is not None
    metadata = audit_metadata(row) | rounded(
        {"sha256": found.sha256, "qualifications": in_fields(" ".join(found.qualifications)) or None}
    )
    links = page_links(context, home, row.dataset, report=Path(row.report) if row.report else None)
    return dg.MaterializeResult(value=row, metadata=metadata | links, check_results=[audit_check(row)])
