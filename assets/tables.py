"""Figures as the UI shows them."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import dagster as dg

from assets.launches import is_homes_own
from privgrain.notes import warn
from privgrain.report.charts import small_bars
from privgrain.report.verdicts import verdict_in_words
from privgrain.store.home import Home
from privgrain.store.pages import keep_page
from privgrain.store.rows import AuditRow
from resources.failures import in_fields


def markdown_table(rows: Iterable[object], columns: Sequence[str]) -> dg.MetadataValue:
    lines = [
        columns,
        ["---"] * len(columns),
        *([_cell(getattr(row, name)) for name in columns] for row in rows),
    ]
    return dg.MetadataValue.md("\n".join(f"| {' | '.join(line)} |" for line in lines))


def bar_chart(figures: Mapping[str, float], title: str) -> dg.MetadataValue:
    return dg.MetadataValue.md(f"![{title}]({small_bars(figures, title)})")


def rounded(figures: Mapping[str, Any]) -> dict[str, Any]:
    """To three decimals, and without those that do not apply."""
    return {
        name: round(value, 3)
        if isinstance(value, float)
        else rounded(value)
        if isinstance(value, dict)
        else value
        for name, value in figures.items()
        if value is not None
    }


def page_links(
    context: dg.AssetExecutionContext, home: Home, dataset: str, **pages: Path | None
) -> dict[str, Any]:
    """A link for each page, where `privgrain ui` is there to serve it."""
    served = is_homes_own(context.instance, home)
    return {
        f"open_{name}": dg.MetadataValue.url(keep_page(home, dataset, page))
        for name, page in pages.items()
        if page and served
    }


def audit_metadata(row: AuditRow) -> dict[str, Any]:
    figures = rounded({name: value for name, value in vars(row).items() if name != "dataset"})
    # They may name a category.
    figures.pop("usefulness_reasons", None)
    return figures | {
        "verdict": verdict_in_words(row.verdict, row.qualified, row.outdated),
        "outdated": row.outdated,
        "reasons": in_fields(" ".join(row.reasons)),
    }


def not_applicable(name: str, obstacle: str) -> dg.Output[list[Any]]:
    """No rows, and why. A dataset that a step cannot measure is no failure."""
    warn([obstacle])
    return dg.Output([], metadata={name: in_fields(obstacle)})


def _cell(value: object) -> str:
    if value is None or isinstance(value, int | float):
        return "" if value is None else str(round(value, 3))
    # As code, since the text may be a user's column name.
    return "`" + " ".join(str(value).replace("`", "'").replace("|", "/").split()) + "`"
