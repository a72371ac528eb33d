"""The package that docs/plugins.md shows."""

import re
import tomllib

from tests.docs.examples import ROOT


def write_package(folder):
    folder.mkdir()
    page = (ROOT / "docs/plugins.md").read_text()
    for name, text in re.findall(r"`(\S+)`:\n\n```\w+\n(.*?)```", page, re.S):
        (folder / name).write_text(text)
    return folder


def as_installed(folder, **more):
    """Put the folder on the path, and Python finds the package. `more` adds entry points, by group."""
    groups = tomllib.loads((write_package(folder) / "pyproject.toml").read_text())["project"]["entry-points"]
    about = folder / "my_parts-1.dist-info"
    about.mkdir()
    (about / "METADATA").write_text("Metadata-Version: 2.1\nName: my-parts\nVersion: 1\n")
    lines = []
    for group, entries in groups.items():
        entries |= more.get(group.removeprefix("privgrain."), {})
        lines += [f"[{group}]", *(f"{name} = {place}" for name, place in entries.items())]
    (about / "entry_points.txt").write_text("\n".join(lines))
    return folder
