"""A search whose budget ends before its first trial does."""

import time

import privgrain
from privgrain.recommend.search import Schedule
from privgrain.release.registered import try_dataset
from privgrain.runtime.compute import Compute
from privgrain.store.datasets import find_dataset
from privgrain.store.home import Home
from privgrain.store.records import Records
from privgrain.store.rows import MetaRow


def test_a_dataset_is_measured_once_however_short_the_budget(people_csv):
    privgrain.add_dataset(people_csv, target="outcome")
    home = Home.open()
    (trial,) = try_dataset(home, find_dataset(home, "people"), 0.001, None, Compute(threads=2))
    assert trial.failure is None and trial.score > 0.5
    assert [(row.dataset, row.config) for row in Records(home).all(MetaRow)] == [("people", trial.config)]


def test_a_first_trial_ahead_of_an_audit_leaves_it_time():
    assert 55 < Schedule(time.monotonic() + 100, 5, 20).longest_trial([]) <= 60
