"""The core type: a table whose cells are sets of possible values, and its hierarchies."""
