"""Pin a release: `python -m tests.contract.make` in its checkout writes `releases/VERSION.*`.

The archive holds what that release stores, from made-up people, and the values that it gave.
"""

import json
import pickle
import shutil
import tarfile
from contextlib import chdir
from importlib.metadata import version
from pathlib import Path

import duckdb
import pandas as pd

import privgrain
from dagster_project.launch import run_job
from privgrain.recommend.experience import Experience
from privgrain.recommend.meta_dataset import load_meta_dataset
from privgrain.recommend.training import use_models
from privgrain.store.database import Database
from privgrain.store.datasets import find_dataset
from privgrain.store.home import Home
from tests.contract import formats, interface
from tests.people import people, write_hierarchies

RELEASES = Path(__file__).with_name("releases")
# Records hold absolute paths, so the place is a fixed one.
PLACE = Path("/tmp/privgrain-example")
TABLES = {"people": 200, "others": 200, "survey": 2000, "frame": 200, "clinic": 2000}

COMMANDS = (
    "inspect people.csv --write-schema schema.toml",
    "anonymize people.csv --target outcome --distribution 33-33-34 --hierarchies hierarchies"
    " --out blurred.csv",
    "train blurred.csv --target outcome --hierarchies hierarchies --out model.json --threads 1",
    "predict model.json blurred.csv --out predicted.csv",
    "protect people.csv --target outcome --qi age,sex,country --config mondrian:k=10 --force --seed 0"
    " --hierarchies hierarchies --out recoded.csv --home unused",
    "anonymize others.csv --recipe recoded.recipe.json --out others-recoded.csv",
    "add people.csv --target outcome --hierarchies hierarchies --schema schema.toml",
    "study people --distribution 33-33-34 --scenario AnBo --threads 1",
    "variants people --config cart --qi any --threads 1",
    "protect survey.csv --target outcome --config cart --seed 0 --reaudit --out unused/survey-release.csv",
    "add clinic.csv --target outcome",
)


def store():
    for seed, (name, rows) in enumerate(TABLES.items()):
        people(rows, seed).to_csv(f"{name}.csv", index=False)
    write_hierarchies(Path("hierarchies"))
    for command in COMMANDS:
        interface.run(command, PLACE)
    home = Home.open("home")
    frame = pd.read_csv("frame.csv")
    privgrain.protect(frame, "unused/frame.csv", target="outcome", config="cart", force=True, home=home.path)
    # As the asset `release` does, but with a seed.
    clinic = find_dataset(home, "clinic")
    assert privgrain.protect(clinic, config="cart", seed=0, reaudit=True, home=home).passed
    assert not run_job(home, "study_and_reaudit", assets=["reaudits"])
    # Twin models of a few tables are stored as those of all are, and take far less room.
    meta = load_meta_dataset(home)
    families = [*meta["family"].unique()[:3], "people"]
    use_models(home, Experience.of(meta[meta["family"].isin(families) & (meta["synthesizer"] == "cart")]))
    Database(home).publish()
    # The shipped rows would be most of the archive, so the database and the export are without them.
    with duckdb.connect(home.database) as connection:
        connection.execute("""
            CREATE TABLE my_notes AS SELECT 'kept' AS note; DELETE FROM meta_dataset WHERE shipped;
            ATTACH 'compact.duckdb' (BLOCK_SIZE 16384); COPY FROM DATABASE results TO compact
        """)
    Path("compact.duckdb").replace(home.database)
    interface.run("export people clinic @survey @the_DataFrame --out export", PLACE)
    # Dagster's history names the machine that it ran on, and Dagster migrates it by itself.
    shutil.rmtree(home.dagster)
    shutil.rmtree("unused")


def pickle_estimators():
    blurred = pd.read_csv("blurred.csv", dtype=str)
    X, y = blurred.drop(columns="outcome"), blurred["outcome"]
    fitted = {
        "predict_proba": privgrain.GrainClassifier("hierarchies", fit_threshold=True, n_jobs=1).fit(X, y),
        "predict": privgrain.GrainRegressor("hierarchies", n_jobs=1).fit(X, (y == "yes") * 1.0),
        "transform": privgrain.GrainEncoder("hierarchies").fit(X),
    }
    Path("estimators.pickle").write_bytes(pickle.dumps(fitted))
    return {method: getattr(estimator, method)(X[:20]).tolist() for method, estimator in fitted.items()}


def study_predictions():
    table = privgrain.read_table("blurred.csv", hierarchies="hierarchies")
    return {
        str(path): privgrain.load_model(path).probabilities(table)[:20].tolist()
        for path in sorted(Path("home").glob("datasets/**/models/*.json"))
    }


def anonymous(member):
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


def main():
    PLACE.mkdir()
    RELEASES.mkdir(exist_ok=True)
    name = version("privgrain")
    try:
        with chdir(PLACE):
            store()
            values = {"estimators": pickle_estimators(), "study": study_predictions()}
            Path("values.json").write_text(json.dumps(values))
            with tarfile.open(RELEASES / f"{name}.tar.xz", "w:xz") as archive:
                archive.add(".", filter=anonymous)
        tables = interface.sql_columns(Home.open(PLACE / "home"))
        snapshot = {
            "commands": interface.commands(),
            "python": {path: interface.python_name(path) for path in interface.DOCUMENTED},
            "json": {command: interface.json_keys(command, PLACE) for command in interface.JSON_COMMANDS},
            "dagster": interface.dagster_names(),
            "sql": tables,
            "stored": {name: formats.stored_keys(kind) for name, kind in formats.stored_types().items()},
        }
    finally:
        shutil.rmtree(PLACE)
    (RELEASES / f"{name}.json").write_text(lines(snapshot) + "\n")


def lines(value, depth=0):
    """JSON with a line for each command, name or table."""
    if depth == 2 or not isinstance(value, dict):
        return json.dumps(value)
    entries = (f"{' ' * depth} {json.dumps(key)}: {lines(item, depth + 1)}" for key, item in value.items())
    return "{\n" + ",\n".join(entries) + "\n" + " " * depth + "}"


if __name__ == "__main__":
    main()
