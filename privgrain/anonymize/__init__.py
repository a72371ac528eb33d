"""Simulating people's privacy choices."""
