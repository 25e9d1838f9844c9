"""Accuracy and speed of the grade boundaries."""
