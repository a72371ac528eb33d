"""Small versioned JSON files in the home."""

import json
from pathlib import Path
from typing import Any, TypeVar

from privgrain.errors import DamagedFile, InputError
from privgrain.files import replacing
from privgrain.table.plain import converter

FORMAT_VERSION = 1

T = TypeVar("T")


def write_document(path: Path, content: object, declared: Any = None) -> None:
    document = {"format_version": FORMAT_VERSION, "content": converter.unstructure(content, declared)}
    with replacing(path) as scratch:
        scratch.write_text(json.dumps(document, separators=(",", ":")), encoding="utf-8")


def read_document(path: Path, declared: type[T]) -> T:
    try:
        document = json.loads(path.read_bytes())
        version, content = int(document["format_version"]), document["content"]
    except (ValueError, KeyError, TypeError):
        raise DamagedFile.at(path) from None
    if version > FORMAT_VERSION:
        raise InputError(f"{path} was written by a newer privgrain. Upgrade to read it.")
    return converter.structure(content, declared)
