import numpy as np
import pytest

from privgrain import InputError, read_table
from privgrain.evaluate.analyses.analysis import Analysis
from privgrain.evaluate.analyses.formula import Formula
from tests.evaluate.test_usefulness import analysis_of, trial

ROW = np.arange(1200)


def shown(text, **columns):
    table = read_table(trial().assign(**columns))
    return Analysis(Formula.parse(text, table), table).shown


@pytest.mark.parametrize(
    ("text", "x", "expected"),
    [
        ("weight ~ x", ROW >= 1, []),
        ("weight ~ x + age", ROW >= 14, ["age"]),
        ("weight ~ x + age", ROW >= 15, ["(Intercept)", "x", "age"]),
        ("weight ~ x + age", ROW < 14, ["(Intercept)", "age"]),
        ("weight ~ x + age", ROW < 15, ["(Intercept)", "x", "age"]),
        ("weight ~ x + age", 1 + (ROW < 3), ["age"]),
        ("weight ~ x + I(age + 2000)", ROW >= 1, ["I(age + 2000)"]),
        ("weight ~ x + age", np.where(ROW, ROW % 7, 10**6), ["(Intercept)", "age"]),
        ("Surv(days, died) ~ x + age", ROW >= 10, ["age"]),
        ("x ~ age", ROW < 14, []),
        ("x ~ age", ROW < 15, ["(Intercept)", "age"]),
        ("Surv(days, x) ~ age", ROW < 14, []),
    ],
)
def test_no_coefficient_rests_on_a_few_people(text, x, expected):
    assert shown(text, x=x.astype(int)) == expected


def test_nor_on_the_few_whom_two_common_inputs_set_apart():
    a = ROW % 2
    assert shown("weight ~ a + b + age", a=a, b=np.where(ROW == 0, 1, a)) == ["(Intercept)", "age"]
    b = np.where(a == 0, ROW > 0, ROW % 4 == 1).astype(int)
    assert shown("weight ~ a * b + age", a=a, b=b) == ["age"]


def test_an_analysis_of_one_person_is_refused():
    with pytest.raises(InputError, match="15 people"):
        analysis_of("weight ~ insured", trial().assign(insured=np.sign(ROW)))
