"""One table has one fingerprint, so the warning about a second release fires for it and for no other."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from privgrain import read_table
from privgrain.io.digest import fingerprint
from privgrain.release.ledger import Ledger
from privgrain.release.outcome import Protection
from privgrain.store.datasets import register
from privgrain.store.home import Home
from privgrain.store.records import Records
from privgrain.store.rows import ReleaseRow
from tests.people import people


def patients():
    random, frame = np.random.default_rng(0), people(120)
    return frame.assign(
        outcome=(frame["outcome"] == "yes").astype(int),
        dose=np.where(random.random(120) < 0.1, np.nan, random.normal(size=120)),
        visits=np.where(random.random(120) < 0.1, np.nan, random.integers(0, 5, 120)),
        seen=pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 300, 120), "D"),
        smokes=random.random(120) < 0.3,
        care=random.choice(["None", "home", "ward"], 120),
        email=[f"person{number // 2}@example.org" for number in range(120)],
    )


def release(ledger, rows=120):
    ledger.record(Protection("cart", Path("out.csv"), Path("out.html"), None, rows=rows))


def of_dataset(home, frame, name="patients", target="outcome", **options):
    dataset = register(home, read_table(frame, target=target), name, target, **options).dataset
    return Ledger(home, name, dataset.data_version)


def test_formats_order_and_target_make_no_difference(tmp_path):
    frame = patients()
    frame.to_csv(tmp_path / "a.csv", index=False)
    frame.to_csv(tmp_path / "b.csv", index=False, sep=";", decimal=",", na_rep="NA", date_format="%d.%m.%Y")
    frame.to_excel(tmp_path / "c.xlsx", index=False)
    frame.sample(frac=1, random_state=0).iloc[:, ::-1].to_parquet(tmp_path / "d.parquet", index=False)
    sources = [*tmp_path.glob("?.*"), frame, pd.read_csv(tmp_path / "a.csv"), frame.rename(columns=str.upper)]
    tables = [
        *map(read_table, sources),
        *(read_table(frame, target=t) for t in ("outcome", "visits", "smokes")),
    ]
    assert len(tables) == 10
    assert len(set(map(fingerprint, tables))) == 1


def test_other_rows_have_another_fingerprint():
    frame = patients()
    others = [
        frame.assign(age=np.roll(frame["age"], 1)),
        frame.assign(hours=frame["hours"] + 0.1 * (frame.index == 7)),
        frame[1:],
        pd.concat([frame, frame[:2]]),
    ]
    assert len({fingerprint(read_table(table)) for table in (frame, *others)}) == 5


def test_a_fingerprint_never_changes():
    frame = pd.DataFrame({"a": ["1.5", "", "[2-4]"], "b": ["x", "Y", "3"], "c": ["2024-01-31"] * 3})
    assert fingerprint(read_table(frame)) == "0bdc574a497443d6"


WAYS = {
    "frame": lambda home, frame: Ledger.of_file(home, read_table(frame)),
    "no identifier": lambda home, frame: Ledger.of_file(home, read_table(frame.drop(columns="email"))),
    "dataset": lambda home, frame: of_dataset(home, frame, drop=["age"], person="email"),
    "other target": lambda home, frame: of_dataset(home, frame, "other", "visits", drop=["sex"]),
}


@pytest.mark.parametrize("first", WAYS)
def test_a_second_release_is_warned_of_by_any_way_and_another_table_is_not(first):
    home, frame = Home.open(), patients()
    release(WAYS[first](home, frame))
    for way, ledger in WAYS.items():
        (warning,) = ledger(home, frame).earlier_releases()
        assert "already made of this table: 1." in warning, way
    for way, ledger in WAYS.items():
        assert not ledger(home, frame.assign(hours=np.roll(frame["hours"], 1))).earlier_releases(), way


# As version 0.1.0 recorded them, for `protect patients.csv` and for `protect(frame, target=..., person=...)`.
@pytest.mark.parametrize(("version", "rows"), [("3b523607cb302c5a", 120), ("61dc53029a482b29", 60)])
def test_the_first_releases_digests_are_known(version, rows):
    home, frame = Home.open(), patients()
    release(Ledger.of_file(home, read_table(people())), rows)
    (row,) = Records(home).all(ReleaseRow)
    Records(home).write(replace(row, data_version=version, fingerprint=None, bare_fingerprint=None))
    assert Ledger.of_file(home, read_table(frame)).earlier_releases()
    assert of_dataset(home, frame, drop=["age"]).earlier_releases()
    assert not Ledger.of_file(home, read_table(frame[2:])).earlier_releases()
