"""The names inside what is stored, worked out from the types that are written."""

from dataclasses import MISSING, fields, is_dataclass
from enum import Enum
from types import UnionType
from typing import get_args, get_origin, get_type_hints

from privgrain.learn.methods import METHODS
from privgrain.learn.model import Model
from privgrain.recommend.experience import Experience
from privgrain.release.evidence import _Terms
from privgrain.store.tables import _Layout
from privgrain.study.case_store import Answered
from privgrain.synthesize.mondrian.recipe import Recipe

try:
    from privgrain.io.stored_names import stored_name
except ImportError:  # The first release, whose fixtures this also makes, had renamed nothing.

    def stored_name(cls, field):
        return field


def stored_types():
    parts = {
        f"{part} of {name}": getattr(method, part)
        for name, method in METHODS.items()
        for part in ("preparation", "learner")
    }
    return parts | {
        "model": Model,
        "recipe": Recipe,
        "evidence": _Terms,
        "twin models": Experience,
        "table": _Layout,
        "answers": Answered,
    }


def stored_keys(declared):
    """Each key's path, and each tag and enumerated value. `=` marks a key that a file may lack."""
    return sorted(set(_keys(declared, "")))


def _keys(declared, at):
    if is_dataclass(declared):
        hints = get_type_hints(declared)
        for field in fields(declared):
            path = f"{at}.{stored_name(declared, field.name)}"
            yield path + "=" * (field.default is not MISSING or field.default_factory is not MISSING)
            yield from _keys(hints[field.name], path)
    elif isinstance(declared, type) and issubclass(declared, Enum):
        yield from (f"{at}<{member.value}>=" for member in declared)
    else:
        tagged = get_origin(declared) is UnionType and sum(map(is_dataclass, get_args(declared))) > 1
        for inner in get_args(declared):
            if tagged:
                yield f"{at}<{inner.__name__}>="
            yield from _keys(inner, f"{at}<{inner.__name__}>" if tagged else at)


def broken_keys(old, new):
    """Keys that are no longer read, and keys that files of the old format lack and cannot do without."""
    known, now = ({key.rstrip("=") for key in keys} for keys in (old, new))

    def parent(key):
        return key.rpartition(".")[0]

    needed = {key for key in new if key[-1] != "=" and key not in known and parent(key) in {"", *known}}
    return sorted((known - now) | needed)
