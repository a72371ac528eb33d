"""Learning from every table: the meta-dataset, the twin models and recommendations."""
