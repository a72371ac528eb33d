"""Files and frames in and out, and how cells are spelled in them."""
