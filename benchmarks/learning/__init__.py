"""The learning study, measured on a folder of tables."""
