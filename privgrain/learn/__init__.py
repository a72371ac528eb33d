"""Learners, models and scores."""
