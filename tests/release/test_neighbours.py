"""Files that differ by one row must reach the private synthesizer as tables that differ by one row."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

from dagster_project.cli import app
from privgrain import InputError, protect, read_table
from privgrain.release import options, private
from privgrain.release.guarantee import Guarantee, chosen_config
from privgrain.store.datasets import load_dataset, register
from privgrain.store.home import Home
from tests.people import people

Y = '[columns.y]\nkind = "category"\ncategories = ["no", "yes"]\n[columns.x]\n'
# The column's schema, its cells, and the one more that used to change how they were read.
CASES = {
    "a place called NA": (
        'kind = "category"\ncategories = ["NA", "EU", "APAC", "Other"]',
        ["NA", "NA", "EU", "APAC"],
        "Other",
    ),
    "a month that comes first": (
        'kind = "date"\nbounds = [2024-01-01, 2024-12-31]\nday_first = true',
        ["01/02/2024", "03/04/2024"],
        "01/13/2024",
    ),
    "a decimal comma": ('kind = "number"\nbounds = [0, 10]\ndecimal = "."', ["1.234", "2.500"], "3,5"),
    "a decimal point": ('kind = "number"\nbounds = [0, 9000]\ndecimal = ","', ["1.234", "2.500"], "3.5"),
    "a code spelled otherwise": ('kind = "category"\ncategories = ["1", "2"]', ["1.0", "2.0"], "x"),
}


class Reached(Exception):
    pass


def rows(table):
    """What the synthesizer can tell of each row: its exact values, and None for any set."""
    cells = [[c.values[code] if code < len(c.values) else None for code in c.codes] for c in table]
    return Counter(zip(*cells, strict=True))


def by_command(path, schema, out):
    arguments = [
        "protect",
        path,
        "--schema",
        schema,
        "--target",
        "y",
        "--epsilon",
        1,
        "--all-rows",
        "--out",
        out,
    ]
    CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def by_path(path, schema, out):
    protect(path, out, target="y", epsilon=1, all_rows=True, schema=schema)


def by_frame(path, schema, out):
    by_path(pd.read_csv(path, sep=";", dtype=str, keep_default_na=False), schema, out)


def by_table(path, schema, out):
    protect(read_table(path, schema=schema), out, target="y", epsilon=1, all_rows=True)


def by_dataset(path, schema, out):
    dataset = register(Home.open(), read_table(path, target="y", schema=schema), "d", "y").dataset
    protect(dataset, out, epsilon=1, all_rows=True)


@pytest.fixture
def reaching(monkeypatch, tmp_path):
    """The table that an entry point hands to the synthesizer, which OpenDP is not needed to see."""

    def stop(request, *_):
        raise Reached(request.table)

    monkeypatch.setattr(private, "make_release", stop)
    monkeypatch.setattr(options, "missing_part", lambda *_: None)

    def reach(entry, settings, cells):
        lines = [f"{cell};{('no', 'yes')[n % 2]}" for n, cell in enumerate(cells)]
        (tmp_path / "t.csv").write_text("\n".join(["x;y", *lines]))
        (tmp_path / "s.toml").write_text(Y + settings)
        with pytest.raises(Reached) as stopped:
            entry(tmp_path / "t.csv", tmp_path / "s.toml", tmp_path / "out.csv")
        return stopped.value.args[0]

    return reach


@pytest.mark.parametrize("entry", [by_command, by_path, by_frame, by_table, by_dataset])
@pytest.mark.parametrize("case", CASES)
def test_one_more_row_changes_no_other(reaching, entry, case):
    settings, cells, odd = CASES[case]
    without, with_it = (rows(reaching(entry, settings, cells * 30 + more)) for more in ([], [odd]))
    assert not without - with_it and sum((with_it - without).values()) == 1
    assert all(x is not None for x, _ in without)


CELLS = st.sampled_from(
    [
        *("1", "1.0", "01", "1,5", "1.234", "1,234", "18,20", "5 kg", "6 lb", "7%", "(3)", "1e3", "30-40"),
        *("NA", "EU", "", "*", "a|b", "TRUE", "true", "Total", "-99"),
        *("01/02/2024", "13/02/2024", "02/13/2024", "2024-01-05"),
    ]
)


@pytest.mark.parametrize(
    "settings",
    [
        'kind = "number"\ndecimal = "."',
        'kind = "number"\ndecimal = ","',
        'kind = "date"\nday_first = false',
        'kind = "category"',
    ],
)
def test_under_a_schema_any_cell_is_read_as_it_is_alone(settings, tmp_path):
    (tmp_path / "s.toml").write_text(Y + settings)

    def read(cells):
        return rows(
            read_table(pd.DataFrame({"x": cells, "y": "no"}), schema=tmp_path / "s.toml", private=True)
        )

    @given(st.lists(CELLS, min_size=2, max_size=6))
    def holds(cells):
        assert read(cells) == sum((read([cell]) for cell in cells), Counter())

    holds()


def test_what_the_schema_leaves_open_is_refused_or_stated(reaching, tmp_path):
    with pytest.raises(InputError, match=r'column "x".*Set day_first'):
        reaching(by_path, 'kind = "date"', ["01/02/2024", "01/13/2024"] * 30)
    with pytest.raises(InputError, match="decided how each other were read"):
        reaching(by_table, 'kind = "number"\nbounds = [0, 10]', ["1,5", "2,25"] * 30)
    frame = people().assign(seen=["01/02/2024", "01/13/2024"] * 200)
    alone, together = (
        " ".join(Guarantee.of(read_table(frame, private=flag), chosen_config(None, 1), False).statements)
        for flag in (True, False)
    )
    assert '"sex": category' in alone and '"seen": date, the month first' in alone
    assert "for the table as it was read" in together and "for the table as it was read" not in alone


def test_a_private_reading_guesses_no_encoding_and_no_footer(tmp_path):
    (tmp_path / "t.csv").write_bytes("x,y\ncafé,1\ntea,2\nTotal,3\n".encode("cp1252"))
    with pytest.raises(InputError, match="--encoding"):
        read_table(tmp_path / "t.csv", private=True)
    (tmp_path / "t.csv").write_text("x,y\ncoffee,1\ntea,2\nTotal,3\n")
    assert [len(read_table(tmp_path / "t.csv", private=flag)) for flag in (False, True)] == [2, 3]


def test_a_table_whose_footer_was_set_aside_gets_no_private_release(reaching):
    settings = 'kind = "category"\ncategories = ["a", "b"]'
    with pytest.raises(InputError, match="totals and footnotes"):
        reaching(
            lambda path, *more: (path.write_text(path.read_text() + "\nTotal;3"), by_table(path, *more)),
            settings,
            ["a", "b"] * 30,
        )


def test_one_true_does_not_respell_the_ones():
    assert rows(read_table(pd.DataFrame({"x": [True, 1, 1, "a"]}, dtype=object), private=True))[("1",)] == 2


def test_one_more_person_changes_nobody_elses_registered_row():
    visits = people(903).assign(patient=[f"P{n // 3:04}" for n in range(903)])
    home = Home.open()
    without, with_them = (
        rows(
            load_dataset(
                home, register(home, read_table(frame), "d", "outcome", person="patient").dataset
            ).whole
        )
        for frame in (visits[3:], visits)
    )
    assert not without - with_them and sum(with_them.values()) == 301
    # Any of a person's rows can be the one.
    assert 70 < len(without.keys() & rows(read_table(people(903)[::3])).keys()) < 130


def test_a_dataset_that_an_older_version_registered_gets_no_private_release(reaching, tmp_path):
    home = Home.open()
    dataset = register(home, read_table(people()), "d", "outcome").dataset
    (home.version_folder("d", dataset.data_version) / "reading.json").unlink()
    with pytest.raises(InputError, match="add it again"):
        protect(dataset, tmp_path / "o.csv", epsilon=1, home=home)


@pytest.mark.full
def test_the_release_itself_is_alike_with_and_without_the_odd_row(tmp_path):
    (tmp_path / "s.toml").write_text(Y + CASES["a place called NA"][0])
    shares = []
    for more in ([], ["Other"]):
        cells = ["NA"] * 1600 + ["EU", "APAC"] * 200 + more
        pd.DataFrame({"x": cells, "y": [("no", "yes")[n % 2] for n in range(len(cells))]}).to_csv(
            tmp_path / "t.csv", index=False
        )
        by_path(tmp_path / "t.csv", tmp_path / "s.toml", tmp_path / "o.csv")
        shares.append(pd.read_csv(tmp_path / "o.csv", keep_default_na=False)["x"].eq("NA").mean())
    assert shares == pytest.approx([0.8, 0.8], abs=0.07)


@pytest.mark.full
def test_a_category_of_one_person_shows_no_more_often_than_the_delta_spent():
    from privgrain.synthesize.dp.budget import PrivacyBudget

    budget = PrivacyBudget(10, 0.1)
    shown = len(budget.frequent(np.arange(20_000), 1.5, 0.1)) / 20_000
    assert 0 < shown <= 0.1 - budget.delta
