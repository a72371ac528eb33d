"""What `protect` leaves in the home: its trials, its audit, and the fact that a release was made."""

import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from privgrain.audit.result import Audit
from privgrain.files import SET_ASIDE
from privgrain.recommend.meta_dataset import RISK_FIGURES
from privgrain.recommend.trial import Trial
from privgrain.release.evidence import Evidence
from privgrain.release.outcome import Protection
from privgrain.runtime.home import Home
from privgrain.runtime.records import Records
from privgrain.runtime.rows import AuditRow, MetaRow, ReleaseRow
from privgrain.study.datasets import default_name
from privgrain.table.digest import digest
from privgrain.table.table import Table
from privgrain.variants.bench import audit_figures


@dataclass(frozen=True)
class Ledger:
    home: Home
    dataset: str
    data_version: str

    @classmethod
    def of_file(cls, home: Home, table: Table) -> "Ledger":
        """A table that is not registered goes by `@` and its file's name."""
        return cls(home, f"@{default_name(Path(table.source))}", digest(table))

    def earlier_releases(self) -> list[str]:
        rows = Records(self.home).all(ReleaseRow)
        count = sum(row.data_version == self.data_version or row.dataset == self.dataset for row in rows)
        count += len(list((self.home.records / ReleaseRow.table / self.dataset).glob(f"*{SET_ASIDE}")))
        if not count:
            return []
        return [
            f"Warning: releases already made of this table, or of one with its name: {count}. Releases can "
            "be combined, and the audit judges this one alone. `releases` in SQL lists them."
        ]

    def record_trial(self, trial: Trial, qi_set: str, traits: dict[str, float], classes: bool) -> None:
        measured: dict[str, Any] = {name: trial.figures.get(name) for name in RISK_FIGURES}
        row = MetaRow(
            **self._place(),
            family=self.dataset,
            qi_set=qi_set,
            config=trial.config,
            synthesizer=trial.config.partition(":")[0],
            meta_features=traits,
            auc=trial.score if classes else None,
            auc_original=trial.score_original if classes else None,
            **measured,
            seconds=trial.seconds,
            measuring_seconds=trial.measuring_seconds,
            failure=trial.failure,
        )
        Records(self.home).write(row)

    def record_audit(self, subject: str, audit: Audit, report: Path | None) -> AuditRow:
        row = AuditRow(
            **self._place(),
            subject=subject,
            reasons=list(audit.reasons),
            threat=audit.threat.sentence,
            max_risk=audit.max_risk,
            report=str(report.absolute()) if report else None,
            attacks={attack.name: attack.risk for attack in audit.attacks if attack.risk is not None},
            **audit_figures(audit),
        )
        Records(self.home).write(row)
        return row

    def record(self, outcome: Protection, evidence: Evidence | None = None) -> None:
        name = f"{'release' if outcome.release else 'withheld'} {uuid.uuid4().hex[:8]}"
        if outcome.release and evidence:
            evidence.save(self.evidence_folder(name))
        if outcome.audit:
            self.record_audit(name, outcome.audit, outcome.report)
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
            )
            Records(self.home).write(row)

    def evidence_folder(self, release: str) -> Path:
        return self.home.version_folder(self.dataset, self.data_version) / "evidence" / release.split()[-1]

    @contextmanager
    def draft_folder(self) -> Iterator[Path]:
        """It lies in the dataset's folder, so that `remove` takes what a killed run leaves there."""
        parent = self.home.datasets / self.dataset
        parent.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".draft-", dir=parent) as folder:
            yield Path(folder)

    def _place(self) -> dict[str, Any]:
        return {"dataset": self.dataset, "data_version": self.data_version}
