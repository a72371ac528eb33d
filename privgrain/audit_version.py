"""Which audit gave a verdict. It lies outside `audit`, since the records beneath it need it too."""

AUDIT_VERSION = 2
"""Raise it when the audit may refuse what it used to pass. Every stored verdict is then outdated."""

FIRST_AUDIT = 1
"""That of a record which names none."""
