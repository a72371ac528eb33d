"""Protecting tables, measured on a folder of tables."""
