"""A piece of the study as a run: what it selects, and how it is configured."""

from typing import Any

from privgrain.study.plan import Work

RESULT_ASSETS = ["metrics", "privacy_metrics"]


def assets_of(work: Work) -> list[str]:
    steps = [f"{stage}_{method.name}" for method in work.methods for stage in ("prepared", "model")]
    return ["anonymized_table", *steps, *([] if work.asks_llm else RESULT_ASSETS)]


def experiment_of(work: Work) -> dict[str, Any]:
    return {
        "seed": work.case.seed,
        "pattern": work.case.pattern.value,
        "sample": work.case.sample,
        "settings": [str(method) for method in work.methods if method.changes],
    }
