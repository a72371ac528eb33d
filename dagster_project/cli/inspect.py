"""`privgrain inspect`."""

import json
from pathlib import Path
from typing import Annotated

import typer

import privgrain
from dagster_project.cli.options import FileArgument, HierarchiesOption, JsonOption
from dagster_project.cli.output import note, print_table, say
from dagster_project.cli.reading import Reading, with_reader


@with_reader
def inspect(
    reading: Reading,
    file: FileArgument,
    target: Annotated[str | None, typer.Option("--target", help="A column to read as class labels.")] = None,
    hierarchies: HierarchiesOption = None,
    write_schema: Annotated[
        Path | None,
        typer.Option("--write-schema", "--out", help="Write a schema file to correct and pass to --schema."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Show how a table is understood: each column's kind and cells, and the rules that its rows obey."""
    found = privgrain.inspect_table(
        file, target=target, write_schema=write_schema, hierarchies=hierarchies, **reading
    )
    if write_schema:
        note(f"Wrote {write_schema}. Correct it, and pass it to any command with --schema.")
    if as_json:
        say(json.dumps(found.to_dict()))
        return
    say(f"{found.rows:,} rows, {len(found.columns):,} columns\n")
    print_table(
        ("column", "kind", "original", "generalized", "missing", "distinct", "examples"),
        (
            (c.name, c.kind, c.original, c.generalized, c.missing, c.distinct, "; ".join(c.examples))
            for c in found.columns
        ),
    )
    if found.rules:
        say("\nRules that every release will obey:\n" + "\n".join(f"  {rule}" for rule in found.rules))
    if not write_schema:
        note("To correct a column or a rule, write a schema file with --write-schema FILE.")
