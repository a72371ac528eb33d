"""Statistics from cells that are sets: multiple imputation, Rubin's rules and bounds."""
