"""The data scientist's use cases: train a model, and predict with it."""
