from itertools import product

import numpy as np
import pytest

from privgrain.anonymize import checks
from privgrain.anonymize.choices import anonymize
from privgrain.anonymize.distribution import Distribution
from privgrain.learn.methods import METHODS, MethodChoice, default_methods
from privgrain.prepare.base import Context
from privgrain.table.derive import with_derived_hierarchies
from tests.people import cells, labelled, people, table


def fitted(method, features):
    choice = MethodChoice.parse(method)
    return choice.method.preparation.fit(features, Context(settings=choice.settings))


def prepare(method, features):
    return fitted(method, features).apply(features)


@pytest.fixture
def blur(hierarchies):
    truth = with_derived_hierarchies(labelled(people(), hierarchies).features)
    return lambda shares: anonymize(truth, Distribution.parse(shares), 0)


@pytest.mark.parametrize("method", ["simple_imputation", "mice", "constrained_mice", "specialization"])
def test_originals_survive_and_all_else_is_filled(blur, method):
    blurred = blur("33-33-34")
    prepared = prepare(method, blurred)
    assert all(column.is_exact.all() for column in prepared.table)
    for column in blurred.take(prepared.origin):
        assert column.allows(prepared.table[column.name])[column.is_exact].all()
    assert (
        bool(checks.cells_outside_sets(blurred, prepared.table, prepared.origin))
        != METHODS[method].constrained
    )


@pytest.mark.parametrize("method", default_methods())
@pytest.mark.parametrize("shares", ["33-33-34", "0-66-34"])
def test_a_row_is_prepared_alike_alone_or_among_others(blur, method, shares):
    preparation, rows = fitted(method, blur(shares)), blur("33-33-34")
    together = preparation.apply(rows)
    for row in range(5):
        alone = preparation.apply(rows.take(np.array([row]))).table
        for column in together.table.take(together.origin == row):
            assert np.allclose(column.numbers(), alone[column.name].numbers(), equal_nan=True)
            assert column.kind.ordered or column.labels() == alone[column.name].labels()


def test_simple_imputation_takes_the_mean_and_the_mode():
    features = table(age=["20", "30", "70", "[20-29]", "*"], sex=["f", "f", "m", "*", "*"])
    assert cells(prepare("simple_imputation", features).table)[3:] == [["40", "f"], ["40", "f"]]


def test_mice_uses_the_other_columns():
    x = np.random.default_rng(0).uniform(0, 100, 199).round(2)
    features = table(x=[*x, 90.5], twice=[*(2 * x), None], side=[*np.where(x > 50, "high", "low"), "*"])
    _, twice, side = cells(prepare("mice", features).table)[-1]
    assert abs(float(twice) - 181) < 10
    assert side == "high"


def test_forced_generalization_raises_all_but_missing_cells(hierarchies):
    features = table(
        hierarchies,
        age=["23", "[60-69]", "old", "*"],
        country=["Peru", "Asia", "*", "Italy"],
        sex=list("fmfm"),
    )
    assert cells(prepare("forced_generalization", features).table) == [
        ["young", "America", "f"],
        ["old", "Asia", "m"],
        ["old", "*", "f"],
        ["*", "Europe", "m"],
    ]


@pytest.mark.parametrize("variants", [1, 2, 3, 5])
def test_specialization_finds_the_best_of_the_cartesian_product(blur, variants):
    blurred = blur("33-33-34").select(["country", "sex"])
    prepared = prepare(f"specialization:variants={variants}", blurred)
    shares = [c.labels().to_pandas()[c.is_exact].value_counts(normalize=True) for c in blurred]
    for row in range(60):
        options = [
            c.values[c.membership(c.values)[c.codes[row] - len(c.values)]]
            if not c.is_exact[row]
            else [c.values[c.codes[row]]]
            for c in blurred
        ]
        best = sorted((shares[0][a] + shares[1][b] for a, b in product(*options)), reverse=True)[:variants]
        found = [shares[0][a] + shares[1][b] for a, b in cells(prepared.table.take(prepared.origin == row))]
        assert found == pytest.approx(best)
    assert np.allclose(np.bincount(prepared.origin, prepared.weights), 1)


def test_specialization_of_a_row_with_10_to_the_60_variants():
    features = table(**{f"c{n}": [*"abcdefghij" * 3, "*"] for n in range(60)})
    assert np.sum(prepare("specialization:variants=5", features).origin == 30) == 5


def test_specialization_with_no_originals_keeps_groups_and_takes_midpoints(hierarchies):
    features = table(hierarchies, age=["[30-39]", "[70-79]"], country=["Asia", "Europe"])
    assert cells(prepare("specialization", features).table) == [["35", "Asia"], ["75", "Europe"]]


def test_variants_are_averaged_at_prediction():
    prepared = prepare("specialization", table(sex=["f", "m", "*"]))
    assert prepared.aggregate(np.array([[1.0], [0.0], [0.2], [0.6]]))[:, 0] == pytest.approx([1, 0, 0.4])
