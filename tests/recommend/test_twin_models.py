import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import check_grad

import privgrain
from privgrain.audit.defaults import AUDIT_VERSION
from privgrain.recommend import training
from privgrain.recommend.experience import OUTCOMES, Experience
from privgrain.recommend.kernel import Kernel, _cost
from privgrain.recommend.meta_dataset import RISK_FIGURES, load_meta_dataset
from privgrain.recommend.meta_features import META_FEATURES
from privgrain.recommend.paper_model import PaperModel
from privgrain.recommend.twin_models import forecast
from privgrain.recommend.validation import held_out_tasks, mean_regrets, regrets
from privgrain.store.home import Home
from tests.people import people

CONFIGS = tuple(f"cart:leaf={leaf},smoothing=0.5,labels=own" for leaf in range(1, 13))
LOG_ROWS = 10


def world(seed=0, tasks=40):
    """Tables in which the best leaf size follows the first trait."""
    random = np.random.default_rng(seed)
    meta_features = np.zeros((tasks, len(META_FEATURES)))
    meta_features[:, 0] = random.uniform(-3, 3, tasks)
    relative = (
        0.9 + 0.02 * meta_features[:, :1] * np.linspace(-1, 1, 12) + random.normal(0, 0.002, (tasks, 12))
    )
    outcomes = {name: np.zeros((tasks, 12)) for name in OUTCOMES} | {
        "relative_auc": relative,
        "passed": np.ones((tasks, 12)),
    }
    names = tuple(map(str, range(tasks)))
    return Experience(
        names, names, CONFIGS, meta_features + LOG_ROWS, np.full(tasks, 0.9), outcomes, AUDIT_VERSION
    )


def at(first_trait):
    return np.append(first_trait, np.zeros(len(META_FEATURES) - 1)) + LOG_ROWS


def test_ours_ranks_each_table_anew_and_the_papers_does_not():
    best = [np.argmax(forecast(world(), at(x)).beliefs["relative_auc"].mean) for x in (-2, 2)]
    assert best == [0, 11]
    paper = PaperModel.fit()
    small, large = (paper.forecast({"nr_inst": rows}) for rows in (400, 3000))
    assert list(small.index) == list(large.index) and not np.allclose(small, large)


def test_the_papers_model_learns_from_each_variants_own_features():
    paper, fewer = PaperModel.fit(), PaperModel.fit(without="wells")
    assert paper.features["best_node.mean"].nunique() > len(paper.features) / len(paper.settings)
    assert len(fewer.features) < len(paper.features)
    usual = paper.forecast({}).median()
    assert 0.9 < usual["relative_auc"] < 1 and 0 < usual["linkability"] < 0.1


def test_the_kernel_finds_the_feature_that_matters_among_tasks_with_gaps():
    random = np.random.default_rng(0)
    features = random.normal(size=(60, 5))
    outcomes = np.sin(2 * features[:, 3:4]) + random.normal(0, 0.1, (60, 8))
    outcomes[40:, 2:] = np.nan
    kernel = Kernel.fit(features, outcomes)
    assert kernel.weights[3] > 5 * np.delete(kernel.weights, 3).max() and kernel.noise < 0.1
    assert Kernel.fit(features, random.normal(size=(60, 8))).noise > 1


def test_the_kernels_gradient_is_that_of_its_cost():
    random = np.random.default_rng(0)
    seen, values, logs = random.normal(size=(9, 2)), random.normal(size=(9, 3)), random.normal(size=4)
    given = (seen[:, None] - seen).reshape(-1, 2) ** 2, values @ values.T, np.zeros(4)
    assert check_grad(lambda x: _cost(x, *given)[0], lambda x: _cost(x, *given)[1], logs) < 1e-3


def test_a_table_larger_than_any_is_forecast_as_the_largest():
    assert np.argmax(forecast(world(), at(30)).beliefs["relative_auc"].mean) == 11


def test_intervals_cover_unseen_tables():
    unseen, inside = world(1), []
    for meta_features, truth in zip(unseen.meta_features, unseen.outcomes["relative_auc"], strict=True):
        belief = forecast(world(), meta_features).beliefs["relative_auc"]
        inside.append(np.abs(truth - belief.mean) < 1.645 * belief.spread)
    assert 0.8 < np.mean(inside) < 0.99


@pytest.mark.parametrize("alone", [0, 1])
def test_a_configuration_measured_on_easy_tables_alone_is_not_flattered(alone):
    seen = world()
    easy = np.arange(40) < 4
    seen.outcomes["relative_auc"][easy] += 0.08
    seen.outcomes["relative_auc"][:, 5] = seen.outcomes["relative_auc"][:, 6] - 0.02
    for outcomes in seen.outcomes.values():
        outcomes[~easy, 5] = np.nan
        outcomes[:alone, np.arange(12) != 5] = np.nan
    means = forecast(seen, at(0)).beliefs["relative_auc"].mean
    assert means[5] < means[6] < np.nanmean(seen.outcomes["relative_auc"][:, 5]) - 0.04


def test_a_strange_table_is_called_strange():
    assert not forecast(world(), at(1)).unfamiliar
    assert forecast(world(), at(12)).unfamiliar[0] == META_FEATURES[0]


def test_regret_is_lowest_for_the_twin_models_where_tables_differ():
    found = (
        regrets(world(), world(), ["ours", "best fixed order", "random"])
        .groupby("contender")["regret_1"]
        .mean()
    )
    assert found["ours"] < 0.003 < found.drop("ours").min()


def test_regret_counts_fidelity_and_what_is_unlikely_to_pass():
    seen = world()
    seen.outcomes["relative_auc"][:] = 0.8
    seen.outcomes["relative_auc"][:, :3] = 1.0, 0.99, 0.95
    seen.outcomes["passed"][:, 0], seen.outcomes["infidelity"][:, 1] = 0.7, 0.1
    # Only in the first table is the second configuration faithful, and so the best.
    seen.outcomes["infidelity"][0, 1] = 0
    found = regrets(seen, seen, ["best fixed order"])
    assert found["regret_1"].round(6).tolist() == [0.04] + [0] * 39


def test_many_short_searches_leave_the_validation_as_wide_as_it_was():
    seen = world(tasks=60)
    for outcomes in seen.outcomes.values():
        outcomes[20:, 2:] = np.nan
    assert [len(task.configs) for task in held_out_tasks(seen, seen)] == [12] * 20


def test_a_failed_trial_teaches_that_it_does_not_pass_and_nothing_else():
    rows = load_meta_dataset().query(f"audit_version == {AUDIT_VERSION}").head(2).copy()
    failed = ["auc", "trial_chance", *RISK_FIGURES]
    rows.loc[rows.index[0], [*failed, "failure"]] = [None] * len(failed) + ["it crashed"]
    outcomes = Experience.of(rows).outcomes
    assert [name for name, found in outcomes.items() if np.isfinite(found).all()] == ["passed"]
    assert outcomes["passed"][0, 0] == 0


def test_a_worse_model_does_not_replace_the_one_in_use(monkeypatch):
    home = Home.open()
    training.use_models(home, world())
    for regret, accepted in ((0.05, False), (0.0, True)):
        scores = iter([regret, 0.01])
        monkeypatch.setattr(
            training, "regrets", lambda *_, scores=scores: {"regret_5": np.array([next(scores)])}
        )
        assert training.retrain(home, training.load_meta_dataset(home)).accepted == accepted
        assert (training.models_in_use(home).configs == CONFIGS) != accepted


def test_the_shipped_models_validate_and_recommend(cli, people_csv):
    assert training.retrain(Home.open(), load_meta_dataset()).regret < 0.05
    found = json.loads(cli("recommend", people_csv, "--target", "outcome", "--top", 3, "--json").stdout)
    assert [row["rank"] for row in found["recommendations"]] == [1, 2, 3]
    assert all(row["auc_low"] < row["predicted_auc"] <= row["auc_high"] for row in found["recommendations"])
    assert len(privgrain.recommend(people(), "outcome", model="paper").recommendations) == 20
    with pytest.raises(privgrain.InputError, match="classes are more than"):
        privgrain.recommend(people(), "hours")


@pytest.mark.full
def test_the_shipped_validation_is_that_of_the_shipped_rows():
    shipped, found = training.validation_in_use(None), mean_regrets(training.models_in_use(None))
    # Another processor's rounding can swap two configurations for a task.
    pd.testing.assert_frame_equal(shipped, found, rtol=0.05)
    assert (shipped["tasks"] == found["tasks"]).all()


def test_a_homes_own_models_are_validated_on_their_own_tables():
    training.use_models(Home.open(), world(tasks=6))
    assert set(training.validation_in_use(Home.open())["tasks"]) == {6}


def test_a_tiny_table_is_warned_of_and_the_papers_risk_is_called_linkability(cli, tmp_path):
    people(120).to_csv(tmp_path / "few.csv", index=False)
    done = cli("recommend", tmp_path / "few.csv", "--target", "outcome", "--model", "paper")
    assert "less likely to pass" in " ".join(done.stderr.split()) and "log_" not in done.stderr
    assert "linkability" in done.stdout and "interval" not in done.stdout


def test_the_shipped_rows_hold_no_path_and_no_extreme_of_a_table():
    meta = load_meta_dataset()
    assert not meta["failure"].str.contains("/").any()
    assert not [name for features in meta["meta_features"] for name in features if name.startswith("max.")]


def test_what_an_older_audit_passed_teaches_nothing():
    meta = load_meta_dataset()
    older = meta[meta["audit_version"] < AUDIT_VERSION]
    assert (older["verdict"] == "pass").any()
    shipped = Experience.of(meta)
    assert not {task.split()[1] for task in shipped.tasks} & set(older["data_version"])
    training.use_models(Home.open(), replace(world(), audit_version=1))
    assert training.models_in_use(Home.open()).tasks == shipped.tasks
