"""A table as independent, well-behaved columns for a synthesizer, and the way back."""
