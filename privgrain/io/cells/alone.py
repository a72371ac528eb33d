"""Reading a cell by the schema and by itself alone, as differential privacy needs.

Ordinarily a cell's neighbours settle what it means: `NA` among `EU` and `APAC` is a place, and one
`01/13/2024` puts every month first. Then one person's row could change how everybody's is read.
"""

import re
from dataclasses import replace

from privgrain.io.cells.numbers import Notation
from privgrain.io.cells.ordered import Spelling
from privgrain.io.schema import ColumnSchema
from privgrain.table.constraints import Domain
from privgrain.table.style import Kind, Style

_CODE = re.compile(r"(-?[0-9]+)(?:\.(0+))?")


def category_schema(known: ColumnSchema, domain: Domain | None) -> ColumnSchema:
    """Declared categories are values whatever they look like, and they alone say how codes are spelled."""
    categories = (domain and domain.categories) or ()
    codes = [found for label in categories if (found := _CODE.fullmatch(label))]
    style = Style()
    if codes and len(codes) == len(categories) and len({code[2] for code in codes}) == 1:
        widths = {len(code[1]) for code in codes}
        filled = len(widths) == 1 and any(re.match("0[0-9]", code[1]) for code in codes)
        style = Style(least_decimals=len(codes[0][2] or ""), code_width=widths.pop() if filled else 0)
    values = (*known.values, *(label for label in categories if label not in known.missing))
    return replace(known, style=known.style or style, values=values)


def spelling_alone(
    found: Spelling, told: bool | str | None, order_matters: bool, typed: bool
) -> tuple[Spelling, str]:
    """How to parse each cell by itself, and a phrase for what had to be inferred from all the cells.

    `found` is how the cells together are read, and `told` is the user's `day_first` or `decimal`. `typed`
    numbers have no spelling of their own.
    """
    if found.kind is Kind.DATE:
        assumed = (
            f"the {'day' if found.day_first else 'month'} first" if told is None and order_matters else ""
        )
        return replace(found, alone=True), assumed
    commas = found.notation is Notation.COMMA and not typed
    notation = Notation.COMMA if commas else Notation.GROUPED
    alone = Spelling(found.kind, notation, alone=True, time_format=found.time_format)
    return alone, "decimal commas" if commas and told is None else ""
