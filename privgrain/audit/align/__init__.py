"""Lining a release up with the real people: columns first, then cells, then rows."""
