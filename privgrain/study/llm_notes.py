"""What a user is told before and after the LLM methods run."""

from collections.abc import Iterator, Sequence

from privgrain.learn.methods import MethodChoice
from privgrain.llm.settings import LlmSettings
from privgrain.store.home import Home
from privgrain.store.rows import CheckRow, DatasetRow
from privgrain.study.case import Case
from privgrain.study.case_store import CaseStore
from privgrain.study.llm import ANSWERS_VARY, estimate
from privgrain.study.plan import methods_for


def describe_cost(
    home: Home,
    datasets: Sequence[DatasetRow],
    cases: Sequence[Case],
    methods: Sequence[MethodChoice],
    settings: LlmSettings,
) -> str:
    stores = [CaseStore(home, dataset, case) for dataset in datasets for case in cases]
    asking = [method for method in methods if method.method.llm_stage]
    cost = estimate(
        settings,
        [(s, m) for s in stores for m in methods_for(s.dataset, asking) if not s.is_done(m, settings.model)],
    )
    cap = f"The cap is {settings.max_requests:,} requests and {settings.max_tokens:,} tokens"
    ending = ": it will stop the run. Use --sample, or raise it." if cost.exceeds(settings) else "."
    return f"Estimate: {cost} for {settings.model} at {settings.host}. {cap}{ending}"


def caveats(
    home: Home,
    dataset: DatasetRow,
    cases: Sequence[Case],
    methods: Sequence[MethodChoice],
    llm_model: str | None,
) -> Iterator[str]:
    """Where a score is partly a fallback's work, or that of a model that ignored the rows."""
    stores = [CaseStore(home, dataset, case) for case in cases]
    for method in (method for method in methods if method.method.llm_stage):
        scored = [(store, row) for store in stores if (row := store.scores(method, llm_model))]
        if unanswered := sum(row.llm_unanswered_rows or 0 for _, row in scored):
            asked = sum(row.llm_rows or 0 for _, row in scored)
            yield f"{method}: {unanswered} of {asked} rows got no valid answer, and a fallback filled them."
        if uniform := sum(_gave_one_answer(store, method) for store, _ in scored):
            yield (
                f"Warning: in {uniform} of {len(scored)} cases of {method}, {llm_model} gave every row the "
                "same answer. Choose a more capable model."
            )


def _gave_one_answer(store: CaseStore, method: MethodChoice) -> bool:
    check = store.records.find(CheckRow, store.identity(method) | {"check_name": ANSWERS_VARY})
    return check is not None and not check.passed
