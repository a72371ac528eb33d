"""Measured variants at a glance."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from privgrain.evaluate.performance import Profile
from privgrain.store.rows import RiskRow, SynthesisRow, UtilityRow
from privgrain.study.variants.linkability import ANONYMETER, OURS
from privgrain.study.variants.store import VariantStore
from privgrain.synthesize.config import Config


@dataclass(frozen=True)
class VariantSummary:
    """What `measure_variants` returns: a row for each variant, and why any failed."""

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

    def __repr__(self) -> str:
        return f"<VariantSummary: {len(self.rows):,} measured, {len(self.failures)} failed>"

    def to_frame(self) -> pd.DataFrame:
        """The SQL table `variants` has more of each."""
        return pd.DataFrame(self.rows, columns=self.header)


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
