"""Everything that Dagster loads."""

import warnings

import dagster as dg

import assets
from dagster_project import adding, jobs, schedules, sensors
from dagster_project.executors import chosen_executor
from resources.compute import ComputeResource
from resources.experiment import Experiment
from resources.io_manager import NoValues
from resources.llm import LanguageModel
from resources.store import Store
from resources.synthesis import SynthesizerEnvironment, VariantPlan

# Dagster gives this warning to itself when it copies a sensor; we set no owners.
warnings.filterwarnings("ignore", "Parameter `owners` of initializer `SensorDefinition", dg.BetaWarning)

store = Store()

definitions = dg.Definitions(
    assets=dg.load_assets_from_package_module(assets),
    jobs=[
        *(adding.add_dataset, adding.add_from_inbox, jobs.learn_from_dataset, jobs.retrain),
        *(jobs.describe_dataset, jobs.study, jobs.llm_study, jobs.audit_study, jobs.audit_files),
        *(jobs.describe_for_protection, jobs.variants, jobs.gather_variants, jobs.make_release),
        *(jobs.plan_blurring, jobs.study_and_reaudit, jobs.study_estimates, jobs.write_report),
    ],
    schedules=[schedules.nightly, schedules.weekly],
    sensors=[sensors.catch_up, sensors.watch_inbox, sensors.follow_datasets, sensors.retrain_when_quiet],
    resources={
        "store": store,
        "compute": ComputeResource(store=store),
        "experiment": Experiment(),
        "llm": LanguageModel(),
        "plan": VariantPlan(),
        "synthesizers": SynthesizerEnvironment(),
        "io_manager": NoValues(),
    },
    executor=chosen_executor(),
)
