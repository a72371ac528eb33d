"""Rendering a template. Whatever a page is given is escaped, and it loads nothing from anywhere."""

from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jinja2

from privgrain.files import replacing
from privgrain.report.plain import has_flag, plain
from privgrain.report.verdicts import is_qualified, verdict_in_words

FORMAT_VERSION = 2
NO_FIGURE = "–"


def render(template: str, **content: Any) -> str:
    """Templates extend `base.html`, and have the filters `figure`, `percent`, `count` and `plain`."""
    page = _environment().get_template(template)
    return page.render(format_version=FORMAT_VERSION, version=version("privgrain"), **content)


def write_page(path: str | Path, html: str) -> None:
    with replacing(Path(path)) as scratch:
        scratch.write_text(html, encoding="utf-8", errors="replace")


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("privgrain.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"figure": _figure, "percent": _percent, "count": _count, "plain": plain}
    environment.globals |= {"is_qualified": is_qualified, "verdict_in_words": verdict_in_words}
    environment.tests["flagged"] = has_flag
    return environment


def _figure(value: float | None, decimals: int = 2) -> str:
    return NO_FIGURE if value is None else f"{value:z.{decimals}f}"


def _percent(value: float | None, decimals: int = 1) -> str:
    return NO_FIGURE if value is None else f"{value:.{decimals}%}"


def _count(value: float | None) -> str:
    return NO_FIGURE if value is None else f"{value:,.0f}"
