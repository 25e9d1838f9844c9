"""What every format gives, and the tools for cutting text into records. Start at `chunk.py`."""
