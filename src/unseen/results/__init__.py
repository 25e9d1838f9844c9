"""What jobs return and store: typed, versioned records, and the folder of a scan.

Start at `match.py` and `summary.py`. `folder.py` stores a scan, and opens one.
"""
