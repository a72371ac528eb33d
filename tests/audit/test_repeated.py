"""The repeated audit, on procedures whose leak is known."""

from dataclasses import replace

import numpy as np
import pytest

from privgrain.audit.attacks import ATTACKS
from privgrain.audit.attacks.exposure import CONFIRMING_ERROR, confirmed, confirming_subsets, find_suspects
from privgrain.audit.attacks.tally import AttackScores, Subgroups, Tally
from privgrain.audit.auditor import Auditor
from privgrain.audit.bounds import advantage, best_advantage
from privgrain.audit.repeated import Pooled, RepeatedAuditor, releases_needed, subsets
from privgrain.audit.settings import Settings
from privgrain.evaluate.procedure import Round
from privgrain.release.repeated import audit_procedure
from privgrain.synthesize.interface import SynthesisRequest
from privgrain.table.table import concat_tables
from tests.audit.tables import people

TABLE = people(400, 0).select(["age", "income", "balance", "ill"])


def strangers(count, seed):
    return people(count, 1000 + seed).select(TABLE.names)


def pooled(make, releases=10):
    auditor, members = (
        RepeatedAuditor(TABLE, Settings(), releases),
        subsets(400, releases, np.random.default_rng(0)),
    )
    return Pooled.of([auditor.attack(make(m, number), m) for number, m in enumerate(members)], 0.2)


def tally(scores, members):
    return Tally({"test": scores}, {}, members, Subgroups(np.arange(members.shape[1]) % 10 == 0), 0.2)


def test_everybody_is_in_the_control_once_in_five_releases():
    members = subsets(103, 15, np.random.default_rng(0))
    assert set((~members).sum(axis=0)) == {3}
    assert [releases_needed(count, 0.2) for count in (300, 1000, 10_000)] == [30, 15, 10]


def test_strangers_pass_with_too_few_people_for_a_holdout():
    found = Auditor(TABLE, None).audit(strangers(400, 99), pooled(lambda members, n: strangers(320, n)))
    assert (found.verdict, found.design, found.repetition.releases) == ("pass", "repeated", 10)
    assert found.risk < 0.08


def test_a_file_that_leaks_fails_though_its_procedure_passed():
    clean = pooled(lambda members, n: strangers(320, n), 5)
    leaky = concat_tables([TABLE.take(np.arange(30)), strangers(370, 99)])
    assert Auditor(TABLE, None).audit(leaky, clean).verdict == "fail"


def test_a_leaked_tenth_is_picked_out():
    def make(members, number):
        leaked = np.random.default_rng(number).choice(np.flatnonzero(members), 32, replace=False)
        return concat_tables([TABLE.take(leaked), strangers(288, number)])

    attack = pooled(make).attacks[-1]
    assert attack.status == "fail"
    assert attack.figures["picked_out"] == pytest.approx(32, abs=4)


def test_an_attack_that_fails_on_one_release_has_no_result(monkeypatch):
    calls, attack = iter(range(99)), ATTACKS["inference"]
    monkeypatch.setitem(
        ATTACKS, "inference", replace(attack, score=lambda s: attack.score(s) if next(calls) != 3 else 1 / 0)
    )
    found = Auditor(TABLE, None).audit(strangers(400, 99), pooled(lambda members, n: strangers(320, n), 5))
    assert (found.verdict, found.attack("inference").status, found.risk) == ("inconclusive", "error", None)


def test_each_release_is_attacked_on_a_fresh_sample_of_its_people():
    """With the same people in all, their being easy or hard to guess would pass for a precise result."""
    table, members = people(3000, 0).select(["age", "ill"]), subsets(3000, 10, np.random.default_rng(0))
    auditor = RepeatedAuditor(table, Settings(), 10)
    scores = [auditor.attack(table, m, ["inference"]).scores["inference"].by_test for m in members[:3]]
    attacked = np.array([~np.isnan(next(iter(found.values()))) for found in scores]) & members[:3]
    assert np.nonzero(attacked)[1].mean() == pytest.approx(1500, abs=100)
    assert np.sum(attacked[0] & attacked[1]) < 0.4 * attacked[0].sum()


def test_a_test_that_one_release_lacks_does_not_drown_the_others():
    members = subsets(5000, 5, np.random.default_rng(0))
    sampled = [AttackScores({"guess": np.where(np.arange(5000) < 500, m, np.nan)}) for m in members[1:]]
    found = Tally.of([AttackScores({}), *sampled], members, Subgroups(members[0]), 0.2).estimates(advantage)
    assert found["guess"].risk == 1


def test_calibration_finds_a_gain_that_peoples_own_levels_hide():
    random = np.random.default_rng(0)
    members = subsets(1000, 20, random)
    scores = 10 * random.normal(size=1000) + members + random.normal(size=members.shape)
    plain, calibrated = tally(scores, members).with_calibrated().estimates(best_advantage).values()
    assert plain.risk < 0.06
    # Two normal distributions one standard deviation apart.
    assert calibrated.low < 0.383 < calibrated.high


def test_the_upper_bound_holds_where_some_releases_leak_more_than_others():
    random, covered = np.random.default_rng(0), []
    for _ in range(200):
        members, gains = subsets(2000, 10, random), random.uniform(0, 0.4, (10, 1))
        hits = random.random(members.shape) < 0.3 + gains * members
        covered.append(tally(hits.astype(float), members).estimates(advantage)["test"].high > 0.2)
    assert np.mean(covered) > 0.95


def test_the_exposed_are_found_and_the_lucky_are_not_confirmed():
    random = np.random.default_rng(0)
    gains = np.where(np.arange(2000) < 5, 6, 0.2)

    def measured(members):
        return tally(gains * members + random.normal(size=members.shape), members)

    suspects = find_suspects(measured(subsets(2000, 20, random)), random)
    assert set(range(5)) <= set(suspects.persons) and len(suspects.persons) < 9
    assert 0.2 < suspects.highest_shrunk < suspects.highest
    lucky = replace(suspects, persons=np.arange(25), tests=("test",) * 25)
    fresh = measured(confirming_subsets(subsets(2000, 20, random), lucky, random))
    found = confirmed(lucky, fresh)
    assert list(found[:5]) == list(range(5)) and len(found[5:]) <= CONFIRMING_ERROR * 20


def test_chance_alone_seldom_makes_a_suspect():
    random = np.random.default_rng(0)
    members = subsets(500, 20, random)
    found = [find_suspects(tally(random.normal(size=members.shape), members), random) for _ in range(30)]
    assert np.mean([len(suspects.persons) > 0 for suspects in found]) < 0.3
    assert np.median([s.highest for s in found]) == pytest.approx(found[0].highest_by_chance, abs=0.05)
    assert np.median([s.highest_shrunk for s in found]) < 0.1 < 0.4 < found[0].highest


def audited(leaks):
    """A procedure that invents strangers, and adds the members whom `leaks` picks from its table."""

    def run(procedure, stage, only):
        table, rounds = procedure.request.table, []
        auditor = RepeatedAuditor(table, procedure.settings, len(procedure.subsets))
        for members in procedure.subsets:
            made = concat_tables([strangers(320, next(seeds)), table.take(leaks(table) & members)])
            rounds.append(Round(auditor.attack(made, members, only), 0, 0))
        return rounds

    seeds = iter(range(10_000))
    return audit_procedure(SynthesisRequest(TABLE), Settings(max_risk=0.4), run)


def test_exposed_people_are_left_out_and_the_rest_measured_again():
    richest = np.sort(TABLE["income"].numbers())[-2:]
    found = audited(lambda table: np.isin(table["income"].numbers(), richest))
    exposure = found.pooled.repetition.exposure
    assert (exposure.left_out, exposure.exposed) == (2, 0)
    assert not np.isin(found.request.table["income"].numbers(), richest).any()


def test_a_procedure_that_always_exposes_the_next_ones_fails():
    found = audited(lambda table: table["income"].codes >= table["income"].codes.max() - 1)
    result = Auditor(TABLE, None, Settings(max_risk=0.4)).audit(strangers(400, 99), found.pooled)
    assert (result.verdict, result.repetition.exposure.left_out) == ("fail", 4)
    assert "own risk of 2 people" in result.reasons[0]
