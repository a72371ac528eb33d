"""Small versioned JSON files in the home."""

import json
from pathlib import Path
from typing import Any, TypeVar

from privgrain.errors import DamagedFile, InputError
from privgrain.files import replacing
from privgrain.io.plain import converter

T = TypeVar("T")


def write_document(path: Path, content: object, declared: Any = None, version: int = 1) -> None:
    """Each kind of document has its own `version`, which its module raises when the format changes."""
    document = {"format_version": version, "content": converter.unstructure(content, declared)}
    with replacing(path) as scratch:
        scratch.write_text(json.dumps(document, separators=(",", ":")), encoding="utf-8")


def read_document(path: Path, declared: type[T], version: int = 1) -> T:
    """A document of that `version` or an older one. Fields that it lacks take their defaults."""
    try:
        document = json.loads(path.read_bytes())
        written, content = int(document["format_version"]), document["content"]
    except (ValueError, KeyError, TypeError):
        raise DamagedFile.at(path) from None
    if written > version:
        raise InputError(f"{path} was written by a newer privgrain. Upgrade to read it.")
    return converter.structure(content, declared)
