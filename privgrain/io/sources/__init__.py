"""From a file or a DataFrame to named columns of text, whose meaning is not yet decided."""
