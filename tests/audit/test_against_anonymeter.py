"""Our attacks beside Anonymeter's, on exact tables of equal size, where its figures can be trusted."""

import numpy as np
import pandas as pd
import pytest

from benchmarks import leaks
from privgrain.audit.align.people import People
from privgrain.audit.anonymeter.second_opinion import second_opinion
from privgrain.audit.attacks import inference, linkability, singling_out
from privgrain.audit.attacks.context import AttackContext
from privgrain.audit.settings import Settings
from tests.audit.tables import people

pytestmark = [pytest.mark.full, pytest.mark.filterwarnings("ignore:Attack is as good or worse")]

ROWS = 800
# Anonymeter cannot measure a distance to a missing number.
ORIGINAL, CONTROL, FRESH = (people(ROWS, seed).drop(["weight"]) for seed in range(3))


@pytest.fixture(params=[0, 0.25, 0.5, 1], ids="{:.0%} leaked".format)
def case(request):
    release = leaks.leaked(request.param)(ORIGINAL, FRESH, np.random.default_rng(0))
    context = AttackContext.of(release, People.of(ORIGINAL, CONTROL, None, 0), Settings())
    frames = {"ori": frame(ORIGINAL), "syn": frame(release), "control": frame(CONTROL)}
    return context, frames


def frame(source):
    return pd.DataFrame({c.name: c.numbers() if c.kind.ordered else c.labels().to_pylist() for c in source})


def test_linkability(case):
    from anonymeter.evaluators import LinkabilityEvaluator

    context, frames = case
    halves = ["age", "income", "town"], ["balance", "sex", "job", "ill"]
    theirs = LinkabilityEvaluator(**frames, aux_cols=halves, n_attacks=ROWS, n_neighbors=10).evaluate(
        n_jobs=1
    )
    ours = linkability.link(context, *([ORIGINAL.names.index(name) for name in half] for half in halves))[10]
    assert ours.risk == pytest.approx(theirs.risk().value, abs=0.06)


@pytest.mark.parametrize("secret", ["job", "ill"])
def test_inference(case, secret):
    from anonymeter.evaluators import InferenceEvaluator

    context, frames = case
    known = [name for name in ORIGINAL.names if name != secret]
    theirs = InferenceEvaluator(**frames, aux_cols=known, secret=secret, n_attacks=ROWS).evaluate(n_jobs=1)
    rates = theirs.results()
    ours = inference.guess_each(context)[secret]
    assert ours.risk == pytest.approx(rates.attack_rate.value - rates.control_rate.value, abs=0.07)


def test_singling_out_agrees_at_the_ends_and_finds_no_less_between(case, request):
    """Anonymeter counts descriptions, not people, and finds less than the share that was leaked."""
    from anonymeter.evaluators import SinglingOutEvaluator

    context, frames = case
    leaked = request.node.callspec.params["case"]
    evaluator = SinglingOutEvaluator(**frames, n_attacks=400, n_cols=4, seed=0).evaluate("multivariate")
    ours, theirs = singling_out.ATTACK.run(context).estimate, evaluator.risk()
    assert ours.risk == pytest.approx(leaked, abs=0.05)
    assert ours.risk >= theirs.ci[0]
    if leaked in (0, 1):
        assert ours.risk == pytest.approx(theirs.value, abs=0.1)


def test_the_second_opinion_gives_what_anonymeters_own_evaluators_give(case, request):
    from anonymeter.evaluators import InferenceEvaluator, SinglingOutEvaluator

    release = leaks.leaked(request.node.callspec.params["case"])(ORIGINAL, FRESH, np.random.default_rng(0))
    found = second_opinion(release, ORIGINAL, CONTROL, Settings(sensitive=("job",)), attacks=ROWS)
    ours, frames = {opinion.name: opinion for opinion in found.risks}, case[1]
    known = [name for name in ORIGINAL.names if name != "job"]
    guessed = InferenceEvaluator(**frames, aux_cols=known, secret="job", n_attacks=ROWS).evaluate(n_jobs=1)
    assert ours["inference"].risk == pytest.approx(guessed.risk().value, abs=0.01)
    mode = "univariate" if ours["singling_out"].worst == "one column" else "multivariate"
    singled = SinglingOutEvaluator(**frames, n_attacks=ROWS, n_cols=4, seed=0).evaluate(mode)
    assert ours["singling_out"].risk == pytest.approx(singled.risk().value, abs=0.08)
