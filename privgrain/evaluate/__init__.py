"""Splitting a table, and measuring a release's utility, fidelity and risk on the rows left out."""
