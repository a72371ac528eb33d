"""Machine learning on tables whose cells are exact, generalized or missing."""

from importlib import import_module
from typing import Any

from privgrain.released_paths import keep_released_paths

keep_released_paths()

# Loaded on first use, so that `privgrain --help` imports no numerical library.
_HOMES = {
    "audit": "privgrain.audit.auditor",
    "GrainClassifier": "privgrain.learn.estimators",
    "GrainEncoder": "privgrain.learn.estimators",
    "GrainRegressor": "privgrain.learn.estimators",
    "load_model": "privgrain.learn.model_file",
    "InputError": "privgrain.errors",
    "Table": "privgrain.table.table",
    "protect": "privgrain.release.protecting",
    "recommend": "privgrain.release.recommending",
    "read_table": "privgrain.io.reading",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'privgrain' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
