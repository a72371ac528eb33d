"""Everything that Dagster loads."""

import dagster as dg

from assets.datasets import hierarchies, source_table
from assets.study.anonymized import anonymized_table
from assets.study.methods import models, prepared_tables
from assets.study.results import metrics, privacy_metrics
from dagster_project.jobs import add_dataset, describe_dataset, study
from dagster_project.sensors import catch_up
from resources.compute import ComputeResource
from resources.experiment import Experiment
from resources.store import Store

definitions = dg.Definitions(
    assets=[source_table, hierarchies, anonymized_table, *prepared_tables, *models, metrics, privacy_metrics],
    jobs=[add_dataset, describe_dataset, study],
    sensors=[catch_up],
    resources={
        "store": Store(),
        "compute": ComputeResource(),
        "experiment": Experiment(),
        # Assets store through the home and return nothing; Dagster's default would pickle whatever they did.
        "io_manager": dg.mem_io_manager,
    },
    # A process per step costs seconds. Runs go side by side instead.
    executor=dg.in_process_executor,
)
