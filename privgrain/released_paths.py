"""Import paths and names that an earlier release documented, or that its pickled estimators hold."""

import sys
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

# Each old module, and the modules that now hold what it did.
MOVED = {
    "privgrain.audit.fidelity": ["privgrain.evaluate.fidelity"],
    "privgrain.audit.run": ["privgrain.audit.auditor"],
    "privgrain.audit.scene": ["privgrain.audit.attacks.context"],
    "privgrain.audit.utility": ["privgrain.evaluate.utility"],
    "privgrain.recommend.ranking": ["privgrain.recommend.recommendations", "privgrain.release.recommending"],
    "privgrain.synthesize.base": ["privgrain.synthesize.interface"],
    "privgrain.table.facts": ["privgrain.table.constraints"],
    "privgrain.table.options": ["privgrain.io.options"],
    "privgrain.table.reading": ["privgrain.io.reading"],
    "privgrain.table.schema": ["privgrain.io.schema"],
}
# These hold only in the old modules.
RENAMED = {
    "Facts": "Constraints",
    "Order": "SynthesisRequest",
    "Scene": "AttackContext",
    "Settings": "SettingValues",
}


class _OldModules(MetaPathFinder, Loader):
    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name in MOVED else None

    def exec_module(self, module: ModuleType) -> None:
        names: dict[str, Any] = {}
        for new in MOVED[module.__name__]:
            names |= {name: value for name, value in vars(import_module(new)).items() if name[0] != "_"}
        vars(module).update({old: names[new] for old, new in RENAMED.items() if new in names} | names)


def keep_released_paths() -> None:
    sys.meta_path.append(_OldModules())
