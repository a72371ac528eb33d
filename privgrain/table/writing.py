"""Tables as files for people."""

from pathlib import Path

from privgrain.files import replacing
from privgrain.table.table import Table


def write_table(table: Table, path: str | Path) -> None:
    with replacing(Path(path)) as scratch:
        table.to_frame().to_csv(scratch, index=False)
