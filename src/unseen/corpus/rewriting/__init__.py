"""Writes a shard again, with rows changed or gone. Start at `copies.py`."""
