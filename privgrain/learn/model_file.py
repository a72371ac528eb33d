"""Model files: one JSON document with XGBoost's own JSON inside it. Loading one runs no stored code."""

import json
from dataclasses import fields
from pathlib import Path
from typing import Any, get_type_hints

from cattrs import BaseValidationError
from xgboost.core import XGBoostError

from privgrain.errors import InputError
from privgrain.files import FilePath, replacing
from privgrain.io.plain import converter
from privgrain.io.stored_names import stored_name
from privgrain.learn.methods import MethodChoice
from privgrain.learn.model import Model

FORMAT = "privgrain-model"
FORMAT_VERSION = 4


def save_model(model: Model, path: Path) -> None:
    document: dict[str, Any] = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "method": str(model.method),
    }
    for name, declared in _part_types(model.method).items():
        document[stored_name(Model, name)] = converter.unstructure(getattr(model, name), declared)
    with replacing(path) as scratch:
        scratch.write_text(json.dumps(document, separators=(",", ":")), encoding="utf-8")


def load_model(path: FilePath) -> Model:
    """Read a model file. No code that is stored in it can run.

    Parameters
    ----------
    path : path
        A file that `train` or a study wrote.

    Examples
    --------
    >>> _ = privgrain.train(privgrain.example_table().head(300), "saw_doctor", method="none", out="m.json")
    >>> privgrain.load_model("m.json")
    <Model of "saw_doctor" by none, on 13 columns>
    """
    document = _read_document(Path(path))
    # A method that is not installed is named as such, and not taken for damage.
    method = MethodChoice.parse(str(document.get("method")))
    try:
        parts = {
            name: converter.structure(document[stored_name(Model, name)], kind)
            for name, kind in _part_types(method).items()
            if stored_name(Model, name) in document
        }
        return Model(method=method, **parts)
    except (KeyError, TypeError, ValueError, AttributeError, BaseValidationError, XGBoostError):
        raise InputError(f"{path} is a damaged model file. Get another copy, or train it again.") from None


def _part_types(method: MethodChoice) -> dict[str, Any]:
    """The type of each stored part. It comes from the registry, so a file cannot choose what is made."""
    types = get_type_hints(Model) | {
        "preparation": method.method.preparation,
        "learner": method.method.learner,
    }
    return {field.name: types[field.name] for field in fields(Model) if field.name != "method"}


def _read_document(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise InputError(f"There is no model file {path}. Make one with `privgrain train`.")
    try:
        with path.open("rb") as file:
            document = json.loads(b"{" + file.read()) if file.read(1) == b"{" else {}
    except (ValueError, RecursionError):
        document = {}
    if document.get("format") != FORMAT or not isinstance(document.get("format_version"), int):
        raise InputError(f"{path} is not a whole privgrain model file. Make one with `privgrain train`.")
    if document["format_version"] > FORMAT_VERSION:
        raise InputError(
            f"{path} has model format {document['format_version']}, and this privgrain reads up to "
            f"{FORMAT_VERSION}. Upgrade privgrain."
        )
    return document
