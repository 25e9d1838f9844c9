"""Writes a scanned corpus again, without what the scan found.

A scan's folder comes in, and cleaned shards go out, with a list of all that was removed.
Start at `job.clean`. `shard.py` decides each document, and its format writes it.
"""
