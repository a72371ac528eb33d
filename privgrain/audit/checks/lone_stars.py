"""Among ratings in stars, `*` is one star. But it is also how most tools write a cell that they withhold."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from privgrain.audit.result import Audit, Status
from privgrain.errors import listing
from privgrain.table.sets import WITHHELD
from privgrain.table.style import Kind
from privgrain.table.table import Table

_BEST_FIRST = (Status.PASS, Status.INCONCLUSIVE, Status.FAIL)


def audit_both_readings(audit: Callable[[Table], Audit], release: Table) -> Audit:
    """The worse of two audits: with each lone star as a value, and as withheld. No count can tell which."""
    found = audit(release)
    starred = [column for column in release if column.kind is Kind.CATEGORY and "*" in column.values]
    if not starred:
        return found
    hidden = (c.with_sets([WITHHELD], np.where(c.codes == c.values.get_loc("*"), 0, -1)) for c in starred)
    other = audit(release.replaced(*hidden))
    worse = max(found, other, key=lambda one: (_BEST_FIRST.index(one.verdict), one.high or 0))
    warning = (
        f"In {listing(column.name for column in starred)}, * may be a value or a withheld cell. The release "
        f"was audited both ways, and this is the worse: as {'a value' if worse is found else 'withheld'}."
    )
    return replace(worse, warnings=(*worse.warnings, warning))
