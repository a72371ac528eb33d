"""Dagster assets and checks. Each loads, calls the library and stores."""
