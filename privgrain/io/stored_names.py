"""Renaming a field of a stored dataclass, while files and pickles keep the name that they always had."""

from collections.abc import Callable
from dataclasses import fields
from typing import Any, TypeVar

from cattrs.gen import make_dict_structure_fn, make_dict_unstructure_fn, override

from privgrain.io.plain import converter

C = TypeVar("C", bound=type)

_STORED_NAMES: dict[type, dict[str, str]] = {}


def stored_as(**names: str) -> Callable[[C], C]:
    """Put it above `@dataclass`. Each keyword is a field, and its value is the field's name in storage."""

    def decorate(cls: Any) -> Any:
        if unknown := names.keys() - {field.name for field in fields(cls)}:
            raise TypeError(f"{cls.__name__} has no field {min(unknown)}.")
        _STORED_NAMES[cls] = names
        renames: dict[str, Any] = {name: override(rename=stored) for name, stored in names.items()}
        converter.register_unstructure_hook_factory(
            lambda declared: declared is cls, lambda _: make_dict_unstructure_fn(cls, converter, **renames)
        )
        converter.register_structure_hook_factory(
            lambda declared: declared is cls, lambda _: make_dict_structure_fn(cls, converter, **renames)
        )
        in_code = {stored: name for name, stored in names.items()}
        cls.__getstate__ = lambda self: _renamed(self.__dict__, names)
        cls.__setstate__ = lambda self, state: self.__dict__.update(_renamed(state, in_code))
        return cls

    return decorate


def stored_name(cls: type, field: str) -> str:
    return _STORED_NAMES.get(cls, {}).get(field, field)


def _renamed(state: dict[str, Any], names: dict[str, str]) -> dict[str, Any]:
    return {names.get(name, name): value for name, value in state.items()}
