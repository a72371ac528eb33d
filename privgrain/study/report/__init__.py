"""The page of `privgrain report`."""
