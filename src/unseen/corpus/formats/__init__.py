"""A file for each format: how to tell it, read it and write it again. Start at `registry.py`."""
