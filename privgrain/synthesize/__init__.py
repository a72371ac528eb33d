"""Synthesizers: ways to make a table that can stand in for a sensitive one."""
