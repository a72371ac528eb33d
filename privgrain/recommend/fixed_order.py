"""The one order of trials that would have served the known tables best.

Over the first few trials it regrets less than the twin models do, so a search opens with it.
"""

from collections.abc import Sequence

import numpy as np

from privgrain.recommend.experience import Experience

# What a search is worth while nothing has passed, as a relative AUC.
NOTHING = 0.7
OPENING_TRIALS = 5


def fixed_order(
    past: Experience, configs: Sequence[str], count: int, fidelity_weight: float = 1.0
) -> list[str]:
    """Order the configurations greedily: each adds most, on average, to the best of those before it."""
    configs = [config for config in configs if config in past.configs]
    cells = np.ix_(past.auditable, np.array([past.configs.index(config) for config in configs], dtype=int))
    useful, unlike, passed = (past.outcomes[name][cells] for name in ("relative_auc", "infidelity", "passed"))
    worth = np.where(passed == 1, np.nan_to_num(useful) - fidelity_weight * np.nan_to_num(unlike), NOTHING)
    held = np.full((len(worth), 1), NOTHING)
    request: list[int] = []
    while len(worth) and len(request) < min(count, len(configs)):
        gains = np.maximum(worth, held).mean(axis=0) + 1e-6 * worth.mean(axis=0)
        gains[request] = -1
        request.append(int(np.argmax(gains)))
        held = np.maximum(held, worth[:, request[-1:]])
    return [configs[position] for position in request]
