"""Meta-learning: which configurations are worth trying on a table."""
