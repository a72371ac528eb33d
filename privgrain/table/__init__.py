"""Tables whose cells are sets of possible values, and the files they come from."""
