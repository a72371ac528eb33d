"""Labels in a release's SPSS, Stata or SAS file. They can say anything, whatever its cells say."""

from dataclasses import replace

import numpy as np

from privgrain.errors import listing
from privgrain.io.codebooks import FEWEST_LABELLED, common_entries
from privgrain.table.column import Codes, Column
from privgrain.table.constraints import OTHER
from privgrain.table.sets import Unexplained
from privgrain.table.style import Kind
from privgrain.table.table import Table


def with_labels_unread(release: Table, real: Table, person: str | None) -> Table:
    """The release, with the labels that the `real` table does not vouch for among what it holds unread."""
    persons, found = real.persons if person is None else real[person].codes, []
    # A column of another name may be matched by its values later, so nothing vouches for its labels.
    nothing = Column.exact("", Kind.NUMBER, np.full(len(real), np.nan))
    originals = {column.name: column for column in real}
    pairs = [(column, originals.get(column.name, nothing)) for column in release if column.codebook]
    if names := [released.name for released, original in pairs if _rare_labels(released, original, persons)]:
        few = f"that nobody in the original holds, or under {FEWEST_LABELLED} people"
        found.append(f"value labels {few}, in {listing(names)}")
    if names := [released.name for released, original in pairs if _has_new_title(released, original)]:
        found.append(f"variable labels that the original lacks, on {listing(names)}")
    return replace(release, unread=(*release.unread, *found))


def _rare_labels(released: Column, original: Column, persons: Codes) -> set[str]:
    common = common_entries(original, persons)
    allowed = {*common, OTHER, *(s.label for s in released.sets if not isinstance(s, Unexplained))}
    if original.codebook:
        allowed |= {label for _, label in original.codebook.showing(common).values}
    return {label for _, label in released.codebook.values} - allowed if released.codebook else set()


def _has_new_title(released: Column, original: Column) -> bool:
    """A format may have cut it short."""
    title = released.codebook.label if released.codebook else ""
    known = (original.name, original.codebook.label if original.codebook else "")
    return not any(text.startswith(title) for text in known)
