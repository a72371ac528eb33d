"""What launches Dagster runs, for the commands and for Python alike. Dagster is imported on first use."""
