"""Which people of a synthesizer's pool to release: those whose moments are the real table's."""

import numpy as np

from privgrain.synthesize.calibration import calibrated
from privgrain.synthesize.config import Config
from privgrain.synthesize.interface import SynthesisRequest
from privgrain.synthesize.moments import moment_gaps
from privgrain.synthesize.sequences.moments import length_gaps, serial_gaps
from privgrain.synthesize.weights import share_gaps
from privgrain.table.column import Codes
from privgrain.table.table import Table

# Calibration chooses among so many times the people, but a large release needs less choice.
POOL_FACTORS, WANTED_POOL = (2, 6), 30_000
# At most so many weighted shares, or serial correlations, are kept for each person.
DESIGN_SHARE = 0.08
# In standard deviations of one person.
REACHABLE = 0.6


def pool_factor(people: int) -> float:
    return float(np.clip(WANTED_POOL / people, *POOL_FACTORS))


def is_calibrated(request: SynthesisRequest, config: Config) -> bool:
    return bool(request.analyses or config.settings["moments"] or request.table.roles.names)


def chosen_people(
    pool: Table,
    shown: Table,
    learned: Table,
    people: int,
    request: SynthesisRequest,
    config: Config,
    uncapped: Table | None = None,
) -> Codes:
    """All moments are of screened rows: a mean that held an extreme would give it away by subtraction.

    `shown` has everybody, and `learned` those whom the synthesizer saw.
    """
    if not is_calibrated(request, config) or pool.people == people:
        return np.arange(people)
    size, share = min(learned.people, people), config.settings["moments"]
    nothing: np.ndarray = np.empty((pool.people, 0), np.float32)
    named = [analysis.moment_gaps(pool, shown, uncapped) for analysis in request.analyses]
    general, steadied = (
        moment_gaps(pool, learned, int(share * size)) if int(share * size) else (nothing, nothing)
    )
    most = int(min(shown.people, people) * DESIGN_SHARE)
    if pool.roles.sequence:
        named += [length_gaps(pool, shown), _furthest(*serial_gaps(pool, shown), most)]
    if pool.roles.weight:
        named.append(_furthest(*share_gaps(pool, shown), most))
    return calibrated(np.hstack([nothing, *named]), general, steadied, people, request.random("calibration"))


def _furthest(gaps: np.ndarray, misses: np.ndarray, most: int) -> np.ndarray:
    """Without those that the pool cannot reach: the attempt would spoil the others."""
    order = np.argsort(-misses, kind="stable")
    return gaps[:, order[(np.abs(gaps.mean(axis=0)) < REACHABLE * gaps.std(axis=0))[order]][:most]]
