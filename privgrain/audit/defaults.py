"""Defaults that the commands show in their help, kept apart so that showing them loads no library."""

from privgrain.audit_version import AUDIT_VERSION as AUDIT_VERSION

MAX_RISK = 0.2
CONTROL_SHARE = 0.2
FEWEST_CONTROLS = 350
"""With fewer people in the control, the bounds are seldom narrow enough to pass at the default limit."""
