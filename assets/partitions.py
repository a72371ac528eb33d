"""Partitions. Dagster allows two dimensions, so distribution and scenario share one."""

import dagster as dg

from privgrain.study.case import GRID_KEYS
from privgrain.synthesize.config import SYNTHESIZERS

DATASETS = dg.DynamicPartitionsDefinition(name="dataset")

STUDY_GRID = dg.MultiPartitionsDefinition(
    {"dataset": DATASETS, "privacy": dg.StaticPartitionsDefinition(GRID_KEYS)}
)


def study_partition(dataset: str, grid_key: str) -> dg.MultiPartitionKey:
    return dg.MultiPartitionKey({"dataset": dataset, "privacy": grid_key})


SYNTHESIZER_GRID = dg.MultiPartitionsDefinition(
    {"dataset": DATASETS, "synthesizer": dg.StaticPartitionsDefinition(list(SYNTHESIZERS))}
)


def variant_partition(dataset: str, synthesizer: str) -> dg.MultiPartitionKey:
    return dg.MultiPartitionKey({"dataset": dataset, "synthesizer": synthesizer})
