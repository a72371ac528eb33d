"""Analyses and fidelity where rows have weights, or share a person. statsmodels is the judge."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from statsmodels.duration.hazard_regression import PHReg

from privgrain import read_table
from privgrain.evaluate.analyses.analysis import Analysis
from privgrain.evaluate.analyses.formula import Formula
from privgrain.evaluate.differences import differences
from privgrain.evaluate.fidelity import fidelity
from privgrain.table.assigning import with_roles
from tests.visits import clinic, survey


def analysis(frame, formula, **roles):
    table = with_roles(read_table(frame), **roles)
    return Analysis(Formula.parse_all(formula, table)[0], table)


def test_a_weighted_regression_has_robust_errors():
    real = survey()
    ours, theirs = (
        analysis(real, "income ~ age", weight="w").fit,
        smf.wls("income ~ age", real, weights=real["w"]),
    )
    assert ours.estimates == pytest.approx(theirs.fit().params.to_numpy())
    assert ours.errors == pytest.approx(theirs.fit(cov_type="HC0").bse.to_numpy(), rel=1e-3)


def test_a_weighted_share_is_the_weighted_one():
    real = survey()
    odds = np.exp(analysis(real, "insured ~ 1", weight="w").fit.estimates[0])
    assert odds / (1 + odds) == pytest.approx(np.average(real["insured"] == "yes", weights=real["w"]))


def test_errors_of_visits_are_clustered_by_person():
    real = clinic()
    ours = analysis(real, "marker ~ height", person="patient", sequence="seen").fit
    model = smf.ols("marker ~ height", real)
    theirs = model.fit(cov_type="cluster", cov_kwds={"groups": real["patient"]})
    assert ours.errors == pytest.approx(theirs.bse.to_numpy(), rel=2e-3)
    assert np.all(ours.errors > 1.5 * model.fit().bse)


def survivors(decimals):
    random = np.random.default_rng(0)
    x, w = random.normal(size=400), random.integers(1, 5, 400)
    time = random.exponential(np.exp(-0.2 * w * x)).round(decimals)
    return pd.DataFrame({"t": time, "dead": random.integers(2, size=400), "x": x, "w": w})


def test_a_weighted_cox_model_is_that_of_repeated_rows():
    real = survivors(9)
    many = real.loc[real.index.repeat(real["w"])]
    theirs = PHReg(many["t"], many[["x"]], many["dead"], ties="breslow").fit()
    assert analysis(real, "Surv(t, dead) ~ x", weight="w").fit.estimates == pytest.approx(
        theirs.params, rel=1e-4
    )


def test_equal_weights_give_the_plain_cox_model_with_ties():
    real = survivors(1).assign(w=3)
    ours, theirs = (analysis(real, "Surv(t, dead) ~ x", weight=weight).fit for weight in ("w", None))
    assert ours.estimates == pytest.approx(theirs.estimates, rel=1e-4)
    assert ours.bread == pytest.approx(theirs.bread, rel=1e-4)
    assert ours.errors == pytest.approx(theirs.errors, rel=0.15)


def test_a_coefficient_of_few_people_is_not_shown_however_many_their_rows():
    real = clinic()
    real["trial"] = real["patient"].isin(real.groupby("patient").size().nlargest(6).index).astype(int)
    assert "trial" in analysis(real, "marker ~ trial").shown
    assert "trial" not in analysis(real, "marker ~ trial", person="patient", sequence="seen").shown


def test_fidelity_and_differences_are_weighted():
    def weighted(frame):
        return with_roles(read_table(frame), weight="w")

    real, fresh = weighted(survey()), survey(seed=1)
    unrelated = weighted(fresh.assign(w=np.random.default_rng(0).permutation(fresh["w"])))
    assert differences(weighted(fresh), real) == []
    assert ("region",) in [found.columns for found in differences(unrelated, real)]
    assert (
        fidelity(unrelated, real).spreads[0].error
        > 0.2
        > 0.05
        > fidelity(weighted(fresh), real).spreads[0].error
    )
    (halved,) = differences(real.take(np.arange(1000)), real)
    assert "of the real total" in halved.sentence


@pytest.mark.parametrize("by_stratum", [False, True])
def test_weights_are_compared_relative_to_their_mean(by_stratum):
    real, larger = survey(), survey(5000, seed=1)
    if by_stratum:
        real, larger = (f.assign(w=np.where(f["region"] == "island", 200, 1000)) for f in (real, larger))

    def differing(weights):
        release = larger.assign(w=weights * real["w"].sum() / weights.sum())
        tables = (with_roles(read_table(frame), weight="w") for frame in (release, real))
        return [found.columns for found in differences(*tables)]

    assert differing(larger["w"]) == []
    assert ("w",) in differing(larger["w"] ** 0.3)
