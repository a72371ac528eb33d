"""Attacks on a release, anonymity figures and the verdict.

The name `privgrain.audit` is both this package and its main function, `privgrain.audit.run.audit`.
Python binds it to the package as soon as any part is imported, so the package itself can be called.
"""

import sys
from importlib import import_module
from types import ModuleType
from typing import Any


class _CallablePackage(ModuleType):
    def __call__(self, *arguments: Any, **options: Any) -> Any:
        return import_module("privgrain.audit.run").audit(*arguments, **options)


sys.modules[__name__].__class__ = _CallablePackage
