"""Dagster resources: thin wrappers of `privgrain.runtime`."""
