"""From a sensitive table to an audited release."""
