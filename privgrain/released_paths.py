"""Import paths and names that an earlier release documented, or that its pickled estimators hold."""

import sys
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from operator import attrgetter
from types import ModuleType
from typing import Any

# Each old module, and the modules that now hold what it did.
MOVED = {
    "privgrain.audit.fidelity": ["privgrain.evaluate.fidelity"],
    "privgrain.audit.run": ["privgrain.audit.auditor", "privgrain.release.auditing"],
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
# Attributes that an old module's class had under another name.
RENAMED_ATTRIBUTES = {"Scene": {"closeness": "match_weights"}}


class _OldModules(MetaPathFinder, Loader):
    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name in MOVED else None

    def exec_module(self, module: ModuleType) -> None:
        names: dict[str, Any] = {}
        for new in MOVED[module.__name__]:
            names |= {name: value for name, value in vars(import_module(new)).items() if name[0] != "_"}
        vars(module).update({old: names[new] for old, new in RENAMED.items() if new in names} | names)
        for owner in RENAMED_ATTRIBUTES.keys() & vars(module).keys():
            for old, new in RENAMED_ATTRIBUTES[owner].items():
                setattr(vars(module)[owner], old, property(attrgetter(new)))


def keep_released_paths() -> None:
    sys.meta_path.append(_OldModules())
