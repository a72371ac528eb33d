"""Variants of a table: making them, and measuring their utility, fidelity and risk."""
