"""Text that a spreadsheet would run as a formula is written to CSV behind an apostrophe."""

import pyarrow as pa
import pyarrow.compute as pc

from privgrain.table.sets import PLAIN_NUMBER

# Text that already starts with an apostrophe gets one more, so that reading undoes exactly what writing did.
_RUNNABLE = r"'*[=+\-@\t\r＝＋－＠]"


def guarded(texts: pa.Array) -> pa.Array:
    runnable = pc.match_substring_regex(texts, f"^{_RUNNABLE}")
    if not pc.any(runnable).as_py():
        return texts
    risky = pc.and_not(runnable, pc.match_substring_regex(texts, PLAIN_NUMBER))
    return pc.if_else(risky, pc.binary_join_element_wise("'", texts, ""), texts)


def unguarded(texts: pa.Array) -> pa.Array:
    if not pc.any(pc.starts_with(texts, "'")).as_py():
        return texts
    return pc.replace_substring_regex(texts, f"^'({_RUNNABLE})", r"\1")
