"""Measure AUTOPRIV's variants, and add them to the meta-dataset that the package ships.

    python -m benchmarks.meta_dataset DATA --home FOLDER [--stage fast] [--table NAME]

DATA holds `corpus/index.csv` (name, file, target, family) and its tables. Variants are recorded in the
home as they finish, so a stopped run goes on where it was, and two runs can share the work by --table.
"""

import argparse
import sys
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd
from threadpoolctl import threadpool_limits

from privgrain.audit.align.people import repeating_identifiers
from privgrain.evaluate.performance import Profile
from privgrain.io.reading import read_table
from privgrain.recommend.meta_dataset import export_meta_dataset, load_meta_dataset
from privgrain.recommend.training import SHIPPED_VALIDATION, models_in_use
from privgrain.recommend.validation import mean_regrets
from privgrain.runtime.compute import Compute
from privgrain.runtime.neural import NeuralEnvironment
from privgrain.runtime.sandbox import Limits
from privgrain.seeds import generator
from privgrain.store.datasets import register
from privgrain.store.home import Home
from privgrain.store.records import SHIPPED_META_DATASET, Records
from privgrain.store.rows import DatasetRow, MetaRow
from privgrain.study.variants.description import record_meta_features
from privgrain.study.variants.meta_rows import gather
from privgrain.study.variants.store import VariantStore
from privgrain.synthesize.config import SYNTHESIZERS, Config, grid_of
from privgrain.table.persons import one_row_each

NEURAL_TABLES = ("wells", "flchain", "credit_data")
# PATE-GAN at ε = 5 takes half an hour on 400 risky rows, so the whole grid gets threats that leave about 50.
WHOLE_GRID_THREATS = {"compas": "random-1", "cmc": "random-2", "flchain": "random-3"}


@dataclass(frozen=True)
class Stage:
    rows: int
    threats: dict[str, str]
    """Each table's quasi-identifier set."""
    configs: list[Config]


def stages(tables: list[str]) -> dict[str, Stage]:
    grids = {name: grid_of(name) for name in SYNTHESIZERS}
    fast = [config for name in grids if SYNTHESIZERS[name].needs is None for config in grids[name]]
    neural = [config for name in grids if SYNTHESIZERS[name].needs == "neural" for config in grids[name]]
    # PrivateSMOTE's 45 configurations are much alike, so a ninth of them goes first.
    first = [c for c in fast if c.name != "privatesmote" or (c.settings["n"] == 1 and c.settings["knn"] == 3)]
    cheapest = [
        c
        for c in neural
        if (c.settings["epochs"], c.settings["batch"], c.settings.get("epsilon", 1)) == (100, 100, 1)
    ]
    return {
        "fast": Stage(2500, dict.fromkeys(tables, "any"), first),
        "each": Stage(500, dict.fromkeys(NEURAL_TABLES, "random-1"), [*fast, *cheapest]),
        "paper": Stage(500, WHOLE_GRID_THREATS, [*fast, *neural]),
        "fast-random": Stage(2500, dict.fromkeys(tables, "random-1"), first),
        "all": Stage(2500, dict.fromkeys(tables, "any"), fast),
    }


def register_sample(home: Home, data: Path, entry: pd.Series, rows: int) -> DatasetRow:
    table = read_table(data / "corpus" / entry["file"], target=entry["target"])
    for person in repeating_identifiers(table):
        table = one_row_each(table, person)[0]
    sample = table.take(generator(0, "sample").permutation(len(table))[:rows])
    # A failure's reason names the table, and is shipped.
    sample = replace(sample, source=entry["file"])
    return register(home, sample, f"{entry['name']}-{len(sample)}", entry["target"]).dataset


def measure(home: Home, dataset: DatasetRow, qi_set: str, configs: list[Config]) -> None:
    store, compute = VariantStore(home, dataset, 0, qi_set), Compute()
    record_meta_features(home, dataset)
    # The first variant pays for what the others share, so each table has another first.
    configs = [configs[i] for i in generator(0, dataset.name).permutation(len(configs))]
    for made in store.synthesize(configs, Limits(), NeuralEnvironment.locate(), False, compute):
        config = [Config.parse(made.config)]
        measured = [*store.measure_utility(config, Profile(), compute), *store.measure_risk(config)]
        print(dataset.name, qi_set, made.config, "done" if measured else made.failure, file=sys.stderr)


def ship(rows: list[MetaRow]) -> None:
    """Add the rows to those that the package ships, in place of any with the same identity."""
    meta = load_meta_dataset()
    shipped = [MetaRow(**cells) for cells in meta.astype(object).where(meta.notna(), None).to_dict("records")]
    kept = {tuple(getattr(row, name) for name in MetaRow.identity): row for row in [*shipped, *rows]}
    export_meta_dataset(list(kept.values()), SHIPPED_META_DATASET)
    mean_regrets(models_in_use(None)).round(6).to_csv(SHIPPED_VALIDATION)
    print(f"Wrote {len(rows)} rows to {SHIPPED_META_DATASET}, which now has {len(kept)}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--home", type=Path, required=True)
    parser.add_argument(
        "--stage", action="append", choices=[*stages([]), "export"], help="Else those shipped, then export."
    )
    parser.add_argument("--table", action="append", help="Else all.")
    arguments = parser.parse_args()
    home = Home.open(arguments.home)
    index = pd.read_csv(arguments.data / "corpus/index.csv").set_index("name", drop=False)
    known = stages(list(index["name"]))
    for name in arguments.stage or [*(name for name in known if name != "all"), "export"]:
        if name == "export":
            rows: list[MetaRow] = []
            for dataset in Records(home).all(DatasetRow):
                rows += gather(home, dataset, index["family"][dataset.name.rpartition("-")[0]])
            ship(rows)
            continue
        stage = known[name]
        for table in [table for table in arguments.table or stage.threats if table in stage.threats]:
            dataset = register_sample(home, arguments.data, index.loc[table], stage.rows)
            with threadpool_limits(1):
                measure(home, dataset, stage.threats[table], stage.configs)


if __name__ == "__main__":
    main()
