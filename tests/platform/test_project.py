import subprocess
import sys
from pathlib import Path

from dagster_project.definitions import definitions
from privgrain.learn.methods import METHODS

ROOT = Path(__file__).parents[2]


def test_imports_run_one_way():
    done = subprocess.run(
        [Path(sys.executable).with_name("lint-imports"), "--no-cache"],
        cwd=ROOT,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout


def test_help_imports_no_heavy_library():
    script = "import sys, dagster_project.cli; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert not {"numpy", "pandas", "dagster", "xgboost", "openai"} & set(loaded.split())


def test_asset_keys_are_a_contract_and_each_asset_is_documented():
    specs = {spec.key.to_user_string(): spec for spec in definitions.resolve_all_asset_specs()}
    by_method = {f"{stage}_{name}" for stage in ("prepared", "model") for name in METHODS}
    assert (
        specs.keys()
        >= {"source_table", "hierarchies", "anonymized_table", "metrics", "privacy_metrics"} | by_method
    )
    assert all(spec.description and spec.code_version for spec in specs.values())
