"""Asset checks on partitions."""

import warnings

import dagster as dg

from assets.partitions import STUDY_GRID


def partition_check(
    name: str,
    asset: str,
    description: str,
    partitions: dg.PartitionsDefinition = STUDY_GRID,
    blocking: bool = True,
) -> dg.AssetCheckSpec:
    with warnings.catch_warnings():
        warnings.filterwarnings(
            "ignore", "Specifying a partitions_def on an AssetCheckSpec", dg.PreviewWarning
        )
        return dg.AssetCheckSpec(
            name, asset=asset, description=description, blocking=blocking, partitions_def=partitions
        )
