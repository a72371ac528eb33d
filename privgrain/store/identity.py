"""Which recorded releases are of a table, however it was named, saved or cut down for them."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from privgrain.errors import DamagedFile
from privgrain.io.digest import digest, fingerprint
from privgrain.seeds import generator
from privgrain.store.documents import read_document, write_document
from privgrain.store.home import Home
from privgrain.store.records import Records
from privgrain.store.rows import ReleaseRow
from privgrain.store.tables import load_table
from privgrain.table.column import Column
from privgrain.table.style import Kind
from privgrain.table.table import Table, concat_tables

_FILE = "identity.json"
# The first release made classes of a target with no more numbers than this.
_MOST_NUMBERED_CLASSES = 12


@dataclass(frozen=True)
class Identity:
    fingerprint: str
    """Of the table as it was read, before any row or column was left out."""
    bare_fingerprint: str
    """The same without identifiers and free text, which no release has."""
    versions: tuple[str, ...]
    """The data versions of the releases that were found to be of it, by their rows or their digests."""

    @classmethod
    def of(cls, home: Home, table: Table, target: str | None = None) -> "Identity":
        """Identify a table. `target` names a column that was read as labels, and perhaps moved to the end."""
        known = cls(fingerprint(table), fingerprint(_bare(table)), ())
        others = [row for row in Records(home).all(ReleaseRow) if not known.recognizes(row)]
        versions = {
            version
            for name, version in {(row.dataset, row.data_version) for row in others}
            if (held := _held_rows(home.version_folder(name, version))) and _same_rows(held, table)
        }
        if first := [row for row in others if row.fingerprint is None and row.dataset.startswith("@")]:
            digests = set(map(digest, _as_first_digested(table, target, {row.rows for row in first})))
            versions |= digests & {row.data_version for row in first}
        return replace(known, versions=tuple(sorted(versions)))

    @classmethod
    def of_dataset(cls, home: Home, name: str, version: str) -> "Identity":
        """Identify a dataset by the whole file as it was registered, and by the part that the home holds."""
        folder = home.version_folder(name, version)
        stored = load_table(folder / "source.parquet")[0]
        now = cls.of(home, stored, stored.names[-1])
        then = read_document(folder / _FILE, cls) if (folder / _FILE).exists() else now
        return replace(then, versions=(version, *then.versions, *now.versions))

    def save(self, folder: Path) -> None:
        write_document(folder / _FILE, self)

    def recognizes(self, release: ReleaseRow) -> bool:
        theirs = {release.fingerprint, release.bare_fingerprint}
        return release.data_version in self.versions or bool(
            theirs & {self.fingerprint, self.bare_fingerprint}
        )


def _bare(table: Table) -> Table:
    return table.with_columns([column for column in table if column.kind.learnable] or table)


def _held_rows(folder: Path) -> Table | None:
    """The rows that a release was made from, if the home has them. Damage is for `status` to report."""
    with suppress(DamagedFile, FileNotFoundError):
        for evidence in folder.glob("evidence/*") if folder.parent.name.startswith("@") else ():
            return concat_tables([load_table(evidence / f"{n}.parquet")[0] for n in ("original", "control")])
        return load_table(folder / "source.parquet")[0]
    return None


def _same_rows(held: Table, table: Table) -> bool:
    """Whether they agree in every column that both have. A dataset's last column is its target."""
    names = [name for name in held.names if name in table]
    if len(names) < 2 or 2 * len(names) <= min(len(held.columns), len(table.columns)):
        return False
    wanted = fingerprint(held.select(names))
    for people in _people(table, {len(held)}):
        for rows in (people, people.take(people[names[-1]].is_exact)):
            if len(rows) == len(held) and fingerprint(rows.select(names)) == wanted:
                return True
    return False


def _people(table: Table, counts: Collection[int]) -> Iterator[Table]:
    """The table, and the rows that the first release kept for each column that `--person` may have named."""
    yield table
    for column in table:
        named = column.kind is Kind.IDENTIFIER or column.entry_count in counts
        if named and column.entry_count < len(table):
            shuffled = generator(0, "one row each").permutation(len(table))
            firsts = np.unique(column.codes[shuffled], return_index=True)[1]
            yield table.take(np.sort(shuffled[firsts])).drop([column.name])


def _as_first_digested(table: Table, target: str | None, counts: Collection[int]) -> Iterator[Table]:
    """Each form of the table whose digest the first release may have recorded.

    Its command took the table as read. Its function took one row a person, without identifiers and free
    text, and with a target of few numbers as classes.
    """
    for read in [table] if target is None else _as_read(table, target):
        yield read
        for people in map(_bare, _people(read, counts)):
            yield people
            for column in people:
                if column.kind is Kind.NUMBER and len(column.values) <= _MOST_NUMBERED_CLASSES:
                    labels = column.style.spell(column.kind, column.values).to_pylist()
                    classes = Column.build(column.name, Kind.CATEGORY, labels, column.sets, column.codes)
                    yield people.with_columns(classes if c is column else c for c in people)


def _as_read(table: Table, target: str) -> Iterator[Table]:
    """The table as it may be read with no target. A target that comes last may have been anywhere."""
    column, rest, at = table[target], table.drop([target]).columns, table.names.index(target)
    forms = [column]
    if not column.kind.ordered:
        numbers = pd.to_numeric(column.values.to_numpy(object), errors="coerce")
        if not np.isnan(numbers).any():
            forms.append(Column.build(target, Kind.NUMBER, numbers, column.sets, column.codes, column.style))
    for place in range(at + 1) if at == len(rest) else [at]:
        yield from (table.with_columns([*rest[:place], form, *rest[place:]]) for form in forms)
