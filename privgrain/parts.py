"""Registries name their parts by place, so that adding one takes a single line."""

from pkgutil import resolve_name
from typing import Any


def part(place: str) -> Any:
    """What `package.module:NAME` stands for, inside privgrain."""
    return resolve_name(f"privgrain.{place}")
