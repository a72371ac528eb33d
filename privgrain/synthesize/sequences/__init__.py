"""Whole synthetic people, each with several rows in order."""
