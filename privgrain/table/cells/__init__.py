"""From a column of text to its meaning. Decisions are made for the whole column, then applied to each label."""
