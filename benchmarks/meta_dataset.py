"""Build the meta-dataset that the package ships.

    python -m benchmarks.meta_dataset DATA --home FOLDER [--stage fast] [--table NAME]

DATA holds `corpus/index.csv` (name, file, target, family) and its tables. Variants are recorded in the
home as they finish, so a stopped run goes on where it was, and two runs can share the work by --table.
"""

import argparse
import sys
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from threadpoolctl import threadpool_limits

from privgrain.audit.people import repeating_identifiers
from privgrain.audit.split import one_row_each
from privgrain.recommend.meta_dataset import export_meta_dataset, gather
from privgrain.runtime.compute import Compute
from privgrain.runtime.home import Home
from privgrain.runtime.neural import NeuralEnvironment
from privgrain.runtime.records import SHIPPED_META_DATASET, Records
from privgrain.runtime.rows import DatasetRow, MetaRow
from privgrain.runtime.sandbox import Limits
from privgrain.seeds import generator
from privgrain.study.datasets import register
from privgrain.synthesize.config import SYNTHESIZERS, Config, grid_of
from privgrain.table.reading import read_table
from privgrain.variants.meta_features import record_meta_features
from privgrain.variants.store import VariantStore
from privgrain.variants.utility import Profile

NEURAL_TABLES = ("wells", "flchain", "credit_data")


@dataclass(frozen=True)
class Stage:
    rows: int
    qi_set: str
    configs: list[Config]
    tables: tuple[str, ...] | None = None


def stages() -> dict[str, Stage]:
    grids = {name: grid_of(name) for name, synthesizer in SYNTHESIZERS.items()}
    fast = [config for name in grids if SYNTHESIZERS[name].needs is None for config in grids[name]]
    neural = [config for name in grids if SYNTHESIZERS[name].needs == "neural" for config in grids[name]]
    # PrivateSMOTE's 45 configurations are much alike, so a fifth of them goes first.
    first = [c for c in fast if c.name != "privatesmote" or (c.settings["n"] == 1 and c.settings["knn"] == 3)]
    cheapest = [
        c
        for c in neural
        if (c.settings["epochs"], c.settings["batch"], c.settings.get("epsilon", 1)) == (100, 100, 1)
    ]
    return {
        "fast": Stage(2500, "any", first),
        "each": Stage(500, "random-1", [*first, *cheapest], NEURAL_TABLES),
        "paper": Stage(500, "random-1", [*grids["privatesmote"], *neural], NEURAL_TABLES),
        "fast-random": Stage(2500, "random-1", first),
        "all": Stage(2500, "any", fast),
        "all-random": Stage(2500, "random-1", fast),
    }


def register_sample(home: Home, data: Path, entry: pd.Series, rows: int) -> DatasetRow:
    table = read_table(data / "corpus" / entry["file"], target=entry["target"])
    for person in repeating_identifiers(table):
        table = one_row_each(table, person)[0]
    sample = table.take(generator(0, "sample").permutation(len(table))[:rows])
    return register(home, sample, f"{entry['name']}-{len(sample)}", entry["target"]).dataset


def measure(home: Home, dataset: DatasetRow, stage: Stage) -> None:
    store, compute = VariantStore(home, dataset, 0, stage.qi_set), Compute()
    record_meta_features(home, dataset)
    for made in store.synthesize(stage.configs, Limits(), NeuralEnvironment.locate(), False, compute):
        config = [Config.parse(made.config)]
        measured = [*store.measure_utility(config, Profile(), compute), *store.measure_risk(config)]
        print(dataset.name, stage.qi_set, made.config, "done" if measured else made.failure, file=sys.stderr)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--home", type=Path, required=True)
    parser.add_argument(
        "--stage", action="append", choices=[*stages(), "export"], help="Else all, then export."
    )
    parser.add_argument("--table", action="append", help="Else all.")
    arguments = parser.parse_args()
    home, index = (
        Home.open(arguments.home),
        pd.read_csv(arguments.data / "corpus/index.csv").set_index("name", drop=False),
    )
    for name in arguments.stage or [*stages(), "export"]:
        if name == "export":
            rows: list[MetaRow] = []
            for dataset in Records(home).all(DatasetRow):
                rows += gather(home, dataset, index["family"][dataset.name.rpartition("-")[0]])
            export_meta_dataset(rows, SHIPPED_META_DATASET)
            print(f"Wrote {len(rows)} rows to {SHIPPED_META_DATASET}.")
            continue
        stage = stages()[name]
        for table in arguments.table or stage.tables or index["name"]:
            with threadpool_limits(1):
                measure(home, register_sample(home, arguments.data, index.loc[table], stage.rows), stage)


if __name__ == "__main__":
    main()
