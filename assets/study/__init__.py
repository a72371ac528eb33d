"""The learning study, partitioned by dataset × distribution × scenario."""
