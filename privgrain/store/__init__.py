"""The home folder: its catalogue of datasets, its records of results, and their copy in SQL."""
