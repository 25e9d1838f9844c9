"""The boundary's kernels. Start at `words.py`."""
