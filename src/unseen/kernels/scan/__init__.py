"""The scan's kernels. Start at `tables.py`, which describes the index."""
