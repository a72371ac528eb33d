"""Ways to prepare an anonymized table for an ordinary learner."""
