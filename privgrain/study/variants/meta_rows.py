"""A dataset's measured variants, as rows of the meta-dataset."""

from dataclasses import asdict

from privgrain.audit.defaults import AUDIT_VERSION
from privgrain.recommend.meta_dataset import RISK_FIGURES
from privgrain.recommend.meta_features import meta_features
from privgrain.store.home import Home
from privgrain.store.records import Records
from privgrain.store.rows import DatasetRow, MetaFeaturesRow, MetaRow, RiskRow, SynthesisRow, UtilityRow
from privgrain.study.variants.store import VariantStore
from privgrain.synthesize.config import SYNTHESIZERS, Config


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
            stores[made.seed, made.qi_set] = store, meta_features(store.evaluator.request)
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
                **{name: getattr(risk, name, None) for name in RISK_FIGURES},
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
