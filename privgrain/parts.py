"""The registries of methods, synthesizers and attacks: ours, and those that installed packages add."""

import re
from collections import UserDict
from collections.abc import Callable, Mapping
from functools import cached_property
from importlib.metadata import EntryPoint, entry_points
from pkgutil import resolve_name
from typing import Any, TypeVar

from privgrain.errors import InputError, listing
from privgrain.notes import warn

T = TypeVar("T")

# A name becomes an asset key, a partition and a folder.
_NAME = re.compile(r"[a-z][a-z0-9_]{0,39}")


def part(place: str) -> Any:
    """What `package.module:NAME` stands for, inside privgrain."""
    return resolve_name(f"privgrain.{place}")


class Registry(UserDict[str, T]):
    """Parts by name. Plug-ins are loaded on first use, since they import privgrain themselves.

    `accept` turns what an entry point names into a part, or raises. A broken plug-in is named and skipped,
    unless `stand_in` makes a part out of its fault.
    """

    def __init__(
        self,
        kind: str,
        built_in: Mapping[str, T],
        accept: Callable[[Any], T],
        stand_in: Callable[[str], T] | None = None,
    ) -> None:
        self.kind, self._built_in, self._accept, self._stand_in = kind, built_in, accept, stand_in

    @cached_property
    def data(self) -> dict[str, T]:  # type: ignore[override]
        return {**self._built_in, **self._loaded[0]}

    @property
    def plug_ins(self) -> dict[str, str | None]:
        """Each plug-in's fault, or None if it works."""
        return self._loaded[1]

    def rescan(self) -> None:
        """Load the plug-ins anew if one was installed or removed since, as a notebook may do."""
        if "_loaded" in vars(self) and self._scanned != self._entries():
            del self._loaded
            vars(self).pop("data", None)

    def named(self, name: str) -> T:
        if name not in self:
            advice = f'There is no {self.kind} "{name}". Choose among {listing(self, 40)}.'
            raise InputError(self.plug_ins.get(name) or advice)
        return self[name]

    def _entries(self) -> list[EntryPoint]:
        return sorted(entry_points(group=f"privgrain.{self.kind}s"), key=lambda e: (e.name, e.value))

    @cached_property
    def _loaded(self) -> tuple[dict[str, T], dict[str, str | None]]:
        parts: dict[str, T] = {}
        faults: dict[str, str | None] = {}
        self._scanned = self._entries()
        for entry in self._scanned:
            name, package = entry.name, entry.dist.name if entry.dist else entry.module
            try:
                if name in self._built_in or name in faults or not _NAME.fullmatch(name):
                    name = f"{name} of {package}"
                    raise ValueError("it needs an unused name, of lower-case letters, digits and _")
                parts[name], faults[name] = self._accept(entry.load()), None
            except (Exception, SystemExit) as error:
                faults[name] = fault = (
                    f'The {self.kind} "{entry.name}" of the package {package} cannot be used '
                    f"({type(error).__name__}: {error}). Mend or uninstall that package."
                )
                warn([fault])
                if self._stand_in:
                    parts[name] = self._stand_in(fault)
        return parts, faults


def instance_of(kind: type[T], found: Any) -> T:
    if not isinstance(found, kind):
        raise TypeError(f"its entry point must name a privgrain.plugins.{kind.__name__}")
    return found
