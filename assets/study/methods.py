"""A prepared table and a model for each method in the registry that needs no language model."""

import dagster as dg

from assets.checks import partition_check
from assets.partitions import STUDY_GRID
from assets.study.anonymized import anonymized_table
from assets.study.common import attempt, case_store, materialized, model_metadata
from privgrain.learn.methods import METHODS, MethodChoice, default_methods
from privgrain.study.case_store import code_version
from privgrain.study.steps import fit_case, prepare_case
from resources.compute import ComputeResource
from resources.experiment import Experiment
from resources.store import Store

INSIDE_SETS = "Every value filled in lies inside its cell's own set."


def prepared_asset(name: str) -> dg.AssetsDefinition:
    key = f"prepared_{name}"

    @dg.asset(
        name=key,
        description=f"Both sides, prepared as the training side suggests. {METHODS[name].description}",
        partitions_def=STUDY_GRID,
        group_name="prepare",
        deps=[anonymized_table],
        code_version=code_version(MethodChoice(name)),
        kinds={"parquet"},
        check_specs=[partition_check("values_inside_sets", key, INSIDE_SETS)]
        if METHODS[name].constrained
        else [],
    )
    def prepared(
        context: dg.AssetExecutionContext, store: Store, compute: ComputeResource, experiment: Experiment
    ) -> dg.MaterializeResult:
        case, method = case_store(context, store, experiment), experiment.methods()[name]
        return materialized(case, attempt(case, method, lambda: compute.run(prepare_case, case, method)))

    return prepared


def model_asset(name: str) -> dg.AssetsDefinition:
    @dg.asset(
        name=f"model_{name}",
        description=f"The `{name}` model, fitted on the training side and scored on the test side.",
        partitions_def=STUDY_GRID,
        group_name="learn",
        deps=[f"prepared_{name}"],
        code_version=code_version(MethodChoice(name)),
        kinds={"xgboost"},
    )
    def model(
        context: dg.AssetExecutionContext, store: Store, compute: ComputeResource, experiment: Experiment
    ) -> dg.MaterializeResult:
        case, method = case_store(context, store, experiment), experiment.methods()[name]
        stored, scores = attempt(case, method, lambda: compute.run(fit_case, case, method))
        return dg.MaterializeResult(metadata=model_metadata(case, stored, scores))

    return model


prepared_tables = [prepared_asset(name) for name in default_methods()]
models = [model_asset(name) for name in default_methods()]
