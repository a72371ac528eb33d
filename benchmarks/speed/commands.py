"""Whole commands, from a cold start."""

import sys
import tempfile
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd

from benchmarks.clock import ProcessorClock, timed_command
from benchmarks.speed.line import Line
from privgrain.seeds import generator

SMALL, LARGE = 50_000, 500_000


def help_screen(data: Path, results: Path) -> list[Line]:
    python = Path(sys.executable)
    pairs = [
        (timed_command("--help"), timed_command("-c", "import pandas", program=python)) for _ in range(7)
    ]
    ours, theirs = (median(clock.children_seconds for clock in clocks) for clocks in zip(*pairs, strict=True))
    return [Line("`privgrain --help`", ours, "importing pandas", theirs, 1)]


def scale(data: Path, results: Path) -> list[Line]:
    small, large = _commands(SMALL), _commands(LARGE)
    return [
        Line(
            f"`{name}` at {LARGE:,} rows",
            clock.children_seconds,
            f"itself at {SMALL:,}",
            small[name].children_seconds,
            12,
            f"{clock.children_gigabytes:.1f} GB",
        )
        for name, clock in large.items()
    ]


def population(rows: int, seed: int) -> pd.DataFrame:
    """Twelve related columns: whole numbers, fine numbers and categories. No public table here is so long."""
    mixing = generator(0, "mixing").normal(size=(12, 12))
    hidden = generator(seed, "population").normal(size=(rows, 12)) @ mixing / np.linalg.norm(mixing, axis=0)
    columns = {f"whole{i}": (45 + 12 * hidden[:, i]).round().astype(int) for i in range(3)}
    columns |= {f"fine{i}": np.exp(6 + hidden[:, i]).round(2) for i in range(3, 5)}
    for i, count in zip(range(5, 11), (2, 3, 5, 8, 14, 40), strict=True):
        names = np.array([f"{chr(97 + n // 26)}{chr(97 + n % 26)}x" for n in range(count)])
        columns[f"category{i}"] = names[np.digitize(hidden[:, i], np.linspace(-2, 2, count + 1)[1:-1])]
    return pd.DataFrame(columns | {"outcome": np.where(hidden[:, 11] > 0.5, "yes", "no")})


def _commands(rows: int) -> dict[str, ProcessorClock]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        table, fresh, control = (folder / f"{part}.csv" for part in ("table", "fresh", "control"))
        for seed, (path, count) in enumerate({table: rows, fresh: rows, control: rows // 4}.items()):
            population(count, seed).to_csv(path, index=False)
        model, target = folder / "model.json", ["--target", "outcome"]
        release = ["--config", "cart", "--out", folder / "release.csv", "--home", folder / "home"]
        return {
            "train": timed_command("train", table, *target, "--out", model),
            "predict": timed_command("predict", model, fresh, "--out", folder / "predictions.csv"),
            "audit": timed_command("audit", fresh, "--original", table, "--control", control, codes=(0, 1)),
            "protect --config cart": timed_command("protect", table, *target, *release, codes=(0, 1)),
        }
