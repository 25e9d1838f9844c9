"""Rows that overlap in part: windows of a series, files made from one source, edited sequences.

`checks/partial.py` reports them, and a split keeps them together.
"""
