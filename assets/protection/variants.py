"""AUTOPRIV's protection and development phases, by dataset × synthesizer."""

import dagster as dg

from assets.datasets import hierarchies, source_table
from assets.failures import guarded
from assets.partitions import DATASETS, SYNTHESIZER_GRID
from assets.tables import markdown_table
from privgrain.audit.defaults import AUDIT_VERSION
from privgrain.store.datasets import find_dataset
from privgrain.study.variants.store import VariantStore
from privgrain.synthesize.config import Config
from resources.compute import ComputeResource
from resources.store import Store
from resources.synthesis import SynthesizerEnvironment, VariantPlan


@dg.asset(partitions_def=DATASETS, group_name="protect", deps=[source_table], code_version="1")
def qi_sets(context: dg.AssetExecutionContext, store: Store, plan: VariantPlan) -> dg.MaterializeResult:
    """What an attacker is taken to know, and how many rows each set puts at risk. SQL: `qi_sets`."""
    rows = guarded(
        lambda: [variants.record_qi_set() for variants in _stores(context.partition_key, store, plan)]
    )
    store.publish()
    return dg.MaterializeResult(
        metadata={"sets": markdown_table(rows, ["qi_set", "qi", "risky_rows", "train_rows"])}
    )


@dg.asset(
    partitions_def=SYNTHESIZER_GRID,
    group_name="protect",
    deps=[qi_sets, hierarchies],
    code_version="1",
    kinds={"parquet"},
)
def protected_variants(
    context: dg.AssetExecutionContext,
    store: Store,
    plan: VariantPlan,
    compute: ComputeResource,
    synthesizers: SynthesizerEnvironment,
) -> dg.MaterializeResult:
    """The training rows as each configuration of one synthesizer protects them. None is a release."""
    stores, configs = _partition(context, store, plan)
    arguments = configs, synthesizers.limits(), synthesizers.environment(), plan.retry
    rows = guarded(
        lambda: compute.run(lambda on: [row for s in stores for row in s.synthesize(*arguments, on)])
    )
    store.publish()
    failed = [row for row in rows if row.failure]
    if len(failed) == len(rows):
        raise dg.Failure(f"Every variant failed. The first: {failed[0].failure}")
    table = markdown_table(rows, ["qi_set", "config", "rows", "kept_rows", "seconds", "failure"])
    return dg.MaterializeResult(
        metadata={"made": len(rows) - len(failed), "failed": len(failed), "variants": table}
    )


@dg.asset(
    partitions_def=SYNTHESIZER_GRID,
    group_name="protect",
    deps=[protected_variants],
    code_version="1",
    kinds={"duckdb"},
)
def variant_utility(
    context: dg.AssetExecutionContext, store: Store, plan: VariantPlan, compute: ComputeResource
) -> dg.MaterializeResult:
    """The AUC, on real rows set aside, of a model trained on each variant. SQL: `variants`."""
    (stores, configs), profile = _partition(context, store, plan), plan.utility_profile()
    rows = guarded(
        lambda: compute.run(lambda on: [r for s in stores for r in s.measure_utility(configs, profile, on)])
    )
    store.publish()
    table = markdown_table(rows, ["qi_set", "config", "auc", "auc_original", "learner"])
    return dg.MaterializeResult(
        metadata={"profile": profile.name, "search": profile.search, "variants": table}
    )


@dg.asset(
    partitions_def=SYNTHESIZER_GRID,
    group_name="protect",
    deps=[protected_variants],
    code_version=str(AUDIT_VERSION),
    kinds={"duckdb"},
)
def variant_risk(
    context: dg.AssetExecutionContext, store: Store, plan: VariantPlan, compute: ComputeResource
) -> dg.MaterializeResult:
    """A quick audit of each variant, and its fidelity. SQL: `variants`."""
    (stores, configs), profile = _partition(context, store, plan), plan.utility_profile()
    rows = guarded(
        lambda: compute.run(lambda _: [r for s in stores for r in s.measure_risk(configs, profile)])
    )
    store.publish()
    paper = ["paper_linkability", "paper_linkability_source"] * (profile.name == "paper")
    table = markdown_table(
        rows, ["qi_set", "config", "verdict", "risk", "linkability", *paper, "verbatim_share", "pair_error"]
    )
    return dg.MaterializeResult(
        metadata={"passed": sum(row.verdict == "pass" for row in rows), "variants": table}
    )


def _partition(
    context: dg.AssetExecutionContext, store: Store, plan: VariantPlan
) -> tuple[list[VariantStore], list[Config]]:
    keys = context.multi_partition_key.keys_by_dimension
    return guarded(lambda: (_stores(keys["dataset"], store, plan), plan.configs_of(keys["synthesizer"])))


def _stores(name: str, store: Store, plan: VariantPlan) -> list[VariantStore]:
    home = store.open()
    return [VariantStore(home, find_dataset(home, name), plan.seed, qi_set) for qi_set in plan.qi_sets]
