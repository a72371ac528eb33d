"""`privgrain inspect`."""

import io
import json
import sys
from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated

import typer

from dagster_project.cli.options import HierarchiesOption, JsonOption
from dagster_project.cli.output import note, print_table, say
from dagster_project.cli.reading import Reader, with_reader
from privgrain.errors import listing
from privgrain.files import check_output


@with_reader
def inspect(
    reader: Reader,
    file: Annotated[Path, typer.Argument(help="A CSV, Excel, Parquet or ARFF file.")],
    target: Annotated[str | None, typer.Option("--target", help="A column to read as class labels.")] = None,
    hierarchies: HierarchiesOption = None,
    write_schema: Annotated[
        Path | None,
        typer.Option("--write-schema", "--out", help="Write a schema file to correct and pass to --schema."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Show how a table is understood: each column's kind and cells, and the rules that its rows obey."""
    from privgrain.audit.identifiers.identities import DECLARE, Identities
    from privgrain.io.constraints_file import rule_settings
    from privgrain.io.schema import Schema
    from privgrain.io.schema_file import save_schema
    from privgrain.io.summary import summarize
    from privgrain.synthesize.rules.finding import find_rules

    if write_schema:
        check_output(write_schema, file, hierarchies, reader.schema)
    table = reader.read(file, target, hierarchies=hierarchies)
    columns = [summarize(column) for column in table]
    rules = find_rules(table) if table.facts.rules is None else table.facts.rules
    identities = Identities.of(table)
    note(*identities.notes(table.source, DECLARE), *identities.doubts(DECLARE))
    if write_schema:
        # A declared kind settles the question, which only the user may do.
        schema = Schema.of(table.drop(identities.columns))
        save_schema(replace(schema, facts=replace(table.facts, rules=rules)), write_schema)
        note(f"Wrote {write_schema}. Correct it, and pass it to any command with --schema.")
        if identities.columns:
            note(
                f"It leaves out {listing(identities.columns)}. Add each with its kind, to settle what it is."
            )
    if as_json:
        found = {"columns": list(map(asdict, columns)), "rules": list(map(rule_settings, rules))}
        say(json.dumps({"rows": len(table), **found, "may_identify": identities.columns}))
        return
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Examples may hold characters that the terminal's encoding lacks.
        sys.stdout.reconfigure(errors="backslashreplace")
    say(f"{len(table):,} rows, {len(columns):,} columns\n")
    print_table(
        ("column", "kind", "original", "generalized", "missing", "distinct", "examples"),
        (
            (c.name, c.kind, c.original, c.generalized, c.missing, c.distinct, "; ".join(c.examples))
            for c in columns
        ),
    )
    if rules:
        say("\nRules that every release will obey:\n" + "\n".join(f"  {rule}" for rule in rules))
    if not write_schema:
        note("To correct a column or a rule, write a schema file with --write-schema FILE.")
