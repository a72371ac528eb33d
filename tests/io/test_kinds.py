import numpy as np
import pytest

from tests.io.helpers import table_of

RANDOM = np.random.default_rng(0)
ROWS = range(60)
SURNAMES = [
    first + last
    for first in ("Ab", "Ko", "Mi", "Tor", "Wen", "Zu")
    for last in ["lund", "sky", "ez", "ton", "ova", "ini", "berg", "ski", "ard", "ou"]
]


@pytest.mark.parametrize(
    ("name", "cells", "kind"),
    [
        ("fnlwgt", RANDOM.choice(np.arange(100_000, 999_999), 60, replace=False), "number"),
        ("salary", [30_000 + 517 * row for row in ROWS], "number"),
        ("age", [18 + row for row in ROWS], "number"),
        ("children", [row % 4 for row in ROWS], "number"),
        ("relapses", [0] * 40 + [1] * 12 + [2] * 6 + [3] * 2, "number"),
        ("0", list(ROWS), "number"),
        ("region", [row % 5 + 1 for row in ROWS], "category"),
        ("smoker", [row % 2 for row in ROWS], "category"),
        ("zip", [10_000 + 37 * row for row in ROWS], "category"),
        ("store_id", [100 + row % 4 for row in ROWS], "category"),
        ("telephone", ["yes", "no"] * 30, "category"),
        ("address", ["U", "R"] * 30, "category"),
        ("country_name", ["Chad", "Peru", "New Zealand"] * 20, "category"),
        ("diagnosis", [f"{'V' * (row % 4 == 0)}{200 + row % 30}" for row in ROWS], "category"),
        ("picks", ["1,2,3", "1,2", "2", "2,3,4", "1,3,4"] * 12, "category"),
        ("version", ["1.2.10", "1.3.11"] * 30, "category"),
        ("constant", ["same"] * 60, "category"),
        ("empty", [""] * 60, "category"),
        ("birth_date", [19800101 + row % 28 for row in ROWS], "date"),
        ("id", [5, 9, 2], "identifier"),
        ("PatientID", [row // 3 for row in ROWS], "identifier"),
        ("Unnamed: 0", [3 * row for row in ROWS], "identifier"),
        ("lfd", RANDOM.permutation(60) + 1, "identifier"),
        ("ref", [f"P{row:05}" for row in ROWS], "identifier"),
        ("card", [str(4_000_000_000_000_000_001 + 7 * row) for row in ROWS], "identifier"),
        ("Last name", ["Kim", "Lee"] * 30, "identifier"),
        ("who", ["Anna Berg", "John Roe", "Mary Poe"] * 20, "identifier"),
        ("who", [f"Zofia {surname}" for surname in SURNAMES], "identifier"),
        ("c", ["a@example.org", "b@example.org"] * 30, "identifier"),
        ("c", ["+49 170 5550100", "(202) 555-0143"] * 30, "identifier"),
        ("c", [f"555-{1000 + 7 * row}" for row in ROWS], "identifier"),
        ("mobile", [1705550100 + row % 9 for row in ROWS], "identifier"),
        ("c", [f"Came in on day {row} with a cough and a fever" for row in ROWS], "text"),
        ("notes", [f"call back {row % 30}" for row in ROWS], "text"),
    ],
)
@pytest.mark.parametrize("as_text", [False, True])
def test_kinds(name, cells, kind, as_text):
    table = table_of(*(map(str, cells) if as_text else cells), name=name)
    assert table[name].kind == kind
    told = any("never learned from or released" in note and name in note for note in table.notes)
    assert told == (kind in ("identifier", "text"))


def test_long_whole_numbers_keep_every_digit():
    codes = ["9007199254740993", "9007199254740992"] * 20
    assert table_of(*codes)["c"].labels().to_pylist() == codes
