"""What was measured, one row per dataset × quasi-identifier set × configuration. It holds figures only."""

from dataclasses import asdict
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from privgrain.audit.defaults import AUDIT_VERSION
from privgrain.files import replacing
from privgrain.recommend.traits import traits
from privgrain.runtime.home import Home
from privgrain.runtime.records import SHIPPED_META_DATASET, Records, arrow_schema, completed
from privgrain.runtime.rows import DatasetRow, MetaFeaturesRow, MetaRow, RiskRow, SynthesisRow, UtilityRow
from privgrain.synthesize.config import SYNTHESIZERS, Config
from privgrain.variants.store import VariantStore

RISK_FIGURES = (
    "verdict",
    "risk",
    "risk_high",
    "linkability",
    "marginal_error",
    "pair_error",
    "discriminator_auc",
)
# pymfe's features from which a cell of the table could be worked out.
ORDER_STATISTICS = ("max.", "min.", "range.", "median.", "iq_range.")


def gather(home: Home, dataset: DatasetRow, family: str | None = None) -> list[MetaRow]:
    """Record the dataset's failed and fully measured variants, each at its lowest seed.

    A variant whose risk is an older audit's is not fully measured, and its old row stays as it is.
    """
    records = Records(home)
    described = records.find(MetaFeaturesRow, {"dataset": dataset.name, "data_version": dataset.data_version})
    syntheses = [
        row for row in records.all(SynthesisRow, dataset.name) if row.data_version == dataset.data_version
    ]
    stores: dict[tuple[int, str], tuple[VariantStore, dict[str, float]]] = {}
    found: dict[tuple[str, str], MetaRow] = {}
    for made in sorted(syntheses, key=lambda row: -row.seed):
        if made.synthesizer not in SYNTHESIZERS:
            continue
        if (made.seed, made.qi_set) not in stores:
            store = VariantStore(home, dataset, made.seed, made.qi_set)
            stores[made.seed, made.qi_set] = store, traits(store.bench.order)
        (store, own), config = stores[made.seed, made.qi_set], Config.parse(made.config)
        risk, utility = (
            store.find(RiskRow, config),
            store.find(UtilityRow, config, profile="quick", search="none"),
        )
        if made.failure or (risk and utility):
            found[made.qi_set, made.config] = MetaRow(
                dataset=dataset.name,
                data_version=dataset.data_version,
                family=family or dataset.name,
                qi_set=made.qi_set,
                config=made.config,
                synthesizer=made.synthesizer,
                meta_features=(described.features if described else {}) | own,
                auc=utility.auc if utility else None,
                auc_original=utility.auc_original if utility else None,
                **{name: getattr(risk, name) if risk else None for name in RISK_FIGURES},
                audit_version=risk.audit_version if risk else AUDIT_VERSION,
                seconds=made.seconds,
                failure=made.failure,
                measuring_seconds=utility.utility_seconds + risk.risk_seconds
                if utility and risk and risk.risk_seconds
                else None,
            )
    for row in found.values():
        if records.find(MetaRow, asdict(row)) != row:
            records.write(row)
    return list(found.values())


def load_meta_dataset(home: Home | None = None) -> pd.DataFrame:
    """The shipped rows, and a home's own. `audit_version` says which audit gave each verdict."""
    with pq.ParquetFile(SHIPPED_META_DATASET) as file:
        shipped = file.read(use_threads=False).to_pylist(maps_as_pydicts="strict")
    rows = [completed(MetaRow, cells) for cells in shipped]
    rows += [asdict(row) for row in Records(home).all(MetaRow)] if home else []
    return pd.DataFrame(rows, columns=arrow_schema(MetaRow).names).drop(columns="recorded_at")


def export_meta_dataset(rows: list[MetaRow], path: Path) -> None:
    cells = [
        asdict(row)
        | {
            "meta_features": {
                k: v for k, v in row.meta_features.items() if not k.startswith(ORDER_STATISTICS)
            }
        }
        for row in rows
    ]
    table = pa.Table.from_pylist(cells, arrow_schema(MetaRow))
    with replacing(path) as scratch:
        pq.write_table(
            table.sort_by([(key, "ascending") for key in MetaRow.identity]), scratch, compression="zstd"
        )
