"""Releases that leak through their statistics, with no row near anybody."""

import numpy as np
import pytest

from benchmarks import density_attack
from privgrain.audit.auditor import Auditor
from privgrain.audit.settings import Settings
from tests.audit.tables import blurred, table

PEOPLE, COLUMNS = 600, 40


def population(seed, rows=PEOPLE, columns=COLUMNS, rare=0.5):
    random = np.random.default_rng(seed)
    return random.normal(size=(rows, columns)), random.random(rows) < rare


def as_table(numbers, ill):
    return table(
        **{f"x{n}": cells.round(4) for n, cells in enumerate(numbers.T)}, y=np.where(ill, "ill", "well")
    )


def gaussian_like(numbers, seed=9):
    random = np.random.default_rng(seed)
    return random.multivariate_normal(numbers.mean(axis=0), np.cov(numbers.T), len(numbers))


def membership(release, original, control, **settings):
    found = Auditor(original, control, Settings(**settings)).audit(release)
    return found, found.attack("membership")


@pytest.fixture(scope="module")
def wide():
    numbers, ill = population(0)
    return as_table(gaussian_like(numbers), ill), as_table(numbers, ill), as_table(*population(1))


def test_kept_correlations_fail_though_no_row_is_near_anybody(wide):
    found, attack = membership(*wide)
    assert found.verdict == "fail"
    assert (
        attack.by_method["a row nearer than any neighbour"]
        < 0.15
        < 0.25
        < attack.by_method["the density ratio"]
    )
    assert 0.2 < density_attack.advantage(*(t.to_frame() for t in wide), target="y") < attack.high


def test_the_quick_audit_and_a_release_of_sets_show_it_too(wide):
    release, original, control = wide
    assert membership(*wide, quick=True)[1].low > 0.2
    narrow_intervals = blurred(release, 1, 0, bands=20).drop(["y"])
    assert membership(narrow_intervals, original, control)[1].by_method["the density ratio"] > 0.25


def test_other_peoples_statistics_pass(wide):
    numbers, ill = population(2)
    assert membership(as_table(gaussian_like(numbers), ill), *wide[1:], target="y")[0].verdict == "pass"


def test_columns_shuffled_one_by_one_leak_through_their_counts():
    random = np.random.default_rng(0)
    original, control = (random.integers(10, size=(300, 60)) for _ in range(2))
    tables = (random.permuted(original, axis=0), original, control)
    found, attack = membership(
        *(table(**{f"x{n}": c.astype(float) for n, c in enumerate(t.T)}) for t in tables)
    )
    assert found.verdict == "fail"
    assert attack.by_method["the counts of each column"] > 0.4


def test_a_small_class_is_checked_apart():
    """Its people get a model of their own, and everybody else's rows are strangers'."""
    (numbers, ill), control = population(0, 2000, 20, 0.06), population(1, 2000, 20, 0.06)
    released = population(2, 2000, 20)[0]
    released[ill] = gaussian_like(numbers[ill])
    tables = as_table(released, ill), as_table(numbers, ill), as_table(*control)
    found, attack = membership(*tables, target="y")
    assert attack.high < 0.2 < 0.35 < attack.figures["class_risk"]
    assert attack.figures["class_people"] == ill.sum() + control[1].sum()
    assert found.verdict == "fail"
    assert "one class of the target" in found.reasons[-1]
    assert "ill" not in str(found.reasons)


def test_labels_from_a_model_that_memorized_its_people_fail():
    """The labels are noise, and each invented row takes that of the member nearest in two of its columns."""
    (numbers, ill), control = population(0, 150, 2), population(1, 600, 2)
    invented = population(2, 8000, 2)[0]
    nearest = np.argmin(((invented[:, None] - numbers) ** 2).sum(axis=2), axis=1)
    found, attack = membership(
        as_table(invented, ill[nearest]), as_table(numbers, ill), as_table(*control), target="y"
    )
    assert attack.by_method['the loss of a model of "y"'] > 0.25
    assert found.attack("inference").by_method["boosted trees"] > 0.25
    assert found.verdict == "fail"


def test_a_linear_model_infers_what_the_nearest_row_does_not():
    (numbers, ill), control = population(0, 200, 100), population(1, 600, 100)
    invented = population(2, 3000, 100)[0]
    labels = invented @ np.linalg.lstsq(numbers, ill - 0.5, rcond=None)[0] > 0
    tables = as_table(invented, labels), as_table(numbers, ill), as_table(*control)
    methods = membership(*tables, sensitive=("y",))[0].attack("inference").by_method
    assert methods["the nearest row"] < 0.2 < methods["a linear model"]
