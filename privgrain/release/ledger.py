"""What `protect` leaves in the home: its trials, its audit, and the fact that a release was made."""

import uuid
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from privgrain.audit.defaults import AUDIT_VERSION
from privgrain.audit.result import Audit
from privgrain.errors import listing
from privgrain.evaluate.holdout import audit_figures
from privgrain.evaluate.usefulness import Usefulness
from privgrain.files import SET_ASIDE
from privgrain.io.digest import fingerprint
from privgrain.recommend.meta_dataset import RISK_FIGURES
from privgrain.recommend.trial import Trial
from privgrain.release.evidence import Evidence
from privgrain.release.outcome import Protection
from privgrain.report.verdicts import is_qualified
from privgrain.store.datasets import default_name
from privgrain.store.drafts import draft_folder
from privgrain.store.home import Home
from privgrain.store.identity import Identity
from privgrain.store.records import Records
from privgrain.store.rows import AuditRow, DatasetRow, MetaRow, ReleaseRow
from privgrain.table.table import Table


@dataclass(frozen=True)
class Ledger:
    home: Home
    dataset: str
    data_version: str
    table: Table | None = field(default=None, compare=False, repr=False)
    """A file's or a DataFrame's, as it was read. A registered dataset's is in the home."""

    @classmethod
    def of_file(cls, home: Home, table: Table) -> "Ledger":
        """The ledger of an unregistered table, named `@` and its file's name. Give it as it was read."""
        return cls(home, f"@{default_name(table.source)}", fingerprint(table), table)

    @classmethod
    def of_dataset(cls, home: Home, dataset: DatasetRow) -> "Ledger":
        return cls(home, dataset.name, dataset.data_version)

    @cached_property
    def identity(self) -> Identity:
        if self.table is None:
            return Identity.of_dataset(self.home, self.dataset, self.data_version)
        return Identity.of(self.home, self.table)

    def earlier_releases(self) -> list[str]:
        warnings, risk = [], "Releases can be combined, and the audit judges this one alone."
        if earlier := list(filter(self.identity.recognizes, Records(self.home).all(ReleaseRow))):
            warnings.append(
                f"Warning: releases already made of this table: {len(earlier)}. {risk} `releases` in SQL "
                f"lists them, under {listing(sorted({row.dataset for row in earlier}))}."
            )
        if lost := list((self.home.records / ReleaseRow.table / self.dataset).glob(f"*{SET_ASIDE}")):
            warnings.append(
                f"Warning: releases already made under this name, whose records are damaged: {len(lost)}. "
                f"They may be of this table. {risk}"
            )
        return warnings

    def record_trial(self, trial: Trial, qi_set: str, meta_features: dict[str, float], classes: bool) -> None:
        measured: dict[str, Any] = {name: trial.figures.get(name) for name in RISK_FIGURES}
        row = MetaRow(
            **self._place(),
            family=self.dataset,
            qi_set=qi_set,
            config=trial.config,
            synthesizer=trial.config.partition(":")[0],
            meta_features=meta_features,
            auc=trial.score if classes else None,
            auc_original=trial.score_original if classes else None,
            **measured,
            audit_version=AUDIT_VERSION,
            seconds=trial.seconds,
            measuring_seconds=trial.measuring_seconds,
            failure=trial.failure,
            trial_chance=trial.chance,
        )
        Records(self.home).write(row)

    def record_audit(
        self,
        subject: str,
        audit: Audit,
        report: Path | None,
        useful: Usefulness | None,
        qualifications: Sequence[str],
    ) -> AuditRow:
        row = AuditRow(
            **self._place(),
            subject=subject,
            reasons=list(audit.reasons),
            threat=audit.threat.sentence,
            max_risk=audit.max_risk,
            report=str(report.absolute()) if report else None,
            attacks={attack.name: attack.risk for attack in audit.attacks if attack.risk is not None},
            **audit_figures(audit),
            audit_version=audit.audit_version,
            design=audit.design,
            qualified=is_qualified(audit, qualifications),
            **_usefulness_figures(useful),
        )
        Records(self.home).write(row)
        return row

    def record(self, outcome: Protection, evidence: Evidence | None = None) -> None:
        name = f"{'release' if outcome.release else 'withheld'} {uuid.uuid4().hex[:8]}"
        if outcome.release and evidence:
            evidence.save(self.evidence_folder(name))
        if outcome.audit:
            self.record_audit(name, outcome.audit, outcome.report, outcome.usefulness, outcome.qualifications)
        if outcome.release and outcome.config:
            scores = outcome.to_dict()
            row = ReleaseRow(
                **self._place(),
                release=name,
                file=str(outcome.release.absolute()),
                config=outcome.config,
                verdict=outcome.audit.verdict.value if outcome.audit else None,
                forced=not outcome.passed and outcome.guarantee is None,
                audited_file=outcome.audited_file,
                rows=outcome.rows,
                auc=scores["auc"],
                auc_original=scores["auc_original"],
                audit_version=AUDIT_VERSION,
                design=outcome.audit.design if outcome.audit else None,
                sha256=outcome.sha256,
                fingerprint=self.identity.fingerprint,
                bare_fingerprint=self.identity.bare_fingerprint,
                **_usefulness_figures(outcome.usefulness),
            )
            Records(self.home).write(row)

    def folder(self, name: str) -> Path:
        """A place in the home for files of this table that the user named no place for."""
        folder = self.home.version_folder(self.dataset, self.data_version) / name
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    def new_release_path(self) -> Path:
        return self.folder("releases") / f"{self.dataset.lstrip('@')}-{uuid.uuid4().hex[:8]}.csv"

    def evidence_folder(self, release: str) -> Path:
        return self.home.version_folder(self.dataset, self.data_version) / "evidence" / release.split()[-1]

    def draft_folder(self) -> AbstractContextManager[Path]:
        return draft_folder(self.home, self.dataset)

    def _place(self) -> dict[str, Any]:
        return {"dataset": self.dataset, "data_version": self.data_version}


def _usefulness_figures(useful: Usefulness | None) -> dict[str, Any]:
    if useful is None:
        return {}
    return {
        "usefulness": useful.verdict,
        "usefulness_reasons": useful.reasons,
        "overlap": useful.overlap,
        "named_overlaps": {found.formula: found.overlap for found in useful.analyses if found.named},
    }
