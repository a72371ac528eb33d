"""The names under which a home stores anything."""

from privgrain.errors import InputError, listing
from privgrain.store.home import Home
from privgrain.store.rows import ALL_DATASETS


def stored_names(home: Home) -> list[str]:
    """Registered datasets, and as `@NAME` the files that `protect` was given."""
    folders = [*home.datasets.glob("[!.]*/"), *home.records.glob("*/*/")]
    return sorted({folder.name for folder in folders} - {ALL_DATASETS})


def require_stored(home: Home, name: str) -> None:
    if name not in (names := stored_names(home)):
        raise InputError(f'The home {home.path} has no dataset "{name}" (it has {listing(names) or "none"}).')
