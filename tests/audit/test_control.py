"""The control, persons with several rows, and identifiers."""

import numpy as np
import pytest

from benchmarks import leaks
from privgrain.audit.checks.control_checks import ControlError
from privgrain.errors import InputError
from privgrain.evaluate.splits import control_split
from privgrain.release.auditing import audit
from privgrain.table.row_keys import first_rows, row_keys
from privgrain.table.style import Kind
from privgrain.table.table import concat_tables
from tests.audit.tables import blurred, labelled, people, with_column, with_noise

EVERYONE, FRESH = people(2000, 1), people(1600, 2)
ORIGINAL, CONTROL = control_split(EVERYONE, 0.25)
COARSE = ["age", "sex", "job", "ill"]


def named(source, numbers):
    return with_column(source, labelled("id", [f"p{n}" for n in numbers], Kind.IDENTIFIER))


def visits(count, seed, start=0):
    """Three rows for each person, which differ a little."""
    rows = concat_tables([with_noise(people(count, seed), 0.02, visit) for visit in range(3)])
    return named(rows, np.tile(np.arange(start, start + count), 3))


def test_split_parts_every_row_once_and_follows_the_seed():
    assert (len(ORIGINAL), len(CONTROL)) == (1500, 500)
    both = np.append(ORIGINAL["balance"].numbers(), CONTROL["balance"].numbers())
    assert np.array_equal(np.sort(both), np.sort(EVERYONE["balance"].numbers()))
    assert control_split(EVERYONE, 0.25)[1].to_frame().equals(CONTROL.to_frame())
    assert not control_split(EVERYONE, 0.25, seed=1)[1].to_frame().equals(CONTROL.to_frame())


def test_split_keeps_a_persons_rows_together():
    original, control = control_split(visits(100, 0), person="id")
    assert len(control) == 60
    assert not set(original["id"].values) & set(control["id"].values)


@pytest.mark.parametrize("share", [0, 1, float("nan")])
def test_split_refuses_a_share_that_is_none(share):
    with pytest.raises(InputError, match="--control-share"):
        control_split(EVERYONE, share)


@pytest.mark.parametrize(
    "original, control",
    [
        (EVERYONE, CONTROL),
        (ORIGINAL, ORIGINAL),
        (concat_tables([ORIGINAL, CONTROL.take(np.arange(50))]), CONTROL),
        (EVERYONE, with_noise(CONTROL, 0.01)),
        (EVERYONE.select(COARSE), CONTROL.select(COARSE)),
    ],
    ids=["all of it", "the same file", "a tenth of it", "with noise", "few kinds of row"],
)
def test_a_control_that_is_in_the_original_is_refused(original, control):
    with pytest.raises(ControlError, match=r"original.*privgrain split"):
        audit(FRESH.select(original.names), original, control)


@pytest.mark.parametrize(
    "release",
    [
        EVERYONE,
        with_noise(EVERYONE, 0.01),
        blurred(EVERYONE, 0.3, 0.3),
        EVERYONE.select(COARSE),
        EVERYONE.select(["sex", "ill"]),
        leaks.leaked(0.1)(EVERYONE, FRESH, np.random.default_rng(0)),
    ],
    ids=["a copy", "with noise", "blurred", "few kinds of row", "four kinds of row", "a tenth"],
)
def test_a_release_made_from_the_control_too_is_refused(release):
    with pytest.raises(ControlError, match="turn up in the release"):
        audit(release, ORIGINAL, CONTROL)


def test_a_heavily_blurred_copy_of_both_tables_does_not_pass():
    found = audit(blurred(EVERYONE, 0.6, 0.4, bands=2), ORIGINAL, CONTROL)
    assert found.verdict == "inconclusive"
    assert "made from both" in found.reasons[0]


def test_values_dealt_out_from_the_control_too_do_not_pass():
    random = np.random.default_rng(0)
    dealt = EVERYONE.with_columns(column.take(random.permutation(2000)) for column in EVERYONE)
    found = audit(dealt, ORIGINAL, CONTROL)
    assert found.verdict == "inconclusive"
    assert "only people of the control hold" in found.reasons[0]


def test_removed_duplicates_are_not_taken_for_a_tainted_control():
    coarse = people(3000, 3).select(COARSE)
    original, control = control_split(coarse.take(first_rows(row_keys((c.codes for c in coarse), 3000))), 0.3)
    assert audit(FRESH.select(COARSE).take(np.arange(800)), original, control).verdict == "pass"


def test_a_control_of_other_people_cannot_give_a_pass():
    others = people(1500, 4)
    found = audit(FRESH, ORIGINAL, others.take(others["age"].numbers() < 45))
    assert found.verdict != "pass"
    lenient = audit(FRESH, ORIGINAL, others.take(others["age"].numbers() < 75), max_risk=0.6)
    assert 'differ in "age"' in lenient.reasons[0]


def test_a_control_needs_the_originals_columns():
    with pytest.raises(InputError, match='lacks "town"'):
        audit(FRESH, ORIGINAL, CONTROL.drop(["town"]))


def test_several_rows_for_a_person_need_the_person_named():
    original, control = control_split(visits(1500, 5), 0.3, person="id")
    fresh = visits(600, 6).drop(["id"])
    unnamed = audit(fresh, *control_split(visits(1500, 5), 0.3))
    assert unnamed.verdict == "inconclusive"
    assert "--person" in unnamed.reasons[0]
    found = audit(fresh, original, control, person="id")
    assert (found.verdict, found.sizes.members, found.sizes.original_rows) == ("pass", 1050, 3150)
    copied = audit(original.drop(["id"]), original, control, person="id")
    assert copied.attack("membership").figures["picked_out"] == 1050


def test_a_person_in_both_tables_is_refused():
    with pytest.raises(InputError, match="split --person"):
        audit(FRESH, *control_split(visits(200, 5)), person="id")


def test_people_recorded_twice_without_an_identifier_cannot_pass():
    found = audit(FRESH, *control_split(concat_tables([EVERYONE, EVERYONE])))
    assert found.verdict == "inconclusive"
    assert "more than once" in found.reasons[0]


def test_real_identifiers_fail_and_made_up_ones_do_not():
    original, control = control_split(named(EVERYONE, range(2000)), 0.25)
    assert audit(named(FRESH, range(1600)), original, control).verdict == "pass"
    one_real = np.append(int(original["id"].values[0][1:]), np.arange(5000, 6599))
    found = audit(named(FRESH, one_real), original, control)
    assert found.verdict == "fail"
    assert [(v.column, v.count) for v in found.repeated_values if v.leak] == [("id", 1)]


def test_real_identifiers_of_members_and_control_alike_do_not_pass():
    numbers = np.arange(2000) * 7919
    found = audit(named(FRESH, numbers[:1600]), *control_split(named(EVERYONE, numbers), 0.25))
    assert found.verdict == "inconclusive"
    assert "identifiers of real people" in found.reasons[0]


def test_an_identifier_that_the_original_lacks_passes_only_if_it_counts_rows():
    assert audit(named(FRESH, range(1600)), ORIGINAL, CONTROL).verdict == "pass"
    assert audit(named(FRESH, np.arange(1600) * 7919), ORIGINAL, CONTROL).verdict == "inconclusive"


def test_one_person_categories_and_extremes_are_counted():
    jobs = np.array(ORIGINAL["job"].labels().to_pylist(), dtype=object)
    jobs[0] = "astronaut"
    original = with_column(ORIGINAL, labelled("job", jobs))
    richest = np.argmax(original["income"].numbers())
    found = audit(concat_tables([FRESH, original.take(np.array([0, richest]))]), original, CONTROL)
    counts = {(v.column, v.kind): v.count for v in found.repeated_values}
    assert counts[("job", "category")] == counts[("income", "extreme")] == 1
    assert "astronaut" not in str(found.to_dict())
    assert any("2 of the people" in warning for warning in found.warnings)
