"""Meta-learning: which configurations are worth trying on a table. The package itself can be called."""

from privgrain.callable_package import make_callable

make_callable(__name__, "privgrain.release.recommending", "recommend")
