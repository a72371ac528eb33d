"""From files in ARX's format, DataFrames and dicts to hierarchies."""
