"""`grain`: a learner that keeps each cell's set instead of guessing its value."""
