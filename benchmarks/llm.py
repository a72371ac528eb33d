"""Score the LLM methods beside the others on a sample, and print the table of docs/llm.md.

    python -m benchmarks.llm DATA [--rows 150] [--case 66-17-17_AnTe] [--method llm_prediction]

DATA holds `study/<name>/` (`data.csv[.gz]`, `hierarchies/`). The model is the one that PRIVGRAIN_LLM_URL and
PRIVGRAIN_LLM_MODEL name. Each method's result is appended to llm.csv. Each also has a home of its own under
`--homes`, so a stopped run goes on from its last answer, and no method is served from another's cache.
"""

import argparse
import tempfile
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any
from urllib.parse import quote

from threadpoolctl import threadpool_limits

from benchmarks.learning.data import sources
from benchmarks.markdown import markdown
from benchmarks.resuming import measured
from privgrain.anonymize.distribution import Pattern
from privgrain.errors import InputError, WorkFailed
from privgrain.io.reading import read_table
from privgrain.learn.methods import MethodChoice, llm_methods
from privgrain.llm.settings import LlmSettings
from privgrain.runtime.compute import Compute
from privgrain.store.datasets import register
from privgrain.store.home import Home
from privgrain.store.rows import LlmUsageRow
from privgrain.study.case import Case
from privgrain.study.case_store import CaseStore
from privgrain.study.llm import ANSWERS_VARY, LlmStep
from privgrain.study.steps import study_case

METHODS = ["grain", "simple_imputation", "specialization", *llm_methods()]
SHOWN = ["case", "method", "batch_rows", "f1_macro", "valid_share", "answers_vary", "requests", "tokens"]


def measure(data: Path, homes: Path, settings: LlmSettings, **cell: Any) -> dict[str, Any]:
    source = sources(data, "study")[cell["dataset"]]
    table = read_table(source.file, target=source.target, hierarchies=source.hierarchies)
    home = Home.open(homes / quote("_".join(map(str, cell.values())), safe=""))
    dataset = register(home, table, cell["dataset"], source.target).dataset
    store = CaseStore(home, dataset, Case.from_key(cell["case"], 0, Pattern.RANDOM, cell["sample"]))
    method = MethodChoice(cell["method"])
    llm = LlmStep(store, method, settings, dataset.name) if method.method.llm_stage else None
    (scores,) = study_case(store, [method], Compute(), llm)
    return {"test_rows": scores.test_rows, "f1_macro": scores.f1_macro, **(_use(llm) if llm else {})}


def _use(llm: LlmStep) -> dict[str, Any]:
    """The cost is that of this run and of the stopped ones before it."""
    usage, runs = llm.usage(finished=True), llm.store.records.all(LlmUsageRow)
    return {
        "rows_asked": usage.rows,
        "valid_share": round(1 - (usage.unanswered_rows or 0) / max(1, usage.rows), 4),
        "answers_vary": llm.checks[ANSWERS_VARY],
        "requests": sum(run.requests for run in runs),
        "tokens": sum(run.prompt_tokens + run.reply_tokens for run in runs),
        "estimated_requests": max(run.estimated_requests for run in runs),
        "estimated_tokens": max(run.estimated_tokens for run in runs),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--dataset", action="append", help="Else credit and income.")
    parser.add_argument("--rows", type=int, default=150, help="The sample; a fifth of it is for testing.")
    parser.add_argument("--case", action="append", help="Else 66-17-17_AnTe.")
    parser.add_argument("--method", action="append", choices=METHODS, help="Else all of these.")
    parser.add_argument("--results", type=Path, default=Path("benchmarks/results"))
    parser.add_argument("--homes", type=Path, default=Path(tempfile.gettempdir(), "privgrain-llm-benchmark"))
    arguments, settings = parser.parse_args(), LlmSettings.resolve()
    run = {"model": settings.model, "batch_rows": settings.batch_rows, "sample": arguments.rows}
    asked = product(
        arguments.method or METHODS,
        arguments.dataset or ["credit", "income"],
        arguments.case or ["66-17-17_AnTe"],
    )
    cells = [run | {"dataset": dataset, "case": case, "method": method} for method, dataset, case in asked]
    with threadpool_limits(1):
        rows = measured(
            arguments.results / "llm.csv", cells, partial(measure, arguments.data, arguments.homes, settings)
        )
    rows = rows[(rows["model"] == settings.model) & (rows["sample"] == arguments.rows)]
    print(markdown(rows.sort_values(["dataset", "case"], kind="stable").set_index("dataset")[SHOWN], 2))


if __name__ == "__main__":
    try:
        main()
    except (InputError, WorkFailed) as error:
        raise SystemExit(str(error)) from None
