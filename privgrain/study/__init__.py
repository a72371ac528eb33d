"""The learning study: datasets, cases and their stored results."""
