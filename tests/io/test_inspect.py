import json
import os
import subprocess
import sys

from tests.io.helpers import saved

TEXT = "email;age;job\na@example.org;31;nurse\nb@example.org;[40, 50[;*\nc@example.org;*;\x1b[31mcook\n"


def test_json_then_a_corrected_schema(tmp_path, cli):
    path, schema = saved(tmp_path, TEXT), tmp_path / "schema.toml"
    done = cli("inspect", path, "--json", "--write-schema", schema)
    result = json.loads(done.stdout)
    keys = ("name", "kind", "original", "generalized", "missing")
    assert result["rows"] == 3
    assert [tuple(column[key] for key in keys) for column in result["columns"]] == [
        ("email", "identifier", 3, 0, 0),
        ("age", "number", 1, 1, 1),
        ("job", "category", 2, 0, 1),
    ]
    assert '"email" taken for identifiers' in done.stderr
    assert "example.org" not in done.stdout + done.stderr

    schema.write_text(schema.read_text().replace('"identifier"', '"category"'))
    shown = cli("inspect", path, "--schema", schema, env=os.environ | {"PYTHONIOENCODING": "ascii"}).stdout
    assert "a@example.org" in shown
    assert "[40, 50[ \\u2192 [40, 50)" in shown
    assert "\x1b" not in shown


def test_a_flag_reaches_the_reader_and_bad_input_exits_2(tmp_path, cli):
    assert "--max-rows" in cli("inspect", saved(tmp_path, TEXT), "--max-rows", 2, code=2).stderr


def test_the_command_line_loads_no_heavy_library():
    check = (
        "import sys, dagster_project.cli; print({'pandas', 'numpy', 'pyarrow', 'dagster'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", check], capture_output=True, text=True).stdout == "set()\n"
