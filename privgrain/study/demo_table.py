"""The demo's table: the RAND Health Insurance Experiment (public domain), as statsmodels ships it."""

from dataclasses import replace
from importlib.metadata import distribution

import numpy as np
import pandas as pd

from privgrain.io.reading import parse_table
from privgrain.table.table import Table

NAME = "rand_health"
TARGET = "saw_doctor"

# statsmodels' own loader keeps nine columns, in which most rows are duplicates.
_FILE = "statsmodels/datasets/randhie/src/randhie.csv"


def example_table() -> pd.DataFrame:
    """A real health survey to try privgrain on. Its target is ``saw_doctor``.

    It is the RAND Health Insurance Experiment (public domain), with each person's first year alone, so
    that nobody is on both sides of a split.

    Examples
    --------
    >>> privgrain.example_table().shape
    (5912, 14)
    """
    years = pd.read_csv(str(distribution("statsmodels").locate_file(_FILE)))
    people = years.sort_values("year", kind="stable").drop_duplicates("zper")
    health = [people["hlthp"] == 1, people["hlthf"] == 1, people["hlthg"] == 1]
    return pd.DataFrame(
        {
            "age": people["xage"].astype(int),
            "sex": np.where(people["female"] == 1, "female", "male"),
            "race": people["black"].map({1: "black", 0: "other"}),
            "family_income": people["income"].round(-2).astype(int),
            "family_size": people["num"],
            "education_years": people["educdec"].round().astype("Int64"),
            "site": "site " + people["site"].astype(str),
            "coinsurance_percent": people["coins"],
            "own_deductible": np.where(people["idp"] == 1, "yes", "no"),
            "health": np.select(health, ["poor", "fair", "good"], "excellent"),
            "physical_limitation": people["physlm"].map({1: "yes", 0: "no"}),
            "disease_index": people["disea"].round(1),
            "mental_health_index": people["mhi"].round().astype(int),
            TARGET: np.where(people["mdvis"] > 0, "yes", "no"),
        }
    ).reset_index(drop=True)


def load() -> Table:
    return replace(parse_table(example_table(), TARGET), source="randhie.csv")
