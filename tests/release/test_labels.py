"""Releases of SPSS and Stata files: what their labels may and may not say."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest

import privgrain
from privgrain.io.codebooks import without_rare_labels
from privgrain.io.reading import read_table
from privgrain.store.datasets import register
from privgrain.store.home import Home
from tests.people import people

WARDS = {1: "East", 2: "West", 17: "Dr Jane Roe", 18: "Roe's twin"}
LABELS = {
    "ward": WARDS,
    "outcome": {0: "No", 1: "Yes", 2: "Roe syndrome"},
    "age": {79: "Aged Roe", 999: "Refused"},
}


def survey(rows=400, seed=0):
    frame = people(rows, seed)[["age", "hours", "outcome"]].astype({"age": float})
    frame["age"] = np.where(np.arange(rows) % 10 == 9, 999, frame["age"].clip(upper=78))
    frame["ward"] = np.random.default_rng(seed + 9).integers(1, 3, rows)
    return frame.assign(outcome=(frame["outcome"] == "yes").astype(int))


def as_sav(frame, path, labels=LABELS, **settings):
    settings = {"column_labels": {"hours": "Hours a week"}, "missing_ranges": {"age": [999]}} | settings
    pyreadstat.write_sav(frame, path, variable_value_labels=labels, **settings)
    return path


@pytest.fixture
def source(tmp_path):
    frame = survey()
    frame.loc[0, "age"], frame.loc[1:2, "ward"], frame.loc[3:6, "outcome"] = 79, 17, 2
    return as_sav(frame, tmp_path / "source.sav", file_label="Roe's patients", note="Ask Roe")


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("release.sav", {"config": "cart"}),
        pytest.param("release.dta", {"config": "mondrian:k=5", "qi": "hours"}, marks=pytest.mark.full),
        ("release.csv", {"config": "mondrian:k=5", "qi": "hours,ward"}),
        pytest.param("release.sav", {"epsilon": 50}, marks=pytest.mark.full),
    ],
)
def test_no_label_that_few_hold_reaches_a_release(source, tmp_path, name, options):
    (tmp_path / "public").mkdir()
    out = tmp_path / "public" / name
    hierarchies = {"ward": {"Dr Jane Roe": "Dr Jane Roe", "East": "Main", "West": "Main"}}
    outcome = privgrain.protect(
        source, out, target="outcome", holdout=True, force=True, seed=0, hierarchies=hierarchies, **options
    )
    assert not [path.name for path in out.parent.iterdir() if b"Roe" in path.read_bytes()]
    assert "Roe" not in outcome.to_frame().to_csv()
    released = read_table(out)
    assert released["age"].values.max() < 100 and {"No", "Yes"} <= set(released["outcome"].values)
    if name != "release.csv":
        assert released["hours"].codebook.label == "Hours a week"
        assert set(released["ward"].codebook.values) - {("1000", "*")} == {("1", "East"), ("2", "West")}
    if name != "release.csv" and "config" in options:
        assert [label for _, label in released["age"].codebook.values] == ["Refused"]


@pytest.mark.full
def test_a_dataset_keeps_its_codebook_and_a_model_keeps_no_unused_label(source, tmp_path):
    dataset = register(Home.open(), read_table(source, target="outcome"), "coded", "outcome").dataset
    privgrain.protect(
        dataset, out := tmp_path / "out.sav", config="gaussian_copula", holdout=True, force=True
    )
    frame, about = pyreadstat.read_sav(out, user_missing=True)
    assert about.variable_value_labels["outcome"] == {0: "No", 1: "Yes"} and b"Roe" not in out.read_bytes()
    assert 0.03 < (frame["age"] == 999).mean() < 0.2

    privgrain.train(source, "outcome", method="none", out=tmp_path / "model")
    assert "twin" not in (tmp_path / "model").read_text()
    predictions = privgrain.predict(tmp_path / "model", source, out=tmp_path / "predictions.dta")
    pd.testing.assert_frame_equal(
        privgrain.predict(tmp_path / "model", pyreadstat.read_sav(source, user_missing=True)[0]), predictions
    )
    assert (
        pd.read_stata(tmp_path / "predictions.dta")["prediction"].tolist()
        == predictions["prediction"].tolist()
    )


def test_anonymizing_leaves_rare_labels_out_too(source, tmp_path):
    privgrain.anonymize_table(source, "outcome", "33-33-34", out=tmp_path / "out.sav")
    assert b"Roe" not in (written := (tmp_path / "out.sav").read_bytes()) and b"East" in written


def test_a_rare_label_among_numbers_is_withheld(tmp_path):
    labels = {"age": {1: "30", 2: "40", 3: "Roe"}}
    source = as_sav(pd.DataFrame({"age": [1, 2] * 9 + [3]}), tmp_path / "ages.sav", labels)
    table = read_table(source, hierarchies={"age": {"30": "[30-40]", "40": "[30-40]"}})
    assert table["age"].kind == "number" and "Roe" in table.to_frame().to_csv()
    assert without_rare_labels(table)[0].to_frame()["age"].tolist()[-3:] == ["30", "40", "*"]


def test_an_identifier_keeps_no_label_for_a_fresh_number_to_take(tmp_path):
    frame, labels = pd.DataFrame({"id": np.repeat(np.arange(30), 9)}), {"id": {1: "Roe"}}
    table = read_table(as_sav(frame, tmp_path / "visits.sav", labels))
    assert table["id"].codebook.values and not without_rare_labels(table, ["id"])[0]["id"].codebook.values


def test_split_keeps_codes_and_gives_each_part_only_its_own_labels(source, tmp_path):
    parts = tmp_path / "a.sav", tmp_path / "b.sav"
    privgrain.split_table(source, original=parts[0], control=parts[1])
    rows = pd.concat(pyreadstat.read_sav(part, user_missing=True)[0] for part in parts)
    assert sorted(rows.to_numpy().tolist()) == sorted(
        pyreadstat.read_sav(source, user_missing=True)[0].to_numpy().tolist()
    )
    assert sum(b"Aged Roe" in part.read_bytes() for part in parts) == 1


def test_another_tools_release_cannot_pass_with_text_beside_its_cells(tmp_path):
    original, control = (as_sav(survey(900, seed), tmp_path / f"{seed}.sav") for seed in (0, 1))
    common = {"ward": {1: "East", 2: "West"}, "outcome": {0: "No", 1: "Yes"}, "age": {999: "Refused"}}

    def audited(labels=common, **settings):
        release = as_sav(survey(900, 2), tmp_path / "release.sav", labels, **settings)
        found = privgrain.audit(release, original, control, qi="age,hours")
        return "pass" if found.passed else " ".join(found.reasons)

    assert audited() == "pass"
    assert 'or under 5 people, in "age", "ward"' in audited(common | {"ward": WARDS, "age": {40: "Roe"}})
    found = audited(column_labels={"age": "Roe is 79"}, file_label="Roe", note="Roe")
    assert all(text in found for text in ("a file label", "notes", "variable labels that the original lacks"))


def test_a_copy_is_found_though_it_comes_as_bare_codes(source, tmp_path):
    pyreadstat.read_sav(source, user_missing=True)[0].to_csv(tmp_path / "copy.csv", index=False)
    assert privgrain.audit(tmp_path / "copy.csv", source).repeated_rows.share == 1
