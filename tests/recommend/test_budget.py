"""A search whose budget ends before its first trial does."""

import time
from concurrent.futures import Future

import pytest

import privgrain
from privgrain.errors import WorkFailed
from privgrain.recommend.search import Schedule
from privgrain.release.registered import try_dataset
from privgrain.runtime.compute import Compute
from privgrain.runtime.workers import Workers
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


def test_trials_that_all_fail_are_a_failure_after_a_few_tries(people_csv, monkeypatch):
    tried = []

    def out_of_memory(workers, limits, work, config):
        tried.append(str(config))
        (future := Future()).set_exception(WorkFailed("Out of memory."))
        return future

    privgrain.add_dataset(people_csv, target="outcome")
    home = Home.open()
    monkeypatch.setattr(Workers, "submit", out_of_memory)
    with pytest.raises(WorkFailed, match=r"No trial of people ended.*Out of memory"):
        try_dataset(home, find_dataset(home, "people"), 0.001, None, Compute(threads=2))
    assert len(set(tried)) == 3


def test_a_first_trial_ahead_of_an_audit_leaves_it_time():
    assert 55 < Schedule(time.monotonic() + 100, 5, 20).longest_trial([]) <= 60
