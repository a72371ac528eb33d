from itertools import combinations

import numpy as np
import pytest

from privgrain.synthesize.dp.junction_tree import JunctionTree
from privgrain.synthesize.dp.model import Marginal, MarginalModel
from privgrain.synthesize.dp.pooling import Pooling

SIZES = (2, 3, 4, 2, 3)
# A cycle without a chord, a clique inside another, and a column that stands alone.
CLIQUES = ((0, 1), (1, 2), (2, 3), (0, 3), (1,), (4,))


def summed(joint, clique):
    return joint.sum(axis=tuple(axis for axis in range(joint.ndim) if axis not in clique))


def shares(columns, sizes):
    return np.histogramdd(columns, [np.arange(size + 1) for size in sizes])[0] / len(columns[0])


def fitted(columns, target, rho):
    from privgrain.synthesize.dp.budget import ROOM, PrivacyBudget
    from privgrain.synthesize.dp.marginals import fit_marginals

    budget = PrivacyBudget(rho, 0)
    return fit_marginals(columns, target, budget, rho * ROOM, np.random.default_rng(0)), budget


def test_inference_and_sampling_agree_with_the_whole_table():
    random = np.random.default_rng(0)
    potentials = [random.normal(size=[SIZES[c] for c in clique]) for clique in CLIQUES]
    cells = np.indices(SIZES)
    weights = np.exp(sum(p[tuple(cells[list(c)])] for p, c in zip(potentials, CLIQUES, strict=True)))
    tree, joint = JunctionTree(SIZES, CLIQUES), weights / weights.sum()
    chances, log_partition = tree.conditionals(potentials)
    assert log_partition == pytest.approx(np.log(weights.sum()))
    for clique, marginal in zip(CLIQUES, tree.marginals(chances), strict=True):
        assert marginal == pytest.approx(summed(joint, clique))
    assert np.abs(shares(tree.sample(chances, 100_000, random), SIZES) - joint).sum() < 0.03


@pytest.mark.parametrize(("noises", "agreeing"), [([1], 0.9), ([1e5], 0.5), ([1, 100], 0.9), ([1, 1], 0.5)])
def test_a_marginal_is_believed_as_far_as_its_noise_allows(noises, agreeing):
    """The first measurement has the columns agree, and the second has them differ."""
    model, counts = MarginalModel([np.full(2, 0.5)] * 2, 1000), np.array([[450.0, 50], [50, 450]])
    for noise, measured in zip(noises, (counts, counts[::-1]), strict=False):
        model.add(Marginal((0, 1), measured, np.full((2, 2), noise**2)))
    model.fit(100)
    assert np.mean(np.equal(*model.sample(10_000, np.random.default_rng(0)))) == pytest.approx(
        agreeing, abs=0.01
    )


def test_rare_bins_are_pooled_and_come_back_by_class():
    pooling = Pooling.of(np.array([[40.0, 900, 0, 500], [0, 700, 40, 300]]), noise=8)
    assert pooling.pools.tolist() == [2, 0, 2, 1] and pooling.counts[0].tolist() == [900, 500, 40]
    pools, classes = np.repeat([0, 1, 2, 2], 40), np.repeat([0, 1, 0, 1], 40)
    bins = pooling.unpooled(pools, classes, 1, np.random.default_rng(0))
    assert np.all((bins.reshape(4, 40) == [[1], [3], [0], [2]]).mean(axis=1) >= [1, 1, 0.9, 0.9])


@pytest.mark.full
def test_one_row_moves_a_score_by_at_most_one():
    from privgrain.synthesize.dp.marginals import _score

    random, moves = np.random.default_rng(0), set()
    for _ in range(500):
        real, sampled = random.integers(0, 30, (2, 6))
        public = sampled, random.uniform(0.1, 3), random.uniform(0.1, 9)
        moves.add(_score(real + np.eye(6, dtype=int)[0], *public) - _score(real, *public))
    assert moves == {-1, 0, 1}


@pytest.mark.full
def test_a_cycle_of_pairs_is_kept_and_the_budget_is_used_up():
    """Any two of three columns differ more often than a chain through the third could make them."""
    random = np.random.default_rng(0)
    columns = random.permuted(np.tile(np.arange(3), (6000, 1)), axis=1).T
    found, budget = fitted([(column, 3) for column in columns], (np.zeros(6000, int), 1), 0.1)
    assert all(np.mean(a == b) < 0.05 for a, b in combinations(found.sample(6000, random)[1], 2))
    assert 0 <= budget.rho < 1e-5


@pytest.mark.full
def test_a_target_that_only_two_columns_together_tell_is_kept():
    random = np.random.default_rng(0)
    columns = random.integers(0, 2, (3, 6000))
    found, _ = fitted([(column, 2) for column in columns], (columns[0] ^ columns[1], 2), 0.1)
    classes, (a, b, _) = found.sample(6000, random)
    assert np.mean(classes == a ^ b) > 0.95


@pytest.mark.full
def test_marginals_that_would_make_the_model_too_large_are_passed_over(monkeypatch):
    monkeypatch.setattr("privgrain.synthesize.dp.marginals.MOST_CELLS", 100)
    random = np.random.default_rng(0)
    columns = (random.integers(0, 6, 6000) + random.integers(0, 2, (6, 6000))) % 6
    found, _ = fitted([(column, 6) for column in columns], (np.zeros(6000, int), 1), 1)
    # Alone, the columns and the target have 37 cells. All their pairs would need over 6 ** 6.
    assert 37 < found.model.tree().cells <= 137


@pytest.mark.full
@pytest.mark.parametrize(("rows", "width"), [(0, 1), (50, 1), (50, 4)])
def test_rows_that_the_noise_drowns_still_give_valid_bins(rows, width):
    random = np.random.default_rng(0)
    found, _ = fitted([(random.integers(0, 5, rows), 5)] * width, (random.integers(0, 3, rows), 3), 1e-6)
    classes, columns = found.sample(20, random)
    assert set(classes) <= {0, 1, 2} and np.shape(columns) == (width, 20) and np.isin(columns, range(5)).all()


@pytest.mark.full
@pytest.mark.parametrize(("minority", "share"), [(3000, 0.35), (30, 0.55)])
def test_a_faint_class_gets_more_of_the_budget_and_its_counts_are_as_precise_as_claimed(minority, share):
    bins, classes = np.arange(6000) % 1000, (np.arange(6000) < minority).astype(int)
    found, budget = fitted([(bins % 2, 2), (bins, 1000)], (classes, 2), 0.01)
    pooling, real = found.poolings[1], shares([classes, bins], (2, 1000)) * 6000
    assert pooling.noise == pytest.approx(np.sqrt(0.5 / (0.01 * share / 2)), rel=1e-3)
    assert np.std(pooling.noisy - real) == pytest.approx(pooling.noise, rel=0.08)
    assert 0 <= budget.rho < 1e-6
