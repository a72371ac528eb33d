"""Defaults that the commands show in their help, kept apart so that showing them loads no library."""

MAX_RISK = 0.2
CONTROL_SHARE = 0.2
FEWEST_CONTROLS = 350
"""With fewer people in the control, the bounds are seldom narrow enough to pass at the default limit."""

AUDIT_VERSION = 2
"""Raise it when the audit may refuse what it used to pass. Every stored verdict is then outdated."""

FIRST_AUDIT = 1
"""That of a record which names none."""
