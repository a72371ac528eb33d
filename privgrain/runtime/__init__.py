"""Compute devices and child processes."""
