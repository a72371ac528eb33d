import numpy as np
import pandas as pd
import pytest

import privgrain
from privgrain.audit.auditor import Auditor
from privgrain.io.schema import Schema


def reviews(count, seed):
    random = np.random.default_rng(seed)
    stars = np.array(["*", "**", "***", "****", "*****"])
    return pd.DataFrame({f"rating_{number}": random.choice(stars, count) for number in range(12)})


def test_ratings_withheld_with_one_star_are_attacked_as_withheld():
    original, control = reviews(600, 0), reviews(600, 1)
    release = original.mask(np.random.default_rng(2).random(original.shape) < 0.8, "*")
    real = privgrain.read_table(original)
    held_out, literal = (privgrain.read_table(rows, schema=Schema.of(real)) for rows in (control, release))
    assert Auditor(real, held_out).audit(literal).passed
    found = privgrain.audit(release, original, control)
    assert not found.passed and found.warnings[-1].endswith("as withheld.")


@pytest.mark.full
def test_real_ratings_of_one_star_still_pass():
    found = privgrain.audit(reviews(1500, 2), reviews(1500, 0), reviews(1500, 1))
    assert found.passed and "audited both ways" in found.warnings[-1]
