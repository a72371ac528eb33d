"""Finding damaged files in a home, and what has to be done again because of them."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from privgrain.anonymize.distribution import Pattern
from privgrain.files import SET_ASIDE
from privgrain.learn.methods import METHODS, MethodChoice
from privgrain.runtime.home import Home
from privgrain.runtime.records import Records
from privgrain.runtime.rows import (
    DatasetRow,
    MetricsRow,
    ModelRow,
    PrivacyRow,
    RiskRow,
    SynthesisRow,
    UtilityRow,
)
from privgrain.study.case import Case
from privgrain.study.case_store import CaseStore
from privgrain.study.plan import Work, batches
from privgrain.synthesize.config import SYNTHESIZERS, Config
from privgrain.variants.store import VariantStore

_ENDS = {".parquet": b"PAR1", ".json": b"}"}


@dataclass
class Repairs:
    study: list[Work] = field(default_factory=list)
    variants: list[tuple[VariantStore, Config]] = field(default_factory=list)
    advice: list[str] = field(default_factory=list)
    """What only the user can do."""


def damaged_files(home: Home, dataset: str = "*", *, thorough: bool = False) -> list[Path]:
    """A quick look finds the files that were cut short or overwritten. A thorough one reads every byte."""
    found = []
    for path in _stored_files(home, dataset):
        with suppress(FileNotFoundError):
            if not _has_its_ends(path) or (thorough and not _can_be_read(path)):
                found.append(path)
    return sorted(found)


def set_aside(path: Path) -> None:
    """It is kept, since some files cannot be made again and may yet be rescued."""
    path.replace(path.with_name(path.name + SET_ASIDE))


def plan_repairs(home: Home) -> Repairs:
    """The work that makes again whatever was set aside, or rested on a file that was."""
    repairs, datasets = Repairs(), Records(home).all(DatasetRow)
    for dataset in datasets:
        folder = home.version_folder(dataset.name, dataset.data_version)
        lost = [name for name in ("source.parquet", "hierarchies.json") if not (folder / name).exists()]
        if lost or _is_set_aside(folder / "facts.json"):
            repairs.advice.append(_add_again(dataset.name))
            continue
        _plan_study(home, dataset, repairs)
        _plan_variants(home, dataset, repairs)
    unnamed = {path.parent.name for path in (home.records / DatasetRow.table).glob(f"*/*{SET_ASIDE}")}
    repairs.advice += map(_add_again, sorted(unnamed - {dataset.name for dataset in datasets}))
    return repairs


def _plan_study(home: Home, dataset: DatasetRow, repairs: Repairs) -> None:
    records = Records(home)
    begun: dict[Case, set[MethodChoice]] = {}
    for row in (row for kind in (MetricsRow, ModelRow) for row in records.all(kind, dataset.name)):
        if row.data_version == dataset.data_version and row.method in METHODS:
            case = Case.from_key(
                f"{row.distribution}_{row.scenario}", row.seed, Pattern(row.pattern), row.sample
            )
            begun.setdefault(case, set()).add(MethodChoice(row.method, row.settings))
    for case, methods in begun.items():
        store, again = CaseStore(home, dataset, case), []
        for method in sorted(methods, key=str):
            own = [records.path(kind, store.identity(method)) for kind in (MetricsRow, PrivacyRow, ModelRow)]
            if not any(map(_is_set_aside, [*own, *store.files(method)])):
                continue
            if method.method.llm_stage:
                advice = (
                    f"Materialize {method} again for {dataset.name}, {case.key}, seed {case.seed}, in the UI."
                )
                repairs.advice.append(advice)
            else:
                again.append(method)
        repairs.study += batches(dataset.name, case, again)


def _plan_variants(home: Home, dataset: DatasetRow, repairs: Repairs) -> None:
    records = Records(home)
    rows = [row for kind in (SynthesisRow, UtilityRow, RiskRow) for row in records.all(kind, dataset.name)]
    current = [
        row for row in rows if row.data_version == dataset.data_version and row.synthesizer in SYNTHESIZERS
    ]
    for seed, qi_set, name in sorted({(row.seed, row.qi_set, row.config) for row in current}):
        store, config = VariantStore(home, dataset, seed, qi_set), Config.parse(name)
        identity = store.identity(config) | {"profile": "quick", "search": "none"}
        made = [store.path(config), records.path(SynthesisRow, identity)]
        if any(map(_is_set_aside, made)):
            # Not every synthesizer repeats itself exactly, so the old figures go with the old table.
            for row in current:
                if (row.seed, row.qi_set, row.config) == (seed, qi_set, name):
                    records.discard(type(row), vars(row))
        elif not any(_is_set_aside(records.path(kind, identity)) for kind in (UtilityRow, RiskRow)):
            continue
        repairs.variants.append((store, config))


def _is_set_aside(path: Path) -> bool:
    return not path.exists() and path.with_name(path.name + SET_ASIDE).exists()


def _add_again(name: str) -> str:
    return f"{name} cannot be rebuilt from the home. Run `privgrain add` as before; its results are kept."


def _stored_files(home: Home, dataset: str) -> Iterator[Path]:
    patterns = (
        (home.datasets, f"{dataset}/[!.]*/**/*"),
        (home.records, f"*/{dataset}/*"),
        (home.records, "*.json"),
    )
    for folder, pattern in patterns:
        yield from (path for path in folder.glob(pattern) if path.suffix in _ENDS)


def _has_its_ends(path: Path) -> bool:
    end = _ENDS[path.suffix]
    with path.open("rb") as file:
        start = file.read(4)
        file.seek(max(0, os.fstat(file.fileno()).st_size - 8))
        return start.startswith((b"PAR1", b"{")) and file.read().rstrip().endswith(end)


def _can_be_read(path: Path) -> bool:
    try:
        if path.suffix == ".json":
            json.loads(path.read_bytes())
        else:
            with pq.ParquetFile(path, page_checksum_verification=True) as file:
                file.read(use_threads=False)
    except (FileNotFoundError, PermissionError):
        raise
    except (pa.ArrowException, OSError, ValueError):
        return False
    return True
