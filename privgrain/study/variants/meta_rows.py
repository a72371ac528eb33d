"""A dataset's measured variants, as rows of the meta-dataset."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass

from privgrain.audit.defaults import AUDIT_VERSION
from privgrain.recommend.meta_dataset import RISK_FIGURES
from privgrain.recommend.meta_features import meta_features
from privgrain.store.home import Home
from privgrain.store.records import Records
from privgrain.store.rows import (
    DatasetRow,
    MetaFeaturesRow,
    MetaRow,
    RiskRow,
    Row,
    SynthesisRow,
    UtilityRow,
    VariantRow,
)
from privgrain.study.variants.store import VariantStore
from privgrain.synthesize.config import current_version


@dataclass(frozen=True)
class Contribution:
    """How many rows of the meta-dataset one of the home's tables gives."""

    dataset: str
    rows: int
    passed: int

    @classmethod
    def each(cls, rows: Sequence[MetaRow]) -> list["Contribution"]:
        """Of two rows with one identity the later counts, as in the records."""
        latest = {tuple(getattr(row, name) for name in MetaRow.identity): row for row in rows}.values()
        counts, passes = (
            Counter(r.dataset for r in latest),
            Counter(r.dataset for r in latest if r.verdict == "pass"),
        )
        return [cls(name, counts[name], passes[name]) for name in sorted(counts)]


def gather(
    home: Home,
    dataset: DatasetRow,
    family: str | None = None,
    measured: Sequence[Row] | None = None,
) -> list[MetaRow]:
    """Record the dataset's failed and fully measured variants, each at its lowest seed.

    A variant whose risk is an older audit's is not fully measured, and its old row stays as it is.
    What was `measured`, of utility, risk and meta-features, is by default read from the records.
    """
    records = Records(home)
    if measured is None:
        kinds = (UtilityRow, RiskRow, MetaFeaturesRow)
        measured = [row for kind in kinds for row in records.all(kind, dataset.name)]
    current = [x for x in measured if (x.dataset, x.data_version) == (dataset.name, dataset.data_version)]
    described = next((row for row in current if isinstance(row, MetaFeaturesRow)), None)
    risks = {_variant(row): row for row in current if isinstance(row, RiskRow) and not row.outdated}
    utilities = {
        _variant(row): row
        for row in current
        if isinstance(row, UtilityRow) and (row.profile, row.search) == ("quick", "none")
    }
    syntheses = [
        row for row in records.all(SynthesisRow, dataset.name) if row.data_version == dataset.data_version
    ]
    own: dict[tuple[int, str], dict[str, float]] = {}
    found: dict[tuple[str, str], MetaRow] = {}
    for made in sorted(syntheses, key=lambda row: -row.seed):
        if (version := current_version(made.config)) is None:
            continue
        if (made.seed, made.qi_set) not in own:
            store = VariantStore(home, dataset, made.seed, made.qi_set)
            own[made.seed, made.qi_set] = meta_features(store.evaluator.request)
        variant = made.seed, made.qi_set, made.config, version
        risk, utility = risks.get(variant), utilities.get(variant)
        if made.failure or (risk and utility):
            found[made.qi_set, made.config] = MetaRow(
                dataset=dataset.name,
                data_version=dataset.data_version,
                family=family or dataset.name,
                qi_set=made.qi_set,
                config=made.config,
                synthesizer=made.synthesizer,
                meta_features=(described.features if described else {}) | own[made.seed, made.qi_set],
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


def _variant(row: VariantRow) -> tuple[int, str, str, str]:
    return row.seed, row.qi_set, row.config, row.code_version
