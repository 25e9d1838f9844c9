"""The config file. TOML comes in, and a checked `sections.Config` goes out. Needs no torch.

Start at `files.read_config`. `presets.py` has the values that `files.init` writes.
"""
