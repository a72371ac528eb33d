"""From a column of text to its meaning. Each decision is made for the whole column, not cell by cell."""
