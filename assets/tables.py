"""Figures as the UI shows them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import dagster as dg

from privgrain.report.charts import small_bars
from privgrain.store.rows import AuditRow


def markdown_table(rows: Iterable[object], columns: Sequence[str]) -> dg.MetadataValue:
    lines = [
        columns,
        ["---"] * len(columns),
        *([_cell(getattr(row, name)) for name in columns] for row in rows),
    ]
    return dg.MetadataValue.md("\n".join(f"| {' | '.join(line)} |" for line in lines))


def bar_chart(figures: Mapping[str, float], title: str) -> dg.MetadataValue:
    return dg.MetadataValue.md(f"![{title}]({small_bars(figures, title)})")


def audit_metadata(row: AuditRow) -> dict[str, Any]:
    figures = {name: value for name, value in vars(row).items() if name not in ("dataset", "reasons")}
    verdict = f"outdated ({row.verdict} by an older audit)" if row.outdated else row.verdict
    # They may name a category.
    del figures["usefulness_reasons"]
    return figures | {"verdict": verdict, "outdated": row.outdated, "reasons": " ".join(row.reasons)}


def audit_check(row: AuditRow) -> dg.AssetCheckResult:
    return dg.AssetCheckResult(
        check_name="audit_passed",
        passed=row.verdict == "pass" and not row.outdated,
        description="The verdict is outdated: an older audit gave it." if row.outdated else None,
    )


def _cell(value: object) -> str:
    if value is None or isinstance(value, int | float):
        return "" if value is None else str(round(value, 3))
    # As code, since the text may be a user's column name.
    return "`" + " ".join(str(value).replace("`", "'").replace("|", "/").split()) + "`"
