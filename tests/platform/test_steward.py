"""The steps of "In the Dagster UI" in docs/data-steward.md, in a real browser."""

import hashlib
import re
from contextlib import suppress

import dagster as dg
import pytest

from dagster_project.instance import open_instance
from privgrain import query
from privgrain.store.home import Home
from tests.people import people
from tests.processes import stop_sensors, ui, wait_until

pytestmark = pytest.mark.full

EDITOR = "document.querySelector('.CodeMirror').CodeMirror"


def fill_in(page, **fields):
    """Each field must be in the form already, and blank."""
    page.locator(".CodeMirror-code").get_by_text("drop").wait_for()
    form = page.evaluate(f"{EDITOR}.getValue()")
    for name, value in fields.items():
        form, found = re.subn(rf"(?m)^( +{name}:) (''|\"\")$", rf"\1 {value}", form)
        assert found == 1, name
    # The editor hands its text over a moment later, and until then the blank form would be launched.
    with page.expect_response(lambda reply: f"{name}: {value}" in (reply.request.post_data or "")):
        page.evaluate(f"form => {EDITOR}.setValue(form)", form)
    page.get_by_text("No errors").wait_for()


def open_form(page, address, partition):
    """Now and then Dagster's list of partitions does not appear. A user would load the page again."""
    from playwright.sync_api import TimeoutError

    def opened():
        page.goto(address)
        page.get_by_role("button", name="Materialize").first.click()
        page.get_by_placeholder("Partition").click()
        with suppress(TimeoutError):
            page.get_by_role("menuitem", name=partition).click(timeout=30_000)
            return True

    wait_until(opened, seconds=120)


def test_from_a_file_to_a_report_to_sign(page, tmp_path):
    home = Home.open()
    people(3000).to_csv(tmp_path / "patients.csv", index=False)
    with ui(home.path, tmp_path) as address, open_instance(home) as instance:

        def launched(button):
            before = {run.run_id for run in instance.get_runs()}
            button.click()
            clicked = dg.RunsFilter(tags={"dagster/from_ui": "true"})
            (run,) = wait_until(
                lambda: [r for r in instance.get_runs(clicked) if r.is_finished and r.run_id not in before]
            )
            return run

        stop_sensors(address, "follow_datasets")
        page.goto(f"{address}/locations/privgrain/jobs/add_dataset/playground")
        fill_in(page, file="patients.csv", target="outcome")
        assert launched(page.get_by_role("button", name="Launch Run")).is_success

        page.goto(f"{address}/locations/privgrain/jobs/make_release")
        page.get_by_role("button", name="Materialize all").click()
        page.get_by_role("dialog").get_by_text("Select a partition or create one").click()
        page.get_by_role("menuitem", name="patients").click()
        page.get_by_role("dialog").get_by_text("Launch runs to materialize").click()
        assert launched(page.get_by_role("button", name="Launch 1 run")).is_failure
        assert query("FROM audits").empty

        open_form(page, f"{address}/assets/release", "patients")
        fill_in(
            page, confirm="patients", out="release.csv", config="gaussian_copula", purpose="Teaching", seed=0
        )
        run = launched(page.get_by_role("dialog").get_by_role("button", name="Materialize"))
        assert run.is_success

        page.goto(f"{address}/assets/release")
        assert "pass" in page.get_by_role("row", name="verdict").inner_text()
        with page.context.expect_page() as opened:
            page.get_by_role("row", name="open_report").get_by_role("link", name="http://127.0.0.1").click()
        opened.value.get_by_text("Teaching").wait_for()
        assert hashlib.sha256((tmp_path / "release.csv").read_bytes()).hexdigest() in opened.value.content()

        page.goto(f"{address}/runs/{run.run_id}")
        assert launched(page.get_by_role("button", name="Re-execute all")).is_failure
        assert query("SELECT verdict FROM releases")["verdict"].tolist() == ["pass"]
