"""Where shards are, and their bytes: on disk, in a bucket or on the Hub. Start at `listing.py`."""
