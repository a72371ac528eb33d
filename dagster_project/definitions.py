"""Everything that Dagster loads."""

import warnings

import dagster as dg

import assets
from dagster_project import adding, jobs, sensors
from resources.compute import ComputeResource
from resources.experiment import Experiment
from resources.llm import LanguageModel
from resources.store import Store
from resources.synthesis import SynthesizerEnvironment, VariantPlan

# Dagster gives this warning to itself when it copies a sensor; we set no owners.
warnings.filterwarnings("ignore", "Parameter `owners` of initializer `SensorDefinition", dg.BetaWarning)

definitions = dg.Definitions(
    assets=dg.load_assets_from_package_module(assets),
    jobs=[
        *(adding.add_dataset, adding.add_from_inbox, jobs.learn_from_dataset, jobs.retrain),
        *(jobs.describe_dataset, jobs.study, jobs.llm_study, jobs.audit_study, jobs.audit_files),
        *(jobs.describe_for_protection, jobs.variants, jobs.gather_variants, jobs.make_release),
        jobs.plan_blurring,
    ],
    sensors=[sensors.catch_up, sensors.watch_inbox, sensors.follow_datasets, sensors.retrain_when_quiet],
    resources={
        "store": Store(),
        "compute": ComputeResource(),
        "experiment": Experiment(),
        "llm": LanguageModel(),
        "plan": VariantPlan(),
        "synthesizers": SynthesizerEnvironment(),
        # Assets store through the home and return nothing; Dagster's default would pickle whatever they did.
        "io_manager": dg.mem_io_manager,
    },
    # A process per step costs seconds. Runs go side by side instead.
    executor=dg.in_process_executor,
)
