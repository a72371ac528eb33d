import numpy as np

from privgrain.synthesize.moments import moment_gaps
from tests.audit.tables import table


def flags(people, only_first, only_second, both):
    """Two uncommon flags, with so many people in each of their cells."""
    counts = [people - only_first - only_second - both, only_first, only_second, both]
    first, second = (
        np.repeat(["no", "yes", "no", "yes"], counts),
        np.repeat(["no", "no", "yes", "yes"], counts),
    )
    return table(first=first.tolist(), second=second.tolist())


def moments_kept(pool, real):
    return moment_gaps(pool, real, 10)[0].shape[1]


def test_a_pair_that_is_rare_in_the_pool_is_left_alone_whether_or_not_somebody_holds_it():
    pool = flags(4800, 174, 174, 6)
    nobody, one = flags(800, 30, 30, 0), flags(800, 29, 29, 1)
    assert moments_kept(pool, nobody) == moments_kept(pool, one)


def test_a_pair_that_many_hold_is_calibrated():
    rare = moments_kept(flags(4800, 174, 174, 6), flags(800, 29, 29, 1))
    assert moments_kept(flags(4800, 720, 720, 240), flags(800, 100, 100, 60)) == rare + 1
