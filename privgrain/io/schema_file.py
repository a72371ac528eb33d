"""The schema as a small TOML file for the user to correct."""

import tomllib
from pathlib import Path
from typing import Any

import tomli_w

from privgrain.errors import InputError, listing
from privgrain.files import replacing
from privgrain.io import constraints_file
from privgrain.io.cells.missing import is_missing_number
from privgrain.io.schema import ColumnSchema, Schema
from privgrain.io.sources.decoding import as_utf8
from privgrain.io.sources.raw import clean
from privgrain.notes import warn
from privgrain.table.codebook import missing_code
from privgrain.table.constraints import Constraints
from privgrain.table.sets import Missing
from privgrain.table.style import Kind

FORMAT_VERSION = 2

_GUIDE = """\
# Correct what is wrong, then pass this file to any command with --schema. A column can have:
#   kind         number, category, date, text or identifier. The last two are never learned from or released.
#   missing      further labels that mean "not known", such as ["-99"]
#   values       labels that are plain categories, though they look missing or like a set, such as ["NA"]
#   decimal      "." or ","
#   day_first    true or false, for dates like 01/02/2024
#   upper_bound  "included" or "excluded", for ranges like 30-40
#   time_format  how a number that is a time of day or a duration is written, such as "%H:%M" or "%M:%S"
"""
_CHOICES: dict[str, tuple[Any, ...]] = {
    "kind": tuple(kind.value for kind in Kind),
    "decimal": (".", ","),
    "day_first": (True, False),
    "upper_bound": ("included", "excluded"),
}
_LISTS = ("missing", "values")


def save_schema(schema: Schema, path: Path) -> None:
    facts, columns = schema.facts or Constraints(), {c.name: _settings(c) for c in schema.columns}
    for name in columns.keys() & facts.domains.keys():
        columns[name] |= constraints_file.domain_settings(facts.domains[name])
    rules = {} if facts.rules is None else {"rules": list(map(constraints_file.rule_settings, facts.rules))}
    document = {"format_version": FORMAT_VERSION, **rules, "columns": columns}
    with replacing(path) as scratch:
        scratch.write_text(_GUIDE + constraints_file.GUIDE + tomli_w.dumps(document), encoding="utf-8")


def load_schema(path: Path) -> Schema:
    remedy = "Write a new one with `privgrain inspect FILE --write-schema SCHEMA`, and edit that."
    try:
        text, guesses = as_utf8(path.read_bytes(), str(path))
        document = tomllib.loads(text.decode())
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Check the path given to --schema.") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not a schema file: {error}. {remedy}") from None
    # --encoding is not applied to a schema file, so the remedy differs from a table's.
    warn([guess.replace("give --encoding", "save it as UTF-8") for guess in guesses])
    version = document.get("format_version", FORMAT_VERSION)
    columns = document.get("columns", {} if "rules" in document else None)
    if version not in range(1, FORMAT_VERSION + 1):
        raise InputError(f"{path} has format {version}, and this privgrain reads {FORMAT_VERSION}. {remedy}")
    if not isinstance(columns, dict) or not all(isinstance(settings, dict) for settings in columns.values()):
        raise InputError(f"{path} has no rules, and no sections like [columns.age]. {remedy}")
    read = tuple(_column(name, settings, path) for name, settings in columns.items())
    return Schema(read, facts=constraints_file.read_facts(document, path))


def _settings(column: ColumnSchema) -> dict[str, Any]:
    gaps = [s.label for s in column.sets if isinstance(s, Missing) and not missing_code(s)]
    missing = [label for label in gaps if not is_missing_number(label)]
    settings = {
        "kind": column.kind.value,
        "missing": missing or None,
        "values": [value for value in column.values if value.lower() not in ("true", "false")] or None,
        "decimal": column.decimal,
        "day_first": column.day_first,
        "time_format": column.time_format,
    }
    return {key: value for key, value in settings.items() if value is not None}


def _column(name: str, settings: dict[str, Any], path: Path) -> ColumnSchema:
    place = f'{path}, column "{name}"'
    for key, value in ({"kind": None} | settings).items():
        if key in (*constraints_file.DOMAIN_SETTINGS, "time_format"):
            continue
        if key in _LISTS:
            if not isinstance(value, list):
                raise InputError(f'{place}: write {key} as a list, such as {key} = ["NA"].')
        elif key not in _CHOICES:
            known = [*_CHOICES, *_LISTS, "time_format", *constraints_file.DOMAIN_SETTINGS]
            raise InputError(f'{place}: "{key}" is no setting. Use {listing(known)}.')
        elif value not in _CHOICES[key]:
            raise InputError(
                f"{place}: set {key} to one of {listing(str(x).lower() for x in _CHOICES[key])}."
            )
    upper_bound = settings.get("upper_bound")
    return ColumnSchema(
        clean(name),
        Kind(settings["kind"]),
        values=tuple(clean(str(label)) for label in settings.get("values", ())),
        missing=tuple(clean(str(label)) for label in settings.get("missing", ())),
        decimal=settings.get("decimal"),
        day_first=settings.get("day_first"),
        time_format=settings.get("time_format"),
        upper_excluded=upper_bound and upper_bound == "excluded",
    )
