"""Forward selection of a linear model's inputs."""

import numpy as np

from privgrain.table.sets import Floats

_COLLINEAR = 1e-7


def stepwise(gram: Floats, links: Floats, least_gain: float, most: int) -> list[int]:
    """Choose inputs while each explains `least_gain` of what is left of the outcomes, on average.

    `gram` holds the inputs' covariances, and `links` theirs with each outcome, whose variance is 1.
    """
    chosen: list[int] = []
    spreads, links, left = np.diag(gram).astype(np.float64), links.astype(np.float64), np.ones(links.shape[1])
    floor, factors = _COLLINEAR * spreads + 1e-30, np.empty((most, len(gram)))
    while len(chosen) < min(most, len(gram)):
        gains = np.where(spreads > floor, np.mean(links**2 / left, axis=1) / np.maximum(spreads, floor), 0)
        if gains[best := int(gains.argmax())] < least_gain:
            break
        # One step of a Cholesky factorization takes the chosen input out of all the others.
        earlier, size = factors[: len(chosen)], np.sqrt(spreads[best])
        factor = factors[len(chosen)] = (gram[best] - earlier[:, best] @ earlier) / size
        explained = links[best] / size
        spreads, links = spreads - factor**2, links - np.outer(factor, explained)
        left = np.maximum(left - explained**2, 1e-12)
        chosen.append(best)
    return chosen
