"""Defaults that the command line shows, in a module that imports nothing."""

DEFAULT_BUDGET = 120.0
