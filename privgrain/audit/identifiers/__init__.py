"""Finding record numbers and repeated people from the values, whatever the columns are called."""
