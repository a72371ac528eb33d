"""What has to be done again because files of the home were damaged."""

from dataclasses import dataclass, field
from pathlib import Path

from privgrain.anonymize.distribution import Pattern
from privgrain.files import SET_ASIDE
from privgrain.learn.methods import METHODS, MethodChoice
from privgrain.store.home import Home
from privgrain.store.records import Records
from privgrain.store.rows import (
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
from privgrain.study.variants.store import VariantStore
from privgrain.synthesize.config import SYNTHESIZERS, Config


@dataclass
class Repairs:
    study: list[Work] = field(default_factory=list)
    variants: list[tuple[VariantStore, Config]] = field(default_factory=list)
    advice: list[str] = field(default_factory=list)
    """What only the user can do."""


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
