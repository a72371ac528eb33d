"""Attacks on a release, anonymity figures and the verdict. The package itself can be called."""

from privgrain.callable_package import make_callable

make_callable(__name__, "privgrain.audit.auditor", "audit")
