"""What a model does, found by asking it, so that the same code serves every method."""
