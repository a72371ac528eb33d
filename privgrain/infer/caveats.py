"""What a reader must know beside imputed values: where they rest on assumptions that no cell can check."""

from collections.abc import Sequence

import numpy as np

from privgrain.errors import listing
from privgrain.infer.pooling import Mean, Term
from privgrain.learn.grain.recoding import recoded_columns
from privgrain.table.column import Column, Grain
from privgrain.table.sets import Unexplained
from privgrain.table.special_codes import coded_rows
from privgrain.table.style import Kind
from privgrain.table.table import Table

# A set's shape shows where it holds so many exact cells, or a tenth as many as it has rows.
EXACT_CELLS_FOR_SHAPE = 10
NOTABLE_SHARE = 0.1
MOST_SETS_CHECKED = 500
HEAVY_LOSS = 0.9


def imputation_caveats(table: Table, names: Sequence[str]) -> list[str]:
    columns, grouped = [table[name] for name in names], recoded_columns(table)
    notes = {
        "The shape of the values inside the sets of {} cannot be learned, as too few exact cells lie in "
        "them or the groups were formed from the values themselves, as in k-anonymity. The draws assume "
        "a smooth shape, so estimates may be biased and intervals too narrow.": [
            c.name for c in columns if c.name in grouped or _shapeless_share(c) >= NOTABLE_SHARE
        ],
        "Empty cells in {} are imputed as unknown values. If they mean that a question does not apply, "
        "remove those rows first.": [c.name for c in columns if c.is_absent.any()],
        "Some labels in {} are explained by no hierarchy, and count as missing. Give --hierarchies.": [
            c.name for c in columns if any(isinstance(s, Unexplained) for s in c.sets)
        ],
    }
    return _named(notes)


def unit_caveats(table: Table, names: Sequence[str]) -> list[str]:
    """Where a formula's numbers are not what they seem."""
    columns = [table[name] for name in names]
    notes = {
        "Some values in {} look like codes, as 9999999 or -99 do, and count as numbers. If they are codes, "
        "list them under `missing` in a --schema file.": [
            c.name for c in columns if c.kind is Kind.NUMBER and coded_rows(c)
        ],
        "Dates in {} count as days since 1970-01-01.": [c.name for c in columns if c.kind is Kind.DATE],
        "Times in {} count as seconds.": [c.name for c in columns if c.style.time_format],
    }
    return _named(notes)


def result_caveats(terms: Sequence[Term], open_columns: Sequence[str]) -> list[str]:
    """`open_columns` are those whose declared range would close a bound."""
    notes, means = [], [term for term in terms if isinstance(term, Mean)]
    if wider := [m for m in means if m.information_lost and _tells_another_story(m)]:
        first, count = wider[0], f" for {len(wider)} figures" * (len(wider) > 1)
        notes.append(
            f"The interval and the bounds tell different stories{count}. "
            f"The {first.term} is {first.low:.4g} to {first.high:.4g} if people hid values at random, or for "
            "reasons that their other cells show. If they hid a value because of what it is, the sets allow "
            f"{_span(first)}, and nothing in the table says where."
        )
    if any(None in (m.least, m.most) for m in means):
        notes.append(
            f"Open sets such as * leave a mean unbounded. Declare the range of {listing(open_columns)} as "
            "`bounds` in a --schema file to get the least and the most."
        )
    if heavy := [term.term for term in terms if term.information_lost > HEAVY_LOSS]:
        notes.append(
            f"Over {HEAVY_LOSS:.0%} of the information is lost for {listing(heavy, 5)}. Such a figure rests "
            "mostly on the imputation model; more --draws steady it, but do not make it surer."
        )
    return notes


def _named(notes: dict[str, list[str]]) -> list[str]:
    return [note.replace("{}", listing(found)) for note, found in notes.items() if found]


def _tells_another_story(mean: Mean) -> bool:
    return mean.least is None or mean.most is None or mean.least < mean.low or mean.most > mean.high


def _span(mean: Mean) -> str:
    if mean.least is not None and mean.most is not None:
        return f"anything from {mean.least:.4g} to {mean.most:.4g}"
    if mean.least is not None:
        return f"anything from {mean.least:.4g} up"
    return "any value" if mean.most is None else f"anything up to {mean.most:.4g}"


def _shapeless_share(column: Column) -> float:
    """The share of the cells that say something, whose set holds too few exact cells."""
    exact, rows = np.split(column.entry_counts(), [len(column.values)])
    rows = rows * (column.entry_grains()[len(exact) :] == Grain.GENERALIZED)
    checked = np.argsort(-rows, kind="stable")[:MOST_SETS_CHECKED]
    inside = np.array([exact @ column.sets[j].contains(column.values) for j in checked])
    lacking = rows[checked] @ (inside < np.minimum(EXACT_CELLS_FOR_SHAPE, rows[checked] / 10))
    return float(lacking / max(1, exact.sum() + rows[checked].sum()))
