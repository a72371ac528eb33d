"""Regressions that are fitted to a release and to the real table, to see whether they agree."""
