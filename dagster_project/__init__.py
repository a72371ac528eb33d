"""Wiring: Dagster's definitions and the command line. Importing this package imports no Dagster."""
