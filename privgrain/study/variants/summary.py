"""Measured variants at a glance."""

from collections.abc import Sequence
from dataclasses import dataclass

from privgrain.evaluate.performance import Profile
from privgrain.store.rows import RiskRow, SynthesisRow, UtilityRow
from privgrain.study.variants.linkability import ANONYMETER, OURS
from privgrain.study.variants.store import VariantStore
from privgrain.synthesize.config import Config


@dataclass(frozen=True)
class VariantSummary:
    rows: list[list[object]]
    failures: list[str]
    header = (
        "dataset",
        "known",
        "config",
        "kept rows",
        "AUC",
        "original's",
        "linkability",
        "by",
        "risk",
        "quick audit",
    )


def summarize_variants(
    stores: Sequence[VariantStore], configs: Sequence[Config], profile: Profile
) -> VariantSummary:
    summary = VariantSummary([], [])
    for store in stores:
        for config in configs:
            made, risk = store.find(SynthesisRow, config), store.find(RiskRow, config)
            utility = store.find(UtilityRow, config, profile=profile.name, search=profile.search)
            place = [store.dataset.name, store.qi_set, str(config)]
            if made and made.failure:
                summary.failures.append(f"{', '.join(place)}: {made.failure}")
            elif made and risk and utility:
                linked = [risk.linkability, OURS]
                if profile.name == "paper" and risk.paper_linkability_source:
                    linked = [risk.paper_linkability, risk.paper_linkability_source]
                    if linked == [None, ANONYMETER]:
                        summary.failures.append(f"{', '.join(place)}: {risk.paper_linkability_note}")
                figures = [made.kept_rows, utility.auc, utility.auc_original, *linked, risk.risk]
                summary.rows.append([*place, *figures, risk.verdict])
    return summary
