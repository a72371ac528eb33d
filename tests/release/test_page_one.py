"""What page one says of each kind of release. One real run is made, and its facts are then varied."""

import hashlib
import html
import re
from dataclasses import replace

import pytest

from assets.tables import audit_metadata
from privgrain import InputError, audit, protect, read_table, write_report
from privgrain.audit.result import Status
from privgrain.release.data_sheet import data_sheet
from privgrain.release.draft import Draft
from privgrain.release.guarantee import Guarantee
from privgrain.release.intake import Intake
from privgrain.release.ledger import Ledger
from privgrain.release.method import Method
from privgrain.release.options import ReleaseOptions
from privgrain.release.page import release_page
from privgrain.release.qualifications import qualifications
from privgrain.report.handover import Handover
from privgrain.store.home import Home
from privgrain.store.records import Records
from privgrain.store.rows import AuditRow
from privgrain.synthesize.config import Config
from tests.people import people


def page_one(page):
    first = re.search('(?s)<section class="page-one">(.*?)</section>', page)[1]
    return " ".join(html.unescape(re.sub("<.*?>", " ", first)).split())


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    """A pass, without whatever chance gave it to warn of."""
    folder = tmp_path_factory.mktemp("plain")
    made = protect(
        people(1500), folder / "a.csv", config="gaussian_copula", holdout=True, seed=0, home=folder / "h"
    )
    attacks = tuple(replace(attack, figures={}) for attack in made.audit.attacks)
    assert made.passed
    # Charts take most of a page's time.
    useful = replace(made.usefulness, analyses=())
    return replace(made, audit=replace(made.audit, warnings=(), attacks=attacks), usefulness=useful)


def page_of(outcome, config="cart", qi=None, earlier=False, second_try=False, **options):
    intake = Intake.of(read_table(people(60)), "outcome", qi)
    method = Method.of(Config.parse(config), intake, intake.table.names, ())
    draft = Draft(outcome, second_try=second_try)
    found = qualifications(draft, method, intake, ReleaseOptions(outcome.release, **options), earlier)
    return release_page(
        replace(outcome, qualifications=found), method, Handover("a.csv", outcome.sha256), False
    )


def audited(outcome, **changes):
    return replace(outcome, audit=replace(outcome.audit, **changes))


def test_a_plain_pass_says_what_it_is_and_what_the_limit_means(plain):
    page = page_of(plain, qi=list(people()))
    first = page_one(page)
    assert 'class="verdict pass"' in page and "Before you sign" not in first
    order = [
        "Synthetic data",
        "Privacy: pass",
        "Usefulness:",
        "at most 20 more",
        "What to do",
        plain.sha256,
        "Signature",
    ]
    assert sorted(order, key=first.index) == order
    assert f"about {round(100 * plain.audit.risk)} in 100" in first


@pytest.mark.parametrize(
    ("verdict", "caveats", "shown"),
    [(Status.PASS, (), "pass"), (Status.PASS, ("Why.",), "qualified pass"), (Status.FAIL, ("Why.",), "fail")],
)
def test_the_stored_audit_shows_the_same_verdict_as_page_one(plain, tmp_path, verdict, caveats, shown):
    home = Home.open(tmp_path)
    outcome = replace(audited(plain, verdict=verdict), qualifications=caveats)
    Ledger.of_file(home, read_table(people(60))).record(outcome)
    (row,) = Records(home).all(AuditRow)
    assert (row.verdict, audit_metadata(row)["verdict"]) == (verdict, shown)
    assert re.search(f"<td>{shown}[,<]", write_report(home=home.path).path.read_text())


def test_a_pass_is_not_shown_as_a_plain_one_once_its_audit_is_lost(plain, tmp_path):
    home = Home.open(tmp_path)
    Ledger.of_file(home, read_table(people(60))).record(replace(plain, qualifications=("Why.",)))
    for record in Records(home).files(AuditRow):
        record.unlink()
    assert "<td>pass (qualifications not recorded)" in write_report(home=home.path).path.read_text()


def test_a_qualified_pass_is_never_a_green_one(plain):
    figures = {
        "picked_out": 0,
        "picked_out_by_chance": 1,
        "unusual_risk": 0.26,
        "unusual_low": 0,
        "unusual_high": 0.5,
    }
    attacks = tuple(replace(a, figures=figures) if a.name == "membership" else a for a in plain.audit.attacks)
    pages = {
        'know only "age", "sex". Someone': page_of(plain, qi="age,sex"),
        'guess only "hours"': page_of(plain, sensitive=("hours",)),
        "An earlier release": page_of(plain, earlier=True),
        "two chances": page_of(plain, second_try=True),
        "a chosen seed": page_of(plain, seed=0),
        "from fewer rows.": page_of(replace(plain, audited_file=False)),
        "12 of the 1,500 rows are real": page_of(replace(plain, kept_rows=12), "cart:replace=risky"),
        'unblurred in "outcome"': page_of(plain, "mondrian"),
        "raised to 0.5": page_of(audited(plain, max_risk=0.5)),
        "Only 900 people of 1,500": page_of(audited(plain, sizes=replace(plain.audit.sizes, attacked=900))),
        "Any warning.": page_of(audited(plain, warnings=("Any warning.",))),
        "measures 0.26, over the limit": page_of(audited(plain, attacks=attacks)),
    }
    for said, page in pages.items():
        assert said in page_one(page) and "Privacy: qualified pass" in page and "verdict pass" not in page
        assert "--" not in page_one(page)


def test_remedies_and_their_flags_come_after_page_one(plain):
    reason, advice = 'In "a. --b" it shows too much. Use --drop. It is bad.', "Leave out --config."
    allowed = 'By --allow, "id" may show record numbers. Whoever knows one finds the row.'
    failed = audited(plain, verdict=Status.FAIL, reasons=(reason,), warnings=(allowed,))
    page = page_of(replace(failed, advice=(advice,)))
    first = page_one(page)
    assert 'In "a. --b" it shows too much. It is bad.' in first and first.count("--") == 1
    assert '"id" may show record numbers. Whoever' in first and "Before you sign" not in first
    assert all(line in html.unescape(page) for line in (reason, allowed, advice))


@pytest.mark.parametrize(("risk", "said"), [(0.1, "So it may be over the"), (0.25, "That is over the limit")])
def test_a_figure_over_the_limit_is_called_so(plain, risk, said):
    attacks = tuple(replace(attack, risk=risk, high=0.3) for attack in plain.audit.attacks)
    assert said in page_one(page_of(audited(plain, verdict=Status.INCONCLUSIVE, attacks=attacks)))


def test_a_group_that_gives_its_secret_away_is_on_page_one(plain):
    def first(fewest, config):
        groups = replace(plain.audit.anonymity, k_anonymity=fewest, l_diversity=fewest)
        return page_one(page_of(audited(plain, anonymity=groups, anonymity_sensitive="hours"), config))

    assert all(part in first(1, "mondrian") for part in ("all have the same “hours”", "a single real person"))
    assert "does not cover" not in first(2, "mondrian") + first(1, "cart")


def test_the_data_sheet_agrees_with_page_one_and_owns_to_the_holdout(plain):
    def sheet(config, **changes):
        intake = Intake.of(read_table(people(60)), "outcome")
        method = Method.of(Config.parse(config), intake, intake.table.names, ())
        return data_sheet(replace(plain, **changes), method, Handover())

    qualified, unqualified = sheet("mondrian", qualifications=("Why.",)), sheet("cart", qualifications=())
    assert "audit: qualified pass" in qualified and "Why." not in qualified and "audit: pass" in unqualified
    assert "kept out" in qualified and "kept out" not in unqualified + sheet("mondrian", audited_file=False)
    assert "Regressions in general" in unqualified


def test_figures_of_groups_are_only_for_generalized_rows(plain):
    pages = page_of(plain, "mondrian"), page_of(replace(plain, kept_rows=9), "privatesmote"), page_of(plain)
    assert ["prosecutor risk" in page for page in pages] == [True, False, False]
    assert ["It is not synthetic" in pages[0], "Partly synthetic" in pages[1]] == [True, True]


@pytest.mark.parametrize("verdict", [Status.FAIL, Status.INCONCLUSIVE, None])
def test_a_guarantee_does_not_hide_an_audit_that_did_not_pass(plain, verdict):
    private = replace(plain, guarantee=Guarantee(8, 1e-9, (), (), (), (), 0, False, {"age": "as numbers"}))
    private = (
        audited(private, verdict=verdict, reasons=("Why.",)) if verdict else replace(private, audit=None)
    )
    page = page_of(private, "dp_marginals:epsilon=8")
    first = page_one(page)
    assert (
        f'class="verdict {verdict or "inconclusive"}"' in page and "conditional guarantee of ε = 8" in first
    )
    assert "2,981 times as likely" in first and "promises little" in first
    assert ("Do not hand it over" in first) == (verdict is Status.FAIL)


def test_under_a_guarantee_every_doubt_is_on_page_one(plain):
    figures = {"unusual_risk": 0.202, "unusual_low": 0, "unusual_high": 0.7}
    attacks = tuple(replace(a, status=Status.INCONCLUSIVE, figures=figures) for a in plain.audit.attacks)
    private = replace(plain, guarantee=Guarantee(1, 1e-9, (), (), (), (), 0, False))
    unsure = audited(private, verdict=Status.INCONCLUSIVE, reasons=("One.", "Two."), attacks=attacks)
    first = page_one(page_of(unsure, "dp_marginals"))
    assert all(part in first for part in ("Two.", "0.20, just over the limit", "1 in 1,000,000,000"))
    loose = replace(private, guarantee=replace(private.guarantee, epsilon=50))
    assert ["verdict pass" in page_of(one, "dp_marginals") for one in (private, loose)] == [True, False]


def test_no_release_is_not_taken_for_an_older_file(plain):
    nothing = replace(plain, config=None, release=None, audit=None, usefulness=None, fidelity=None)
    first = page_one(release_page(nothing, None, Handover("a.csv"), True))
    assert "nothing passed" in first and "an older one" in first and "Signature" not in first


def test_another_tools_release_is_signed_for_by_its_bytes(tmp_path):
    paths = [tmp_path / name for name in ("release.csv", "original.csv")]
    for seed, path in enumerate(paths):
        people(100, seed).to_csv(path, index=False)
    with pytest.raises(InputError, match="printed in the report"):
        audit(*paths, recipient="A school")
    audit(*paths, qi="age", recipient="A school", report=tmp_path / "a.html")
    first = page_one((tmp_path / "a.html").read_text())
    assert hashlib.sha256(paths[0].read_bytes()).hexdigest() in first
    assert all(part in first for part in ("A school", "Do not hand it over", "know only", "Signature"))
    assert audit(read_table(paths[0]), paths[1]).sha256 is None


@pytest.mark.parametrize("name", ["a.datasheet.html", "A.CSV", "other/../a.recipe.json"])
def test_no_two_outputs_share_a_file(tmp_path, name):
    with pytest.raises(InputError, match="another output"):
        ReleaseOptions(tmp_path / "a.csv", report=tmp_path / name)


def test_the_data_sheet_never_replaces_the_input(tmp_path):
    people().to_csv(source := tmp_path / "a.datasheet.html", index=False)
    with pytest.raises(InputError, match="is an input"):
        protect(source, tmp_path / "a.csv", config="cart")
