"""Differential privacy for the whole table. Only `synthesizer` can be imported without OpenDP."""
