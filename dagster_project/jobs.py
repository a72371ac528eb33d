"""Jobs that materialize assets."""

import dagster as dg

from assets.datasets import hierarchies, source_table
from assets.study.anonymized import anonymized_table
from assets.study.llm import llm_assets

describe_dataset = dg.define_asset_job(
    "describe_dataset",
    [source_table, hierarchies],
    description="Record a registered dataset's current version.",
)

_STUDY = dg.AssetSelection.assets(anonymized_table).downstream() - dg.AssetSelection.assets(
    "anonymized_audit", "report", *llm_assets
)

study = dg.define_asset_job(
    "study", _STUDY, description="Anonymize, prepare, fit and score one dataset × distribution × scenario."
)

study_and_reaudit = dg.define_asset_job(
    "study_and_reaudit",
    _STUDY | dg.AssetSelection.assets("reaudits"),
    description="The weekly schedule's runs: each takes one case of the study, or the releases.",
)

study_estimates = dg.define_asset_job(
    "study_estimates", ["estimates"], description="Bias and coverage of estimates, for one distribution."
)

write_report = dg.define_asset_job("write_report", ["report"], description="One page of all results.")

llm_study = dg.define_asset_job(
    "llm_study",
    [anonymized_table, *llm_assets],
    description="The study's LLM methods. They need the url and model of the llm resource.",
    # Such runs wait for each other in any case. This keeps the waiting ones out of the queue's slots.
    run_tags={"privgrain/llm": "true"},
)

describe_for_protection = dg.define_asset_job(
    "describe_for_protection",
    ["qi_sets", "meta_features"],
    description="A dataset's quasi-identifier sets and meta-features.",
)

variants = dg.define_asset_job(
    "variants",
    ["protected_variants", "variant_utility", "variant_risk"],
    description="Make and measure one synthesizer's variants of one dataset.",
)

gather_variants = dg.define_asset_job(
    "gather_variants", ["meta_dataset", "sign_tests"], description="Bring all datasets' variants together."
)

plan_blurring = dg.define_asset_job(
    "plan_blurring", ["blurring_plan"], description="What blurring each column costs and gains."
)

make_release = dg.define_asset_job(
    "make_release",
    ["recommendations", "release", "audit"],
    description="Search, audit and write a release. No schedule or sensor launches this.",
)

audit_study = dg.define_asset_job(
    "audit_study", ["anonymized_audit"], description="Attack one anonymized table of the study."
)

audit_files = dg.define_asset_job(
    "audit_files", ["file_audit"], description="Attack a release that any tool made."
)

learn_from_dataset = dg.define_asset_job(
    "learn_from_dataset",
    ["recommendations", "meta_features", "budgeted_trials"],
    description="Recommend for a dataset, and measure it within a budget.",
)

retrain = dg.define_asset_job(
    "retrain",
    ["meta_dataset", "twin_models"],
    description="Retrain the twin models on all that was measured.",
)
