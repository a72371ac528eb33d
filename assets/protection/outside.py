"""The audit of a release that some other tool made."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import dagster as dg
from pydantic import Field

from assets.failures import guarded
from assets.tables import audit_check, audit_metadata
from privgrain.audit.anonymeter.second_opinion import require_anonymeter, second_opinion
from privgrain.audit.auditor import Auditor
from privgrain.audit.defaults import AUDIT_VERSION, MAX_RISK
from privgrain.audit.settings import Settings
from privgrain.errors import InputError
from privgrain.evaluate.fidelity import fidelity
from privgrain.files import check_output
from privgrain.io.digest import digest
from privgrain.io.reading import read_table
from privgrain.io.schema import Schema
from privgrain.release.ledger import Ledger
from privgrain.report.audit_page import write_audit_page
from privgrain.store.rows import AuditRow
from resources.compute import ComputeResource
from resources.store import Store


class AuditedFiles(dg.Config):
    """Paths are absolute, on the machine that runs Dagster. The options are those of `privgrain audit`."""

    release: str
    original: str
    control: str | None = Field(default=None, description="Without one, the release cannot pass.")
    report: str | None = Field(default=None, description="An HTML file to write.")
    hierarchies: str | None = None
    qi: list[str] | None = None
    sensitive: list[str] | None = None
    person: str | None = None
    max_risk: float = MAX_RISK
    seed: int = 0
    most_members: int | None = None
    second_opinion: bool = Field(default=False, description="Add Anonymeter's three risks to the report.")
    allow: list[str] = Field(default=[], description="As `privgrain audit --allow`.")
    target: str | None = Field(default=None, description="Each of its classes is checked apart.")


@dg.asset(
    group_name="release",
    code_version=str(AUDIT_VERSION),
    kinds={"duckdb"},
    check_specs=[dg.AssetCheckSpec("audit_passed", asset="file_audit", blocking=True)],
)
def file_audit(config: AuditedFiles, store: Store, compute: ComputeResource) -> dg.MaterializeResult:
    """The full audit of any release, named by its files in the run's configuration. SQL: `audits`."""
    row = guarded(lambda: compute.run(lambda _: _audit(config, store)))
    store.publish()
    return dg.MaterializeResult(metadata=audit_metadata(row), check_results=[audit_check(row)])


def _audit(files: AuditedFiles, store: Store) -> AuditRow:
    report = Path(files.report) if files.report else None
    if files.second_opinion:
        require_anonymeter()
        if not report:
            raise InputError("A second opinion is shown in the report. Give `report` a file to write.")
    if report:
        check_output(report, *map(Path, filter(None, [files.release, files.original, files.control])))
    original = read_table(files.original, hierarchies=files.hierarchies)
    alike = partial(read_table, hierarchies=files.hierarchies, schema=Schema.of(original))
    release, control = alike(files.release), alike(files.control) if files.control else None
    qi, sensitive = (None if names is None else tuple(names) for names in (files.qi, files.sensitive))
    settings = Settings(
        qi,
        sensitive,
        files.person,
        files.max_risk,
        files.seed,
        most_members=files.most_members,
        allow=tuple(files.allow),
        target=files.target,
    )
    audit = Auditor(original, control, settings).audit(release)
    if files.second_opinion:
        audit = replace(audit, second_opinion=second_opinion(release, original, control, settings))
    name = Path(files.release).name
    if report:
        write_audit_page(report, audit, fidelity(release, original, control, person=files.person), title=name)
    return Ledger.of_file(store.open(), original).record_audit(f"{name} {digest(release)}", audit, report)
