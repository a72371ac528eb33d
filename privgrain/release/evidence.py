"""The tables that a release's audit rested on, kept so that it can be audited again."""

from dataclasses import dataclass, replace
from pathlib import Path

from privgrain.audit.auditor import Auditor
from privgrain.audit.result import Audit
from privgrain.audit.settings import Settings
from privgrain.store.datasets import Hierarchies
from privgrain.store.documents import read_document, write_document
from privgrain.store.tables import load_table, save_table
from privgrain.table.table import Table

# Raise it when `Settings` gains a field: an older privgrain would audit again without that setting.
FORMAT_VERSION = 3

_TABLES = ("release", "original", "control")
_TERMS = "audit.json"


@dataclass(frozen=True)
class _Terms:
    settings: Settings
    hierarchies: dict[str, Hierarchies]
    """Each table's."""


@dataclass(frozen=True, eq=False)
class Evidence:
    release: Table
    original: Table
    control: Table
    settings: Settings

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        tables: dict[str, Table] = {name: getattr(self, name) for name in _TABLES}
        for name, table in tables.items():
            save_table(table, folder / f"{name}.parquet")
        hierarchies = {name: dict(table.hierarchies) for name, table in tables.items()}
        # The audit's seed was drawn from the release's, which is stored nowhere.
        write_document(
            folder / _TERMS, _Terms(replace(self.settings, seed=0), hierarchies), version=FORMAT_VERSION
        )

    @classmethod
    def load(cls, folder: Path) -> "Evidence | None":
        if not folder.exists():
            return None
        terms = read_document(folder / _TERMS, _Terms, FORMAT_VERSION)
        release, original, control = (
            load_table(folder / f"{name}.parquet")[0].with_hierarchies(terms.hierarchies[name])
            for name in _TABLES
        )
        return cls(release, original, control, terms.settings)

    def audit(self, seed: int) -> Audit:
        settings = replace(self.settings, seed=seed)
        return Auditor(self.original, self.control, settings, own_control=True).audit(self.release)
