"""Protected variants of a dataset, and its release."""
