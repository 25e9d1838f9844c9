"""Checks for leakage between the splits of a table."""
