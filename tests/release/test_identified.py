"""Record numbers and repeated people, by every way in."""

import pandas as pd
import pytest

from privgrain import InputError, protect, read_table, recommend
from privgrain.release.intake import Intake
from privgrain.store.datasets import load_people, register
from privgrain.store.home import Home
from tests.identified import panel, registry, visits

BLURRED = {"target": "outcome", "qi": "age,sex", "config": "mondrian:k=10", "seed": 1}


def test_a_record_number_is_left_out_with_a_note(tmp_path):
    outcome = protect(registry(), tmp_path / "release.csv", force=True, **BLURRED)
    assert "c1" not in pd.read_csv(outcome.release)
    assert any('"c1" taken for a record number' in note for note in outcome.notes)


@pytest.mark.full
def test_a_declared_kind_ends_the_search_but_only_allow_publishes(cli, tmp_path):
    source, schema, out = tmp_path / "registry.csv", tmp_path / "schema.toml", tmp_path / "release.csv"
    registry().to_csv(source, index=False)
    schema.write_text('[columns.c1]\nkind = "number"\n')
    refused = protect(read_table(source, schema=schema), out, **BLURRED)
    assert refused.release is None
    assert any('In "c1"' in reason for reason in refused.audit.reasons)

    flags = [f"--{name}={value}" for name, value in BLURRED.items()]
    done = cli("protect", source, "--out", out, "--allow", "C1", "--force", *flags)
    assert "c1" in pd.read_csv(out)
    assert 'In "c1"' not in done.stdout
    assert "By --allow" in (tmp_path / "release.report.html").read_text()


@pytest.mark.parametrize("frame", [visits(), panel()])
def test_people_who_repeat_stop_the_work_until_they_are_named(frame, tmp_path):
    with pytest.raises(InputError, match=r'"c1" seems to name people.*--person.*--allow'):
        protect(frame, tmp_path / "release.csv", target="outcome", config="cart", force=True)
    with pytest.raises(InputError, match="seems to name people"):
        recommend(frame, "outcome")
    assert len(Intake.of(read_table(frame), "outcome", person="c1").table) == frame["c1"].nunique()


def test_what_is_found_without_noise_can_only_refuse_a_private_release():
    with pytest.raises(InputError, match=r'"c1" may be a record number.*--drop'):
        Intake.of(read_table(registry()), "outcome", private=True)
    assert "c1" in Intake.of(read_table(registry()), "outcome", private=True, allow="c1").table


def test_allow_does_not_release_an_identifier():
    with pytest.raises(InputError, match="change its kind"):
        Intake.of(read_table(registry().rename(columns={"c1": "patient_id"})), "outcome", allow="patient_id")


@pytest.mark.full
def test_registered_datasets_are_held_to_the_same(tmp_path):
    home, request = Home.open(), {"config": "cart", "force": True}
    numbered = register(home, read_table(registry(300)), "registry", "outcome")
    assert "record number" in numbered.notes[0]
    assert "c1" not in load_people(home, numbered.dataset, "a trial").whole

    repeated = register(home, read_table(panel(40)), "panel", "outcome")
    assert "seems to name people" in repeated.notes[0]
    with pytest.raises(InputError, match="seems to name people"):
        load_people(home, repeated.dataset, "a trial")
    with pytest.raises(InputError, match="seems to name people"):
        protect(repeated.dataset, **request)
    assert "c1" in pd.read_csv(protect(repeated.dataset, allow="c1", **request).release)


def test_a_written_schema_settles_nothing_by_itself(cli, tmp_path):
    source, schema = tmp_path / "visits.csv", tmp_path / "schema.toml"
    visits().to_csv(source, index=False)
    assert "seems to name people" in cli("inspect", source, "--write-schema", schema).stderr
    assert "seems to name people" in cli("split", source, "--schema", schema).stderr
