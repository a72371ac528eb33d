import numpy as np
import pandas as pd
import pytest

import privgrain
from privgrain.errors import InputError
from privgrain.learn.folds import assign_folds
from privgrain.learn.target import Target


def coin_flips(people=120, visits=5, seed=0):
    """A person's outcome is a coin's, and their measurements say only who they are."""
    random = np.random.default_rng(seed)
    who = random.permutation(np.repeat(np.arange(people), visits))
    own = {name: random.normal(100, 15, people).round(1)[who] for name in ("height", "girth", "reach")}
    outcome = random.permutation(np.resize(["ill", "well"], people))[who]
    return pd.DataFrame({"nr": 7000 + 13 * who, **own, "outcome": outcome})


@pytest.mark.parametrize("method", ["none", "specialization"])
def test_the_reported_auc_is_that_of_new_people(method, recwarn):
    apart = privgrain.train(coin_flips(), "outcome", method=method, person="NR", threads=1)
    assert apart.validation.scores["auc"][0] == pytest.approx(0.5, abs=0.13)
    assert (apart.rows, apart.validation.rows, apart.model.features) == (
        600,
        600,
        ("height", "girth", "reach"),
    )
    assert not any("--person" in str(warning.message) for warning in recwarn)
    mixed = privgrain.train(coin_flips(), "outcome", method=method, drop="nr", threads=1)
    assert mixed.validation.scores["auc"][0] > 0.95


def test_grain_does_not_trust_what_only_tells_people_apart():
    """Its stopping and stacking rest on its inner folds, which a person's other rows would give away."""
    new, sureness = coin_flips(seed=1).drop(columns=["nr", "outcome"]), {}
    for option in ("person", "drop"):
        fitted = privgrain.train(
            coin_flips(), "outcome", method="grain:copies=off", threads=1, **{option: "nr"}
        )
        sureness[option] = (privgrain.predict(fitted, new)["probability_ill"] - 0.5).abs().mean()
        assert (fitted.validation.scores["auc"][0] < 0.63) == (option == "person")
    assert sureness["person"] < 0.12 and sureness["drop"] > 0.25


@pytest.mark.parametrize("name", ["nr", "patient_id"])
def test_a_column_that_seems_to_name_people_is_pointed_out(name):
    visits = coin_flips().rename(columns={"nr": name}).assign(pulse=np.arange(600) % 37)
    with pytest.warns(UserWarning, match=f'"{name}" seems to name people'):
        privgrain.train(visits, "outcome", method="none", threads=1)


def test_folds_keep_people_whole_and_spread_a_rare_class():
    persons = np.random.default_rng(0).permutation(np.repeat(np.arange(50) * 3, 4))
    rare = np.zeros(200, dtype=int)
    rare[np.unique(persons, return_index=True)[1][:5]] = 1
    folds = assign_folds(Target.of_classes(rare, 2, persons), 5, np.random.default_rng(0))
    assert pd.Series(folds).groupby(persons).nunique().max() == 1
    assert sorted(folds[rare == 1]) == [0, 1, 2, 3, 4]


@pytest.mark.parametrize(
    ("frame", "person", "message"),
    [
        (coin_flips(people=6), "nr", "only 6 people"),
        (coin_flips().assign(nr=lambda rows: rows["nr"].mask(rows.index < 3)), "nr", "3 rows name no person"),
        (coin_flips(), "outcome", "Choose another target"),
    ],
)
def test_an_unfit_person_column_is_refused(frame, person, message):
    with pytest.raises(InputError, match=message):
        privgrain.train(frame, "outcome", person=person)
