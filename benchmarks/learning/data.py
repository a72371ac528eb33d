"""The tables of a data folder."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from privgrain.io.reading import read_table
from privgrain.learn.target import Labelled


@dataclass(frozen=True)
class Source:
    name: str
    file: Path
    hierarchies: Path | None
    named_target: str | None = None

    @property
    def target(self) -> str:
        return self.named_target or str(pd.read_csv(self.file, nrows=0).columns[-1])

    def load(self) -> Labelled:
        return Labelled.of(
            read_table(self.file, target=self.target, hierarchies=self.hierarchies), self.target
        )


def sources(data: Path, part: str) -> dict[str, Source]:
    if part == "study":
        found = [Source(f.parent.name, f, f.parent / "hierarchies") for f in data.glob("study/*/data.csv*")]
    elif part == "people" and (index := data / "people/index.csv").exists():
        found = [
            Source(r["name"], index.parent / r["file"], None, r["target"])
            for _, r in pd.read_csv(index).iterrows()
        ]
    else:
        found = [
            Source(f.name.split(".")[0], f, None) for f in data.glob(f"{part}/*.csv*") if f.stem != "index"
        ]
    if not found:
        raise SystemExit(f"{data / part} holds no tables. See `python -m benchmarks.learning --help`.")
    return {source.name: source for source in sorted(found, key=lambda source: source.name)}
