"""Which fields of a record hold text, and batches of that text. Start at `choosing.py`."""
