"""k-anonymity and its relatives, read in two ways.

The classical reading compares released rows with each other, as text. It rates a table blurred cell by
cell as riskier than its original, because blurring makes equal rows differ. The set-aware reading holds
each released row against the real people, and asks who it could be.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from privgrain.audit.align.aligned_column import AlignedColumn, align
from privgrain.audit.align.compatibility import CompatibleCounts, count_compatible
from privgrain.errors import InputError
from privgrain.table.column import Codes, Column
from privgrain.table.row_keys import row_keys
from privgrain.table.sets import Floats
from privgrain.table.table import Table

SENSITIVE_CLASSES = 32


@dataclass(frozen=True)
class ClassicalAnonymity:
    """A class is a group of rows that read the same. l and t are None without a sensitive column."""

    k_anonymity: int
    marketer_risk: float
    """Classes divided by rows."""
    prosecutor_risk: float
    unique_share: float
    l_diversity: int | None = None
    t_closeness: float | None = None


@dataclass(frozen=True)
class SetAwareAnonymity:
    """A released row's group is the real people who fit it. k, l and t are None if nobody fits any row."""

    k_anonymity: int | None
    """The size of the smallest group."""
    marketer_risk: float
    """The mean of people's risks."""
    prosecutor_risk: float
    """The highest of people's risks, which is 1/k."""
    unique_share: float
    """The share of people who are alone in some group."""
    l_diversity: int | None
    """The fewest distinct sensitive values in a group."""
    t_closeness: float | None
    """The greatest distance between a group's sensitive values and everybody's."""
    mean_l_diversity: float | None
    mean_t_closeness: float | None
    """Means over the groups. k, l and t are set by the one worst row, so they barely move with blurring."""
    classical: ClassicalAnonymity


def classical_anonymity(table: Table, *, sensitive: Column | None = None) -> ClassicalAnonymity:
    """Every column is a quasi-identifier, and labels and missing marks count as ordinary values."""
    _require_rows(table)
    keys = row_keys((column.codes for column in table), len(table))
    sizes = np.bincount(keys)
    diversity = closeness = None
    if sensitive is not None:
        classes = _sensitive_classes(sensitive, table)
        counts = sparse.coo_array((np.ones(len(keys), dtype=np.int32), (keys, classes))).toarray()
        diversities, distances = _diversity_and_closeness(counts, classes, sensitive)
        diversity, closeness = int(diversities.min()), float(distances.max())
    smallest = int(sizes.min())
    unique_share = float(np.sum(sizes == 1) / len(keys))
    return ClassicalAnonymity(
        smallest, len(sizes) / len(keys), 1 / smallest, unique_share, diversity, closeness
    )


def set_aware_anonymity(
    release: Table,
    original: Table,
    *,
    sensitive: Column | None = None,
    released_sensitive: Column | None = None,
    persons: Codes | None = None,
    seed: int = 0,
) -> SetAwareAnonymity:
    """Hold every released row against every row of the original, on the columns that they share.

    A person *fits* a released row when each of its cells allows their true value, and the people who fit
    a row are its *group*. A person's risk is 1 over the size of the smallest group that they are in, or 0
    if they fit no row. Groups are made of real people, never of released rows, so added rows cannot pad
    them. Row order plays no part. On an exact copy, the figures equal the classical ones.

    `sensitive` and `persons` have one cell per row of the original. l and t are taken over the true
    sensitive values of each group; more than 32 values are first merged into 32 classes, which can only
    lower l. The classical l and t use `released_sensitive`, one cell per released row. Left out, it is
    `sensitive`, if the two tables are of one length: the release is then taken to be in the same order.

    Nothing is sampled, so `seed` changes no figure.
    """
    alignments = _pair_shared(release, original)
    if released_sensitive is None and len(release) == len(original):
        released_sensitive = sensitive
    classical = classical_anonymity(release.select(p.name for p in alignments), sensitive=released_sensitive)
    classes = None if sensitive is None else _sensitive_classes(sensitive, original)
    fits = count_compatible(alignments, classes, persons)
    risks = _risks(fits, persons)
    matched = fits.sizes > 0
    diversity = closeness = None
    if sensitive is not None and classes is not None and matched.any():
        diversity, closeness = _diversity_and_closeness(fits.by_class[matched], classes, sensitive)
    return SetAwareAnonymity(
        k_anonymity=int(fits.sizes[matched].min()) if matched.any() else None,
        marketer_risk=float(risks.mean()),
        prosecutor_risk=float(risks.max()),
        unique_share=float(np.mean(risks == 1)),
        l_diversity=None if diversity is None else int(diversity.min()),
        t_closeness=None if closeness is None else float(closeness.max()),
        mean_l_diversity=None if diversity is None else float(diversity.mean()),
        mean_t_closeness=None if closeness is None else float(closeness.mean()),
        classical=classical,
    )


def person_risks(release: Table, original: Table) -> Floats:
    """The set-aware risk of each row of the original, as `set_aware_anonymity` defines it."""
    return _risks(count_compatible(_pair_shared(release, original)), None)


def _pair_shared(release: Table, original: Table) -> Sequence[AlignedColumn]:
    _require_rows(release)
    _require_rows(original)
    alignments = [align(release[column.name], column) for column in original if column.name in release]
    if not alignments:
        raise InputError(f"{release.source} shares no column with {original.source}. Name them alike.")
    return alignments


def _require_rows(table: Table) -> None:
    if not len(table):
        raise InputError(f"{table.source} has no rows to measure. Give a table with at least one.")


def _risks(fits: CompatibleCounts, persons: Codes | None) -> Floats:
    if persons is None:
        return 1 / fits.smallest
    distinct, which = np.unique(persons, return_inverse=True)
    risks = np.zeros(len(distinct))
    np.maximum.at(risks, which, 1 / fits.smallest)
    return risks


def _sensitive_classes(sensitive: Column, table: Table) -> Codes:
    if len(sensitive) != len(table):
        raise InputError(f'"{sensitive.name}" must have one cell for each row of {table.source}.')
    if sensitive.entry_count <= SENSITIVE_CLASSES:
        return sensitive.codes
    counts = sensitive.entry_counts()
    if sensitive.kind.ordered:
        merged = (np.cumsum(counts) - counts) * SENSITIVE_CLASSES // len(sensitive)
    else:
        merged = np.minimum(np.argsort(np.argsort(-counts, kind="stable")), SENSITIVE_CLASSES - 1)
    return np.unique(merged, return_inverse=True)[1][sensitive.codes]


def _diversity_and_closeness(counts: Codes, classes: Codes, sensitive: Column) -> tuple[Codes, Floats]:
    """Each group's distinct l, and its t: earth mover's distance by rank, or total variation for labels."""
    gaps = counts / counts.sum(axis=1, keepdims=True) - np.bincount(classes) / len(classes)
    if sensitive.kind.ordered:
        distances = np.abs(np.cumsum(gaps, axis=1)).sum(axis=1) / max(gaps.shape[1] - 1, 1)
    else:
        distances = np.abs(gaps).sum(axis=1) / 2
    return np.count_nonzero(counts, axis=1), distances
