"""A dataset's rows and hierarchies."""

from typing import Any

import dagster as dg

from assets.failures import guarded
from assets.partitions import DATASETS
from privgrain.store.datasets import find_dataset, load_dataset, load_hierarchies
from privgrain.store.home import Home
from privgrain.store.rows import DatasetRow
from resources.store import Store


@dg.asset(partitions_def=DATASETS, group_name="datasets", code_version="1", kinds={"parquet"})
def source_table(context: dg.AssetExecutionContext, store: Store) -> dg.MaterializeResult:
    """A registered table's features and target. Add one with the `add_dataset` job or `privgrain add`."""
    home = store.open()
    dataset = guarded(lambda: find_dataset(home, context.partition_key))
    metadata = guarded(lambda: source_metadata(home, dataset))
    store.publish()
    return dg.MaterializeResult(metadata=metadata, data_version=dg.DataVersion(dataset.data_version))


@dg.asset(partitions_def=DATASETS, group_name="datasets", code_version="1", deps=[source_table])
def hierarchies(context: dg.AssetExecutionContext, store: Store) -> dg.MaterializeResult:
    """The hierarchies that came with the table. The others are derived from each split's training rows."""
    home = store.open()
    dataset = guarded(lambda: find_dataset(home, context.partition_key))
    metadata = guarded(lambda: hierarchy_metadata(home, dataset))
    return dg.MaterializeResult(metadata=metadata, data_version=dg.DataVersion(dataset.data_version))


def source_metadata(home: Home, dataset: DatasetRow) -> dict[str, Any]:
    features = load_dataset(home, dataset).features
    return {
        "dagster/row_count": dataset.rows,
        "dagster/column_schema": dg.TableSchema([dg.TableColumn(c.name, c.kind.value) for c in features]),
        "target": dataset.target,
        "task": dataset.task,
        "classes": dataset.classes,
        "data_version": dataset.data_version,
        **{f"{grain}_cells": count for grain, count in features.grain_counts().items()},
    }


def hierarchy_metadata(home: Home, dataset: DatasetRow) -> dict[str, Any]:
    given = load_hierarchies(home, dataset)
    return {
        "given": len(given),
        "derived": dataset.features - len(given),
        "levels": dg.MetadataValue.json({name: len(hierarchy.levels) for name, hierarchy in given.items()}),
    }
