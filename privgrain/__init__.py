"""Machine learning on privacy-protected tables, whose cells are exact, generalized or missing.

To learn from one: `read_table`, `train`, `predict`, or `GrainClassifier` in scikit-learn.
For its statistics: `estimate`, or `impute`.
To release one: `inspect_table`, `recommend`, `protect`, or `split_table` and `audit`.
To run experiments: `add_dataset`, `run_study`, `measure_variants`, `query`, `write_report`.
To add a method, a synthesizer or an attack: `privgrain.plugins`.
"""

import ast
import sys
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from privgrain.released_paths import keep_released_paths

__version__ = "0.2.1"

# The stub lists the public names for editors. Each is imported on first use, so that `--help` is instant.
_MODULES = {
    name.name: statement.module
    for statement in ast.parse(Path(__file__).with_suffix(".pyi").read_text(encoding="utf-8")).body
    if isinstance(statement, ast.ImportFrom)
    for name in statement.names
}
__all__ = sorted(_MODULES)


class _Package(ModuleType):
    """`audit` and `recommend` are functions here, though each is also the name of a package inside."""

    def __getattr__(self, name: str) -> Any:
        if name not in _MODULES:
            raise AttributeError(f"module 'privgrain' has no attribute {name!r}")
        found = getattr(import_module(_MODULES[name]), name)
        if package := sys.modules.get(f"{__name__}.{name}"):
            # So `privgrain.audit.settings` still reaches the module.
            found.__dict__ = vars(package)
        return found

    def __setattr__(self, name: str, value: Any) -> None:
        """Importing a package would otherwise bind it over the function."""
        if not (name in _MODULES and isinstance(value, ModuleType)):
            super().__setattr__(name, value)

    def __dir__(self) -> list[str]:
        return [*__all__, "__version__"]


sys.modules[__name__].__class__ = _Package
keep_released_paths()
