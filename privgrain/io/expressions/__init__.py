"""Expressions and formulas in R's notation. They are parsed here, and never run as code."""
