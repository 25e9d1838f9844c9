"""A private holdout that gives scores and keeps its labels."""
